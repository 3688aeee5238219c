"""EXIF's eight orientations, for pixels and for places."""

from typing import NamedTuple

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels


class Steps(NamedTuple):
    """What takes a stored picture to upright."""

    transposes: bool  # first
    flips: tuple[int, ...]  # then, along these axes: 0 for down, 1 for across


_FLIPS = (), (1,), (0, 1), (0,)
STEPS = {number + 1: Steps(number >= 4, _FLIPS[number % 4]) for number in range(8)}
LEFT_TURNS = 1, 8, 3, 6
"""The orientation that makes each number of quarter turns to the left."""


def to_upright(pixels: Pixels, orientation: int) -> Pixels:
    transposes, flips = STEPS[orientation]
    return _flipped(cv2.transpose(pixels) if transposes else pixels, flips)


def to_stored(pixels: Pixels, orientation: int) -> Pixels:
    transposes, flips = STEPS[orientation]
    return cv2.transpose(_flipped(pixels, flips)) if transposes else _flipped(pixels, flips)


def _flipped(pixels: Pixels, axes: tuple[int, ...]) -> Pixels:
    return cv2.flip(pixels, axes[0] if len(axes) == 1 else -1) if axes else pixels


def matrix(orientation: int) -> Floats:
    """(2, 2), from a stored offset (x, y) from the centre to the upright one."""
    transposes, flips = STEPS[orientation]
    signs = np.diag([-1.0 if axis in flips else 1.0 for axis in (1, 0)])
    return signs[:, ::-1] if transposes else signs
