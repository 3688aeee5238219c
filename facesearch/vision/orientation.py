"""Finds faces that are not upright: in a turned scan, or on a page of prints that lie any way up.

Searching every picture four ways would cost four times as much. So small probes are turned
first, and a whole picture only where one of them shows a face.
"""

from collections.abc import Sequence

import numpy as np

from facesearch.boxes import SAME_FACE_IOU, Detections, iou, sizes
from facesearch.vision.detect import detect, propose
from facesearch.vision.engine import Engine, Image
from facesearch.vision.refine import close_ups

# Detector scores. Few faces reach _SURE unless they are upright, and few things that are not
# faces reach LIKELY.
_SURE = 0.87
LIKELY = 0.72
SIDEWAYS = 0.2  # what nine faces in ten reach when they lie on their side
_SURER_BY = 0.05
_PROBE_SIDE = 256  # of a whole picture, while indexing
_MOST_PROBES = 3
# Beside upright faces, only a candidate of about their size can be another print's. The box of a
# sideways face often holds only part of it.
_LEAST_PRINT_FACE, _LEAST_PRINT_SHARE = 48, 0.4
_TURNS = (1, 2, 3)

_Probe = tuple[Image, float]  # and the score that it has upright


def with_turned_faces(
    engine: Engine,
    images: Sequence[Image],
    candidates: Sequence[Detections],
    upright: Sequence[Detections],
    threshold: float,
    thorough: bool,
) -> list[Detections]:
    """Each picture's faces, whichever way up. `thorough` probes the whole picture at full size."""
    probes = [
        (number, probe)
        for number, (image, faces) in enumerate(zip(images, candidates, strict=True))
        for probe in _probes(engine, image, faces[faces.scores >= SIDEWAYS], thorough)
    ]
    turned = [engine.turn(view, turns) for _, (view, _) in probes for turns in _TURNS]
    scores = np.reshape([*map(_best, propose(engine, turned, LIKELY))], (-1, len(_TURNS)))
    wanted: list[set[int]] = [set() for _ in images]
    for (number, (_, before)), after in zip(probes, scores, strict=True):
        if after.max() >= max(before + _SURER_BY, LIKELY):
            wanted[number].add(_TURNS[after.argmax()])
    return [
        _combined([faces, *(_turned(engine, image, n, threshold) for n in sorted(turns))])
        for image, faces, turns in zip(images, upright, wanted, strict=True)
    ]


def _probes(engine: Engine, image: Image, hints: Detections, thorough: bool) -> list[_Probe]:
    best, probes = _best(hints), []
    if best >= LIKELY:
        least = max(_LEAST_PRINT_FACE, _LEAST_PRINT_SHARE * sizes(hints.boxes[:1])[0])
        doubtful = (sizes(hints.boxes) >= least) & (hints.scores < LIKELY)
        doubtful[0] = best < _SURE  # An upside-down face can be likely.
        hints = hints[doubtful]
    if best < _SURE and (thorough or (best < LIKELY and max(image.shape) <= _PROBE_SIDE)):
        probes.append((image, best))
    elif best < LIKELY:
        zoom = _PROBE_SIDE / max(image.shape)
        height, width = (max(round(side * zoom), 1) for side in image.shape[:2])
        probes.append((engine.resize(image, width, height), best))
    hints = hints[:_MOST_PROBES]
    return [*probes, *zip(close_ups(engine, image, hints.boxes), hints.scores, strict=True)]


def _turned(engine: Engine, image: Image, turns: int, threshold: float) -> Detections:
    """The faces seen after quarter turns to the left, placed in the unturned picture."""
    turned = engine.turn(image, turns)
    (faces,), (height, width) = detect(engine, [turned], threshold), turned.shape[:2]
    boxes, points = faces.boxes, faces.landmarks
    for _ in range(turns):
        boxes = boxes[:, [3, 0, 1, 2]] * (-1, 1, -1, 1) + (height, 0, height, 0)
        points = points[..., ::-1] * (-1, 1) + (height - 1, 0)
        height, width = width, height
    return Detections(boxes, points, faces.scores)


def _combined(ways: list[Detections]) -> Detections:
    """All the faces of the way that has the surest, and the likely ones of the other ways.

    Where two ways see one face, the surer says which way up it is.
    """
    if len(ways) == 1:
        return ways[0]
    main = max(ways, key=_best)
    kept = [way if way is main else way[way.scores >= LIKELY] for way in ways]
    rows = np.concatenate([way.rows() for way in kept])
    origins = np.repeat(np.arange(len(kept)), [*map(len, kept)])
    order = np.argsort(-rows[:, 0], kind="stable")
    faces, origins = Detections.from_rows(rows[order]), origins[order]
    clash = (iou(faces.boxes, faces.boxes) > SAME_FACE_IOU) & (origins[:, None] != origins)
    return faces[~np.tril(clash).any(1)]


def _best(faces: Detections) -> float:
    return float(faces.scores[0]) if len(faces) else 0.0
