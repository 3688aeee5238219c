"""Face boxes with landmarks, and their geometry."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from facesearch.arrays import Floats, Ints, Mask

SAME_FACE_IOU = 0.3
"""Two boxes that overlap by more than this are on one face."""


@dataclass(frozen=True)
class Detections:
    """The faces of one picture."""

    boxes: Floats  # (n, 4): left, top, right, bottom
    landmarks: Floats  # (n, 5, 2): eyes, nose, mouth corners, each pair from the viewer's left
    scores: Floats  # (n,)

    @classmethod
    def from_rows(cls, rows: Floats) -> Detections:
        """From (n, 15) rows of score, box and landmarks."""
        return cls(rows[:, 1:5], rows[:, 5:].reshape(-1, 5, 2), rows[:, 0])

    def rows(self) -> Floats:
        return np.column_stack([self.scores, self.boxes, self.landmarks.reshape(-1, 10)])

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: Ints | Mask | slice) -> Detections:
        return Detections(self.boxes[which], self.landmarks[which], self.scores[which])

    def moved(self, zoom: tuple[float, float], shift: float = 0.0) -> Detections:
        """The same faces after shifting the picture, then zooming it by (x, y)."""
        if zoom == (1, 1) and not shift:
            return self
        boxes = (self.boxes + shift) * (*zoom, *zoom)
        return Detections(boxes, (self.landmarks + shift + 0.5) * zoom - 0.5, self.scores)


def corners_of(boxes: Iterable[Sequence[int]]) -> Floats:
    """(n, 4) corners, from boxes given as x, y, width and height."""
    corners = np.array(list(boxes), float).reshape(-1, 4)
    corners[:, 2:] += corners[:, :2]
    return corners


def sizes(boxes: Floats) -> Floats:
    """The square root of each (n, 4) box's area."""
    sides = np.maximum(boxes[:, 2:] - boxes[:, :2], 0)
    return np.sqrt(sides[:, 0] * sides[:, 1])


def intersections(a: Floats, b: Floats) -> Floats:
    """The (n, m) areas that (n, 4) boxes share with (m, 4) boxes."""
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    return np.maximum(sides, 0).prod(2)


def iou(a: Floats, b: Floats) -> Floats:
    """The (n, m) intersection over union of (n, 4) boxes with (m, 4) boxes."""
    shared = intersections(a, b)
    return shared / np.maximum(sizes(a)[:, None] ** 2 + sizes(b) ** 2 - shared, 1e-9)


def paired_iou(a: Floats, b: Floats) -> Floats:
    """The (n,) intersection over union of each of (n, 4) boxes with its own partner."""
    shared = sizes(np.hstack([np.maximum(a, b)[:, :2], np.minimum(a, b)[:, 2:]])) ** 2
    return shared / np.maximum(sizes(a) ** 2 + sizes(b) ** 2 - shared, 1e-9)


def most_central(boxes: Floats, width: float, height: float) -> int:
    """Which of (n, 4) boxes is nearest a picture's centre: the subject of a portrait."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    return int(np.linalg.norm(centres - (width / 2, height / 2), axis=1).argmin())
