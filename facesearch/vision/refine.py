"""Refines each doubtful candidate: the detector sees it alone, at the size that it knows best.

What only resembled a face at one size and place seldom does so at another. It also seldom stands
beside a surer face of its own size, as the faint faces of a group do.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from facesearch.arrays import Floats
from facesearch.boxes import Detections, paired_iou, sizes
from facesearch.vision.batching import cells_above
from facesearch.vision.engine import Engine, Image
from facesearch.vision.nms import consensus, suppress

_CANDIDATE_SHARE = 2 / 3  # A first score under this share of a mark hardly ever ends above it.
_COMPANY_BONUS, _LIKE_SIZE = 0.08, 1.5  # set on WIDER's tuning photos; the second is a ratio
_SMALLEST_IN_COMPANY = 12  # pixels. Below this, a button can pass for a faint face.
_MOST_BY_COMPANY = 0.7  # Company shows that a face is there, and not that it is a clear one.
_BEYOND_DOUBT = 0.8
_SIDE, _FACE = 128, 64
MOST_ZOOM = 3
_MOST_LOOKS = 500  # in one picture
_SAME_FACE = 0.4  # an IoU
_FAINTEST = 0.05
_USUAL_LANDMARKS = np.array(
    [(0.3, 0.4), (0.7, 0.4), (0.5, 0.58), (0.34, 0.75), (0.66, 0.75)]
)  # in a box


def least_candidate(threshold: float) -> float:
    """The lowest first score that is worth a second look."""
    return _CANDIDATE_SHARE * _least_in_company(threshold)


def _least_in_company(threshold: float) -> float:
    return max(threshold - _COMPANY_BONUS, _FAINTEST)


def refine(
    engine: Engine, images: Sequence[Image], first: Sequence[Detections], threshold: float
) -> list[Detections]:
    """Those faces of each picture that end with a score of `threshold` or more, best first."""
    rows = [faces.rows()[faces.scores >= least_candidate(threshold)] for faces in first]
    doubtful = [np.flatnonzero(faces[:, 0] < _BEYOND_DOUBT)[:_MOST_LOOKS] for faces in rows]
    views = [
        view
        for image, faces, which in zip(images, rows, doubtful, strict=True)
        for view in close_ups(engine, image, faces[which, 1:5])
    ]
    seen = iter(cells_above(engine, views, _FAINTEST))
    for faces, which in zip(rows, doubtful, strict=True):
        if len(which):
            faces[which] = _revised(faces[which], [*islice(seen, len(which))])
    # Two may have come to the same face.
    merged = (suppress(faces, _least_in_company(threshold), apart=0.5) for faces in rows)
    return [faces[faces.scores >= threshold] for faces in map(in_company, merged)]


def in_company(faces: Detections) -> Detections:
    """Each score is raised toward that of the surest face of like size. Best first."""
    logs, reach = np.log(sizes(faces.boxes)), np.log(_LIKE_SIZE)
    surest = np.array([faces.scores[np.abs(logs - own) < reach].max() for own in logs])
    raised = np.minimum(faces.scores + _COMPANY_BONUS, surest.clip(max=_MOST_BY_COMPANY))
    scores = np.maximum(faces.scores, raised * (logs >= np.log(_SMALLEST_IN_COMPANY)))
    return replace(faces, scores=scores)[np.argsort(-scores, kind="stable")]


def landmarks_in(engine: Engine, image: Image, boxes: Floats) -> Detections:
    """The face in each box. Where the detector sees none, the landmarks are an average face's."""
    usual = boxes[:, None, :2] + _USUAL_LANDMARKS * (boxes[:, None, 2:] - boxes[:, None, :2])
    rows = Detections(boxes, usual, np.zeros(len(boxes))).rows()
    seen = cells_above(engine, close_ups(engine, image, boxes), _FAINTEST)
    return Detections.from_rows(_revised(rows, seen))


def close_ups(engine: Engine, image: Image, boxes: Floats) -> list[Image]:
    if not len(boxes):
        return []
    zooms, shifts = _framing(boxes)
    matrices = np.concatenate([zooms[..., None] * np.eye(2), shifts[..., None]], 2)
    return engine.warp(image, [*matrices], _SIDE)


def _framing(boxes: Floats) -> tuple[Floats, Floats]:
    """The (n, 1) zooms and then the (n, 2) shifts that give each box's close-up."""
    zooms = np.minimum(_FACE / sizes(boxes), MOST_ZOOM)[:, None]
    return zooms, _SIDE / 2 - zooms * (boxes[:, :2] + boxes[:, 2:]) / 2


def _revised(rows: Floats, seen: Sequence[Floats]) -> Floats:
    """The mean of the two looks' scores, with each face placed nearer the surer one.

    `seen` holds the cells of each row's close-up.
    """
    cells, owners = np.concatenate(seen), np.repeat(np.arange(len(rows)), [*map(len, seen)])
    zooms, shifts = (part[owners] for part in _framing(rows[:, 1:5]))
    cells[:, 1:] = (cells[:, 1:] - np.tile(shifts, 7)) / zooms
    cells[:, 1:5] += 0.5 - 0.5 / zooms  # boxes count from pixels' edges, and warps from centres
    same = paired_iou(rows[owners, 1:5], cells[:, 1:5]) > _SAME_FACE
    confirmed, starts = np.unique(owners[same], return_index=True)
    second = np.zeros_like(rows)
    second[confirmed] = consensus(cells[same], starts)
    total = rows[:, :1] + second[:, :1]
    nearer = rows[:, 1:] + (second - rows)[:, 1:] * second[:, :1] / np.maximum(total, _FAINTEST)
    return np.hstack([total / 2, nearer])
