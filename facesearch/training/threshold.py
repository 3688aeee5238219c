"""Chooses the score above which the detector reports a face."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facesearch.datasets import Scene
from facesearch.evaluation.detection import precision_and_recall
from facesearch.vision.engine import Engine
from facesearch.vision.finder import Finder

PRECISION = 0.98
PHOTOS_PER_FALSE_FACE = 200
_HIGHEST = 0.9


def choose_threshold(engine: Engine, tuning: Sequence[Scene], personless: Sequence[Path]) -> float:
    """The lowest that is precise on photos of people, and seldom finds a face in other photos."""
    scores, precision, _ = precision_and_recall(engine, tuning, 0.5)
    precise = float(scores[precision >= PRECISION].min(initial=_HIGHEST))
    finder = Finder(engine, precise)
    false = np.sort(np.concatenate([finder.find(photo).faces.scores for photo in personless]))
    too_many = false[::-1][len(personless) // PHOTOS_PER_FALSE_FACE :]
    return min(math.ceil(1000 * too_many.max(initial=precise)) / 1000, _HIGHEST)
