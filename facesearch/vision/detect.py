"""Finds the faces of pictures, from tiny ones to one that fills the frame."""

import math
from collections.abc import Sequence

import numpy as np

from facesearch.boxes import Detections, sizes
from facesearch.model.cells import LARGEST_FACE
from facesearch.vision.batching import cells_above
from facesearch.vision.engine import Engine, Image
from facesearch.vision.nms import suppress
from facesearch.vision.refine import least_candidate, refine

LONG_SIDE = 1024
SMALLEST_FACE = 10
_LEVEL_STEP = 4
_WEAKEST_VOTE = 0.18  # Cells below this are so many that they slow the merging.


def working_zoom(width: int, height: int) -> float:
    """The scale at which a photo is searched.

    The long side goes down to LONG_SIDE, but no further than leaves faces visible in panoramas
    and very large photos. A tiny crop is enlarged.
    """
    long, short = max(width, height), min(width, height)
    return min(max(LONG_SIDE / long, 448 / short, 1 / 5), max(1.0, 96 / long))


def detect(engine: Engine, images: Sequence[Image], threshold: float) -> list[Detections]:
    """The faces of each picture at its own scale, best first."""
    return refine(engine, images, propose(engine, images, least_candidate(threshold)), threshold)


def propose(engine: Engine, images: Sequence[Image], threshold: float) -> list[Detections]:
    """The candidates of each picture, best first."""
    # Weaker cells vote on where a face is.
    floor = min(max(0.6 * threshold, _WEAKEST_VOTE), threshold, 0.3)
    pyramids = [_pyramid(engine, image) for image in images]
    every_level = [level for levels in pyramids for level in levels]
    candidates = iter(cells_above(engine, every_level, floor))
    found = []
    for levels in pyramids:
        (height, width), kept = levels[0].shape[:2], []
        for level, rows in zip(levels, candidates, strict=False):
            if not len(rows):
                continue
            size, first = sizes(rows[:, 1:5]), level is levels[0]
            smallest = SMALLEST_FACE if first else 0.7 * LARGEST_FACE / _LEVEL_STEP
            largest = math.inf if level is levels[-1] else 1.1 * LARGEST_FACE
            rows = rows[(size >= smallest) & (size <= largest)]
            zoom = width / level.shape[1], height / level.shape[0]
            kept.append(rows if first else Detections.from_rows(rows).moved(zoom).rows())
        found.append(suppress(np.concatenate(kept or [np.zeros((0, 15))]), threshold))
    return found


def _pyramid(engine: Engine, image: Image) -> list[Image]:
    """The picture, and smaller ones until any face in it is small enough for the detector."""
    levels = [image]
    while max(image.shape[:2]) > LARGEST_FACE and min(image.shape[:2]) > LARGEST_FACE / 2:
        image = engine.resize(image, image.shape[1] // _LEVEL_STEP, image.shape[0] // _LEVEL_STEP)
        levels.append(image)
    return levels
