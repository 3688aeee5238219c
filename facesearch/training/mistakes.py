"""Where a trained detector still goes wrong on its training photos, to practise there."""

from collections.abc import Sequence

import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.vision.boxes import Detections, overlaps, sizes
from facesearch.vision.detect import detect
from facesearch.vision.engine import Engine

_FAINTEST = 0.15
_SURE = 0.75
_SMALLEST = 24


def mistakes(engine: Engine, pixels: Pixels, faces: Detections) -> tuple[Floats, Floats]:
    """The missed faces and the false alarms, each as (n, 5) rows of a box and how wrong it is."""
    (found,) = detect(engine, [pixels], _FAINTEST)
    shared = overlaps(faces.boxes, found.boxes)
    scores = ((shared > 0.5) * found.scores).max(1, initial=0)
    missed = np.column_stack([faces.boxes, (_SURE - scores) * faces.scores])
    alarms = np.column_stack([found.boxes, found.scores * (shared.max(0, initial=0) < 0.1)])
    missed, alarms = (r[(r[:, 4] > 0) & (sizes(r[:, :4]) >= _SMALLEST)] for r in (missed, alarms))
    return missed, alarms


class Places:
    """Boxes in a list of photos, drawn by how wrong each is."""

    def __init__(self, rows: Sequence[Floats]) -> None:
        self._photos = np.repeat(np.arange(len(rows)), [len(some) for some in rows])
        self._rows = np.concatenate(rows)
        self._cumulative = np.cumsum(self._rows[:, 4])

    def __len__(self) -> int:
        return len(self._rows)

    def draw(self, rng: np.random.Generator) -> tuple[int, Floats]:
        """A photo's position and a box."""
        chosen = np.searchsorted(self._cumulative, rng.random() * self._cumulative[-1])
        return self._photos[chosen], self._rows[chosen, :4]
