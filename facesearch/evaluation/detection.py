"""Average precision of the detector, and its false faces."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facesearch.arrays import Floats, Mask
from facesearch.datasets import Scene
from facesearch.errors import PhotoError
from facesearch.vision.boxes import Detections, overlaps, sizes
from facesearch.vision.detect import LONG_SIDE, detect
from facesearch.vision.engine import Engine
from facesearch.vision.finder import Finder

SMALLEST_COUNTED = 32
_FLOOR = 0.1


def judge(found: Detections, boxes: Floats, ignored: Mask, overlap: float) -> tuple[Floats, Mask]:
    """The scores of the detections that count, and which are hits. `found` is best first."""
    taken = np.zeros(len(boxes), bool)
    scores, hits = [], []
    rows = zip(found.scores, sizes(found.boxes), overlaps(found.boxes, boxes), strict=True)
    for score, size, shared in rows:
        best = shared.argmax() if (shared >= overlap).any() else None
        if ignored[best] if best is not None else size < SMALLEST_COUNTED:
            continue
        scores.append(score)
        hits.append(best is not None and not taken[best])
        if best is not None:
            taken[best] = True
    return np.array(scores), np.array(hits, bool)


def precision_and_recall(
    engine: Engine, scenes: Sequence[Scene], overlap: float
) -> tuple[Floats, Floats, Floats]:
    """Thresholds from high to low, with the precision and recall at each."""
    judged, faces = [], 0
    for scene in scenes:
        (picture,) = engine.read([scene.path], lambda width, height: 1.0)
        if isinstance(picture, PhotoError):
            raise PhotoError(picture.reason, str(scene.path))
        size = picture.width, picture.height
        zoom = min(1.0, LONG_SIDE / max(size))
        image = engine.resize(picture.pixels, *(round(side * zoom) for side in size))
        ignored = scene.ignored | (sizes(scene.boxes * zoom) < SMALLEST_COUNTED)
        faces += int((~ignored).sum())
        judged.append(
            judge(detect(engine, [image], _FLOOR)[0], scene.boxes * zoom, ignored, overlap)
        )
    scores, hits = map(np.concatenate, zip(*judged, strict=True))
    order = np.argsort(-scores, kind="stable")
    right = np.cumsum(hits[order])
    return scores[order], right / np.arange(1, len(right) + 1), right / faces


def average_precision(precision: Floats, recall: Floats) -> float:
    """The area under the curve, with precision made monotonic as in PASCAL VOC."""
    return float(np.diff(recall, prepend=0) @ np.maximum.accumulate(precision[::-1])[::-1])


def summary(reported: Mask, precision: Floats, recall: Floats) -> dict[str, float]:
    """`reported` says which points of the curve are above the model's threshold."""
    passed = int(reported.sum())
    return {
        "average precision": average_precision(precision, recall),
        "precision": float(precision[passed - 1]) if passed else 0.0,
        "recall": float(recall[passed - 1]) if passed else 0.0,
    }


def false_faces(finder: Finder, personless: Sequence[Path]) -> dict[str, float]:
    found = sum(len(finder.find(path).faces) for path in personless)
    return {"photos": len(personless), "false faces in 100": 100 * found / len(personless)}
