"""Refines each doubtful candidate: the detector sees it alone, at the size that it knows best.

What only resembled a face at one size and place seldom does so at another.
"""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from facesearch.arrays import Floats
from facesearch.boxes import Detections, iou, sizes
from facesearch.vision.batching import cells_above
from facesearch.vision.engine import Engine, Image
from facesearch.vision.nms import consensus, suppress

CANDIDATE_SHARE = 2 / 3
"""A face whose first score is under this share of a threshold hardly ever ends above it."""
_BEYOND_DOUBT = 0.8
_SIDE, _FACE = 128, 64
MOST_ZOOM = 3
_MOST_LOOKS = 500  # in one picture
_SAME_FACE = 0.4  # an IoU
_FAINTEST = 0.05
_USUAL_LANDMARKS = np.array(
    [(0.3, 0.4), (0.7, 0.4), (0.5, 0.58), (0.34, 0.75), (0.66, 0.75)]
)  # in a box


def refine(
    engine: Engine, images: Sequence[Image], first: Sequence[Detections], threshold: float
) -> list[Detections]:
    """Those faces of each picture whose two looks average `threshold` or more, best first."""
    rows = [faces.rows()[faces.scores >= CANDIDATE_SHARE * threshold] for faces in first]
    doubtful = [[row for row in faces if row[0] < _BEYOND_DOUBT][:_MOST_LOOKS] for faces in rows]
    views = [
        view
        for image, faces in zip(images, doubtful, strict=True)
        for view in close_ups(engine, image, [row[1:5] for row in faces])
    ]
    for row, cells in zip(chain(*doubtful), cells_above(engine, views, _FAINTEST), strict=True):
        row[:] = _revised(row, cells)
    # Two may have come to the same face.
    return [suppress(faces, threshold, apart=0.5) for faces in rows]


def landmarks_in(engine: Engine, image: Image, boxes: Floats) -> Detections:
    """The face in each box. Where the detector sees none, the landmarks are an average face's."""
    usual = boxes[:, None, :2] + _USUAL_LANDMARKS * (boxes[:, None, 2:] - boxes[:, None, :2])
    rows = Detections(boxes, usual, np.zeros(len(boxes))).rows()
    seen = cells_above(engine, close_ups(engine, image, boxes), _FAINTEST)
    return Detections.from_rows(np.array([*map(_revised, rows, seen)]))


def close_ups(engine: Engine, image: Image, boxes: Iterable[Floats]) -> list[Image]:
    return engine.warp(image, [*map(_framing, boxes)], _SIDE)


def _framing(box: Floats) -> Floats:
    zoom = min(_FACE / sizes(box[None])[0], MOST_ZOOM)
    return np.column_stack([zoom * np.eye(2), _SIDE / 2 - zoom * (box[:2] + box[2:]) / 2])


def _revised(row: Floats, cells: Floats) -> Floats:
    """The mean of the two looks' scores, with the face placed nearer the surer one."""
    matrix = _framing(row[1:5])
    zoom, shift = matrix[0, 0], matrix[:, 2]
    cells[:, 1:] = (cells[:, 1:] - np.tile(shift, 7)) / zoom
    cells[:, 1:5] += 0.5 - 0.5 / zoom  # boxes count from pixels' edges, and warps from centres
    cells = cells[iou(row[None, 1:5], cells[:, 1:5])[0] > _SAME_FACE]
    if not len(cells):
        return np.append(row[0] / 2, row[1:])
    both = np.stack([row, consensus(cells)])
    return np.append(both[:, 0].mean(), both[:, 0] @ both[:, 1:] / both[:, 0].sum())
