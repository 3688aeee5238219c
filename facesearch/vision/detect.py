"""Finds the faces of a picture, from tiny ones to one that fills the frame."""

import math

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.vision.boxes import Detections, intersections, overlaps, sizes
from facesearch.vision.cells import LARGEST_FACE, STRIDES, cells
from facesearch.vision.runtime import Network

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


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resize without aliasing. Exact halving and bilinear steps are OpenCV's fast cases."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        even = pixels[: pixels.shape[0] // 2 * 2, : pixels.shape[1] // 2 * 2]
        pixels = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if pixels.shape[:2] == (height, width):
        return pixels
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)


def detect(network: Network, pixels: Pixels, threshold: float) -> Detections:
    """The faces of a picture at its own scale, best first."""
    height, width = pixels.shape[:2]
    floor = min(0.6 * threshold, 0.3)  # weaker cells still vote on where a face is
    level, found = pixels, []
    while True:
        faces = _candidates(network, level, floor)
        size = sizes(faces.boxes)
        last = max(level.shape[:2]) <= LARGEST_FACE or min(level.shape[:2]) <= LARGEST_FACE / 2
        smallest = SMALLEST_FACE if level is pixels else 0.7 * LARGEST_FACE / _LEVEL_STEP
        faces = faces[(size >= smallest) & (last | (size <= 1.1 * LARGEST_FACE))]
        found.append(faces.moved((width / level.shape[1], height / level.shape[0])).rows())
        if last:
            return _merge(np.concatenate(found), threshold)
        level = resize(level, level.shape[1] // _LEVEL_STEP, level.shape[0] // _LEVEL_STEP)


def _candidates(network: Network, pixels: Pixels, floor: float) -> Detections:
    below, beside = (-side % STRIDES[-1] for side in pixels.shape[:2])
    padded = cv2.copyMakeBorder(pixels, 0, below, 0, beside, cv2.BORDER_CONSTANT)
    outputs = network(padded[None])[0]
    grid = cells(*padded.shape[:2])
    hits = np.flatnonzero(outputs[:, 0] > math.log(floor / (1 - floor)))
    rows = outputs[hits]
    rows[:, 0] = 1 / (1 + np.exp(-rows[:, 0]))
    rows[:, 1:] = grid.origins[hits] + grid.units[hits] * rows[:, 1:]
    return Detections.from_rows(rows)


def _merge(rows: Floats, threshold: float) -> Detections:
    """Non-maximum suppression that averages what it merges, and drops parts of a surer face."""
    rows = rows[np.argsort(-rows[:, 0], kind="stable")[:_MOST_CANDIDATES]]
    merged = []
    while len(rows) and rows[0, 0] >= threshold:
        boxes = rows[:, 1:5]
        overlap = overlaps(boxes[:1], boxes)[0]
        inside = intersections(boxes[:1], boxes)[0] > 0.75 * sizes(boxes) ** 2
        weights = (overlap > 0.5) * rows[:, 0] ** 4
        merged.append([rows[0, 0], *(weights @ rows[:, 1:] / weights.sum())])
        rows = rows[(overlap <= 0.35) & ~inside]
    return Detections.from_rows(np.array(merged).reshape(-1, 15))
