"""Gives an engine many pictures' work at once, and sorts its answers back."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.model.cells import logit, read_cells
from facesearch.model.crop import CROP
from facesearch.vision.align import similarity
from facesearch.vision.engine import Engine, Image


def cells_above(engine: Engine, images: Sequence[Image], floor: float) -> list[Floats]:
    """For each image, the (n, 15) rows of the detector's cells that score above `floor`."""
    by_shape = defaultdict(list)
    for number, image in enumerate(images):
        by_shape[tuple(map(engine.padded, image.shape[:2]))].append(number)
    queued = []
    for shape, waiting in by_shape.items():
        most = max(engine.pixels_at_once // math.prod(shape), 1)
        for start in range(0, len(waiting), most):
            numbers = waiting[start : start + most]
            queued.append((shape, numbers, engine.detect([images[n] for n in numbers], *shape)))
    found: dict[int, Floats] = {}
    for shape, numbers, outputs in queued:
        slots, cells, rows = engine.above(outputs, logit(floor))
        rows, ends = read_cells(rows, cells, *shape), slots.searchsorted(range(len(numbers) + 1))
        found |= {n: rows[a:b] for n, (a, b) in zip(numbers, pairwise(ends), strict=True)}
    return [found[number] for number in range(len(images))]


def aligned_crops(
    engine: Engine, images: Sequence[Image], landmarks: Sequence[Floats]
) -> list[Pixels]:
    """For each image, the (n, CROP, CROP, 3) crops of its faces' (n, 5, 2) landmarks."""
    crops = [
        crop
        for image, faces in zip(images, landmarks, strict=True)
        for crop in engine.warp(image, [*map(similarity, faces)], CROP)
    ]
    ends = np.cumsum([*map(len, landmarks)], dtype=int)
    return np.split(engine.fetch(crops).reshape(-1, CROP, CROP, 3), ends)[:-1]
