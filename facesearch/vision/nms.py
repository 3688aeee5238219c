"""From the many rows of score, box and landmarks that see each face, to one."""

import numpy as np

from facesearch.arrays import Floats, Ints
from facesearch.boxes import Detections, paired_intersections

_MOST_CANDIDATES = 20_000
_ONE_FACE = 0.5  # an IoU
_MOSTLY_INSIDE = 0.75


def consensus(rows: Floats, starts: Ints) -> Floats:
    """One row for each run of cells that see one face: their best score, and the surest ones'
    place. The runs begin at `starts`."""
    weights = rows[:, :1] ** 4
    merged = np.add.reduceat(weights * rows, starts) / np.add.reduceat(weights, starts)
    merged[:, 0] = np.maximum.reduceat(rows[:, 0], starts)
    return merged


def suppress(rows: Floats, threshold: float, apart: float = 0.35) -> Detections:
    """Non-maximum suppression that averages what it merges, and drops parts of a surer face.

    Boxes that overlap by no more than `apart` are of different faces.
    """
    rows = rows[np.argsort(-rows[:, 0], kind="stable")[:_MOST_CANDIDATES]]
    boxes = np.asfortranarray(rows[:, 1:5])  # Each edge is read for all boxes at once.
    areas = (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])
    remaining, faces = np.ones(len(rows), bool), []
    for best in range(np.count_nonzero(rows[:, 0] >= threshold)):
        if remaining[best]:
            shared = paired_intersections(boxes, boxes[best])
            overlap = shared / (areas + areas[best] - shared)
            faces.append((remaining & (overlap > _ONE_FACE)).nonzero()[0])
            remaining &= (overlap <= apart) & (shared <= _MOSTLY_INSIDE * areas)
    if not faces:
        return Detections.from_rows(rows[:0])
    starts = np.cumsum([0, *map(len, faces[:-1])])
    return Detections.from_rows(consensus(rows[np.concatenate(faces)], starts))
