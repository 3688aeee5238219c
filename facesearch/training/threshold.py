"""Chooses the score above which the detector reports a face."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facesearch.arrays import Floats
from facesearch.datasets import Scene
from facesearch.evaluation.detection import by_size
from facesearch.vision.engine import Engine
from facesearch.vision.finder import Finder

PRECISION = 0.975
"""Over every face that is reported, however small."""
PHOTOS_PER_FALSE_FACE = 200
_TAIL = 6  # times as many false faces as are allowed
_LOWEST, _HIGHEST = 0.4, 0.9


def choose_threshold(engine: Engine, tuning: Sequence[Scene], personless: Sequence[Path]) -> float:
    """The lowest that is precise on photos of people, and seldom finds a face in other photos."""
    found = by_size(engine, tuning, _LOWEST)
    enough = (score for score in found.scores if found.precision(score) >= PRECISION)
    precise = float(min(enough, default=_HIGHEST))
    finder = Finder(engine, _LOWEST)
    false = np.concatenate([finder.find(photo).faces.scores for photo in personless])
    quiet = _passed_by(false, len(personless) / PHOTOS_PER_FALSE_FACE)
    return min(math.ceil(1000 * max(precise, quiet)) / 1000, _HIGHEST)


def _passed_by(scores: Floats, count: float) -> float:
    """The score that this many are expected to pass, by an exponential fit to the highest.

    The one or two highest scores alone would depend too much on which photos were chosen.
    """
    size = math.ceil(_TAIL * count)
    *tail, floor = np.sort(np.append(scores, np.full(size + 1, _LOWEST)))[::-1][: size + 1]
    return float(floor + (np.mean(tail) - floor) * math.log(size / count))
