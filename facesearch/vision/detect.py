"""Finds the faces of pictures, from tiny ones to one that fills the frame."""

import math
from collections.abc import Sequence

import numpy as np

from facesearch.arrays import Floats
from facesearch.vision.boxes import Detections, intersections, sizes
from facesearch.vision.cells import LARGEST_FACE
from facesearch.vision.engine import Engine, Image

LONG_SIDE = 1024
SMALLEST_FACE = 12
_LEVEL_STEP = 4
_MOST_CANDIDATES = 20_000


def working_zoom(width: int, height: int) -> float:
    """The scale at which a photo is searched.

    The long side goes down to LONG_SIDE, but no further than leaves faces visible in panoramas
    and very large photos. A tiny crop is enlarged.
    """
    long, short = max(width, height), min(width, height)
    return min(max(LONG_SIDE / long, 448 / short, 1 / 5), max(1.0, 96 / long))


def detect(engine: Engine, images: Sequence[Image], threshold: float) -> list[Detections]:
    """The faces of each picture at its own scale, best first."""
    floor = min(0.6 * threshold, 0.3)  # weaker cells still vote on where a face is
    pyramids = [_pyramid(engine, image) for image in images]
    every_level = [level for levels in pyramids for level in levels]
    candidates = iter(engine.candidates(every_level, math.log(floor / (1 - floor))))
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
        found.append(_merge(np.concatenate(kept or [np.zeros((0, 15))]), threshold))
    return found


def _pyramid(engine: Engine, image: Image) -> list[Image]:
    """The picture, and smaller ones until any face in it is small enough for the detector."""
    levels = [image]
    while max(image.shape[:2]) > LARGEST_FACE and min(image.shape[:2]) > LARGEST_FACE / 2:
        image = engine.resize(image, image.shape[1] // _LEVEL_STEP, image.shape[0] // _LEVEL_STEP)
        levels.append(image)
    return levels


def _merge(rows: Floats, threshold: float) -> Detections:
    """Non-maximum suppression that averages what it merges, and drops parts of a surer face."""
    rows = rows[np.argsort(-rows[:, 0], kind="stable")[:_MOST_CANDIDATES]]
    merged = []
    while len(rows) and rows[0, 0] >= threshold:
        boxes = rows[:, 1:5]
        shared = intersections(boxes[:1], boxes)[0]
        areas = (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])
        overlap = shared / (areas + areas[0] - shared)
        weights = (overlap > 0.5) * rows[:, 0] ** 4
        merged.append(weights @ rows / weights.sum())
        merged[-1][0] = rows[0, 0]
        rows = rows[(overlap <= 0.35) & (shared <= 0.75 * areas)]
    return Detections.from_rows(np.array(merged).reshape(-1, 15))
