"""The detector's grid of cells, and what each cell's outputs mean.

A cell gives a score logit, then 14 coordinates (a box and five landmarks). Each coordinate is
`origin + unit * output`.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from facesearch.arrays import Floats, Ints

STRIDES = (8, 16, 32)
LARGEST_FACE = 170
"""The detector is trained on faces up to this size. Larger ones are found in a shrunk picture."""


@dataclass(frozen=True)
class Cells:
    centres: Floats  # (cells, 2)
    strides: Floats  # (cells,)
    origins: Floats  # (cells, 14)
    units: Floats  # (cells, 1)


@lru_cache(maxsize=48)
def cells(height: int, width: int) -> Cells:
    """The cells of a picture whose sides are multiples of 32: by stride, then row, then column."""
    grids = [
        np.mgrid[s / 2 : height : s, s / 2 : width : s].reshape(2, -1)[::-1].T for s in STRIDES
    ]
    centres = np.concatenate(grids).astype(np.float32)
    strides = np.repeat(STRIDES, [len(grid) for grid in grids]).astype(np.float32)
    units = 2 * strides[:, None]
    square = np.array([-1, -1, 1, 1] + [0] * 10, np.float32)
    return Cells(centres, strides, np.tile(centres, 7) + units * square, units)


def logit(score: float) -> float:
    return math.log(score / (1 - score))


def read_cells(outputs: Floats, which: Ints, height: int, width: int) -> Floats:
    """Turn the (n, 15) outputs of these cells, in place, into rows of score, box and landmarks."""
    if len(which):
        grid = cells(height, width)
        outputs[:, 0] = 1 / (1 + np.exp(-outputs[:, 0]))
        outputs[:, 1:] = grid.origins[which] + grid.units[which] * outputs[:, 1:]
    return outputs
