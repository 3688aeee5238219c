"""Average precision of the detector, and its false faces."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from facesearch.arrays import Floats, Mask
from facesearch.boxes import Detections, iou, sizes
from facesearch.datasets import Scene
from facesearch.errors import PhotoError
from facesearch.vision.detect import LONG_SIDE, detect
from facesearch.vision.engine import Engine, Image
from facesearch.vision.finder import Finder

SMALLEST_COUNTED = 32
_FLOOR = 0.1
_SIZE_BANDS = (12, 16, 24, 32, np.inf)
_SMALL_FACE_OVERLAP = 0.4


def judge(found: Detections, boxes: Floats, ignored: Mask, overlap: float) -> tuple[Floats, Mask]:
    """The scores of the detections that count, and which are hits. `found` is best first."""
    taken = np.zeros(len(boxes), bool)
    scores, hits = [], []
    rows = zip(found.scores, sizes(found.boxes), iou(found.boxes, boxes), strict=True)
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
        image, zoom = _at_working_size(engine, scene)
        ignored = scene.ignored | (sizes(scene.boxes * zoom) < SMALLEST_COUNTED)
        faces += int((~ignored).sum())
        judged.append(
            judge(detect(engine, [image], _FLOOR)[0], scene.boxes * zoom, ignored, overlap)
        )
    scores, hits = map(np.concatenate, zip(*judged, strict=True))
    order = np.argsort(-scores, kind="stable")
    right = np.cumsum(hits[order])
    return scores[order], right / np.arange(1, len(right) + 1), right / faces


def _at_working_size(engine: Engine, scene: Scene) -> tuple[Image, float]:
    (picture,) = engine.read([scene.path], lambda width, height: 1.0)
    if isinstance(picture, PhotoError):
        raise PhotoError(picture.reason, str(scene.path))
    size = picture.width, picture.height
    zoom = min(1.0, LONG_SIDE / max(size))
    return engine.resize(picture.pixels, *(round(side * zoom) for side in size)), zoom


@dataclass(frozen=True)
class BySize:
    """Everything that was reported and every labelled face, however small."""

    scores: Floats  # of each detection
    hits: Mask
    face_sizes: Floats  # of each labelled face
    face_scores: Floats  # with which each was found, or 0

    def precision(self, threshold: float) -> float:
        reported = self.scores >= threshold
        return float(self.hits[reported].sum() / max(reported.sum(), 1))

    def summary(self, threshold: float) -> dict[str, float]:
        figures = {"precision": self.precision(threshold)}
        for low, high in pairwise(_SIZE_BANDS):
            if (band := (self.face_sizes >= low) & (self.face_sizes < high)).any():
                name = f"over {low} px" if high == np.inf else f"{low} to {high} px"
                figures[f"recall, {name}"] = float((self.face_scores[band] >= threshold).mean())
        return figures


def by_size(engine: Engine, scenes: Sequence[Scene], threshold: float) -> BySize:
    scores, hits, face_sizes, face_scores = [], [], [], []
    for scene in scenes:
        image, zoom = _at_working_size(engine, scene)
        (found,), boxes = detect(engine, [image], threshold), scene.boxes * zoom
        taken = np.zeros(len(boxes))
        for score, shared in zip(found.scores, iou(found.boxes, boxes), strict=True):
            best = shared.argmax() if (shared >= _SMALL_FACE_OVERLAP).any() else None
            if best is None or not scene.ignored[best]:
                scores.append(score)
                hits.append(best is not None and not taken[best])
                if hits[-1]:
                    taken[best] = score
        face_sizes += [*sizes(boxes)[~scene.ignored]]
        face_scores += [*taken[~scene.ignored]]
    return BySize(
        np.array(scores), np.array(hits, bool), np.array(face_sizes), np.array(face_scores)
    )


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
