"""Looks again, at twice the size, where a large photo shows signs of a crowd."""

import numpy as np

from facesearch.arrays import Floats
from facesearch.boxes import SAME_FACE_IOU, Detections, iou, sizes
from facesearch.vision.detect import detect
from facesearch.vision.engine import Engine, Image

ZOOM = 2
# A crowd is so many candidates under this size, with at least this score. One in 25 of WIDER's
# tuning photos has that.
_FEWEST_TINY, _TINY, _FAINTEST = 5, 16, 0.4
_MARGIN = 64  # pixels around them, where the faces that were too faint are likely to be


def crowded_part(candidates: Detections, width: int, height: int) -> Floats | None:
    """The corners of a picture's crowd, if it has one."""
    tiny = candidates.boxes[(sizes(candidates.boxes) < _TINY) & (candidates.scores >= _FAINTEST)]
    if len(tiny) < _FEWEST_TINY:
        return None
    corners = np.concatenate([tiny[:, :2].min(0) - _MARGIN, tiny[:, 2:].max(0) + _MARGIN])
    return corners.clip(0, (width, height) * 2)


def with_crowd(
    engine: Engine,
    faces: Detections,
    part: Floats,
    size: tuple[int, int],
    detailed: Image,
    threshold: float,
) -> Detections:
    """The faces of a picture of this size, with those of its crowded part searched anew.

    `detailed` is the same picture with more pixels.
    """
    scale = np.divide(detailed.shape[1::-1], size)
    left, top, right, bottom = (part * np.tile(scale, 2)).round().astype(int).tolist()
    width, height = (
        (np.array([right - left, bottom - top]) / scale * ZOOM).round().astype(int).tolist()
    )
    enlarged = engine.resize(detailed[top:bottom, left:right], width, height)
    (found,) = detect(engine, [enlarged], threshold)
    zoom = np.array([right - left, bottom - top]) / (width, height) / scale
    rows = found.moved(tuple(zoom)).rows()
    rows[:, 1:] += np.tile(np.array([left, top]) / scale, 7)
    # A large face may be cut by the part's edge, so its first place stands.
    large = sizes(faces.boxes) >= ZOOM * _TINY
    same = iou(faces.boxes, rows[:, 1:5]) > SAME_FACE_IOU
    kept = faces.rows()[large | ~same.any(1)]
    return Detections.from_rows(np.concatenate([kept, rows[~same[large].any(0)]]))
