"""Chooses the score above which the detector reports a face."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facesearch.datasets import Scene
from facesearch.evaluation.detection import by_size
from facesearch.vision.engine import Engine
from facesearch.vision.finder import Finder

PRECISION = 0.975
"""Over every face that is reported, however small."""
PHOTOS_PER_FALSE_FACE = 150
_LOWEST, _HIGHEST = 0.4, 0.9


def choose_threshold(engine: Engine, tuning: Sequence[Scene], personless: Sequence[Path]) -> float:
    """The lowest that is precise on photos of people, and seldom finds a face in other photos."""
    found = by_size(engine, tuning, _LOWEST)
    enough = (score for score in found.scores if found.precision(score) >= PRECISION)
    precise = float(min(enough, default=_HIGHEST))
    finder = Finder(engine, precise)
    false = np.sort(np.concatenate([finder.find(photo).faces.scores for photo in personless]))
    too_many = false[::-1][len(personless) // PHOTOS_PER_FALSE_FACE :]
    return min(math.ceil(1000 * too_many.max(initial=precise)) / 1000, _HIGHEST)
