"""From the many rows of score, box and landmarks that see each face, to one."""

import numpy as np

from facesearch.arrays import Floats
from facesearch.boxes import Detections, intersections

_MOST_CANDIDATES = 20_000


def consensus(rows: Floats) -> Floats:
    """One row for the cells that see one face: their best score, and the surest ones' place."""
    weights = rows[:, 0] ** 4
    merged = weights @ rows / weights.sum()
    merged[0] = rows[:, 0].max()
    return merged


def suppress(rows: Floats, threshold: float, apart: float = 0.35) -> Detections:
    """Non-maximum suppression that averages what it merges, and drops parts of a surer face.

    Boxes that overlap by no more than `apart` are of different faces.
    """
    rows = rows[np.argsort(-rows[:, 0], kind="stable")[:_MOST_CANDIDATES]]
    merged = []
    while len(rows) and rows[0, 0] >= threshold:
        boxes = rows[:, 1:5]
        shared = intersections(boxes[:1], boxes)[0]
        areas = (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])
        overlap = shared / (areas + areas[0] - shared)
        merged.append(consensus(rows[overlap > 0.5]))
        rows = rows[(overlap <= apart) & (shared <= 0.75 * areas)]
    return Detections.from_rows(np.array(merged).reshape(-1, 15))
