"""Batches for the detector: random crops and collages, with each cell's target."""

from collections.abc import Sequence

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.boxes import Detections, sizes
from facesearch.model.cells import LARGEST_FACE, STRIDES, cells
from facesearch.training.augment import blur, placement, recolour, relight
from facesearch.training.collage import cut_out, paste
from facesearch.training.detector_photos import NOBODY, DetectorPhotos, Example, read_example
from facesearch.vision.align import transform, warp, zoom_of
from facesearch.vision.refine import MOST_ZOOM

SIDE = 192
_TINY, _SMALL = 9, 24  # face sizes. A face with less detail than the first counts neither way.
_SMALL_SHARE = 0.45  # of the crops that are placed on a face
_BLURRED_SHARE = 0.22  # as the close-up of a small face is
_SIZES_BY_STRIDE = dict(
    zip(STRIDES, [(_TINY, 44), (32, 100), (72, 1.3 * LARGEST_FACE)], strict=True)
)
_CELLS = cells(SIDE, SIDE)
_SMALLEST, _LARGEST = np.array([_SIZES_BY_STRIDE[int(s)] for s in _CELLS.strides]).T[:, :, None]


class DetectorData:
    """Labelled crowds are few, so portraits' heads are pasted in, and faces are partly covered."""

    def __init__(self, photos: DetectorPhotos, lookalikes: Sequence[Example] = ()) -> None:
        self._photos, self._lookalikes = photos, lookalikes
        self._lookalike_odds = np.cumsum([(e.faces.scores**2).sum() ** 0.5 for e in lookalikes])
        counts = [(e.faces.scores * (sizes(e.faces.boxes) > _TINY)).sum() for e in photos.crowds]
        self._crowd_odds = np.sqrt(np.clip(counts, 0.5, 30)).cumsum()
        self._portrait_odds = np.cumsum([0.05 + _turned(f) ** 2 for _, f in photos.portraits])

    def sample(self, rng: np.random.Generator, batch: int) -> tuple[Pixels, Floats, Floats]:
        """Crops, and each cell's class (1, 0, or −1 to ignore) and 14 coordinates."""
        examples = [_spoil(self._collage(rng), rng) for _ in range(batch)]
        classes, coordinates = zip(*(cell_targets(e.faces) for e in examples), strict=True)
        return np.stack([e.pixels for e in examples]), np.stack(classes), np.stack(coordinates)

    def _collage(self, rng: np.random.Generator) -> Example:
        photos, kind = self._photos, rng.random()
        if kind < 0.6:
            crowd = photos.crowds[_draw(self._crowd_odds, rng)]
            example = _crop(crowd, rng, on_face=rng.random() < 0.7)
        elif kind < 0.72:
            example = _crop(self._portrait(rng), rng, on_face=True)
            if rng.random() < 0.6:
                outside = cv2.inRange(example.pixels, np.zeros(3), np.zeros(3))
                behind = self._nobody(rng).pixels
                cv2.copyTo(behind, cv2.dilate(outside, np.ones((3, 3))), example.pixels)
        elif kind < 0.84:
            scene = photos.scenes[rng.integers(len(photos.scenes))]
            example = _crop(scene, rng, on_face=rng.random() < 0.6)
        elif kind < 0.94 and self._lookalikes:
            scene = self._lookalikes[_draw(self._lookalike_odds, rng)]
            example = Example(_crop(scene, rng, on_face=True).pixels, NOBODY)
        else:
            example = self._nobody(rng)
        if rng.random() < 0.3:
            example = paste(_crop(self._head(rng), rng, on_face=True, largest=100), example)
        if rng.random() < 0.2:
            example = paste(self._clutter(example.faces, rng), example)
        return example

    def _portrait(self, rng: np.random.Generator) -> Example:
        return read_example(*self._photos.portraits[_draw(self._portrait_odds, rng)])

    def _head(self, rng: np.random.Generator) -> Example:
        portrait = self._portrait(rng)
        face = portrait.faces[portrait.faces.scores.argmax(0, keepdims=True)]
        margins = sizes(face.boxes) * rng.uniform(0.2, 0.6) * (-1, -1.3, 1, 0.9)
        return cut_out(Example(portrait.pixels, face), face.boxes[0] + margins, 0.2)

    def _personless(self, rng: np.random.Generator) -> Example:
        return self._photos.personless[rng.integers(len(self._photos.personless))]

    def _nobody(self, rng: np.random.Generator) -> Example:
        """Any way up and in any colours, a picture of no one is still that."""
        example = _crop(self._personless(rng), rng, on_face=False)
        pixels = cv2.transform(example.pixels, rng.permutation(np.eye(3)))
        return Example(cv2.rotate(pixels, int(rng.integers(3))), example.faces)

    def _clutter(self, faces: Detections, rng: np.random.Generator) -> Example:
        """Most cover part of a face. The rest show that a pasted oval need not be a head."""
        source, turn = self._personless(rng), np.exp(2j * np.pi * rng.random())
        centre, radii = (
            rng.uniform(0.2, 0.8, 2) * source.pixels.shape[1::-1],
            rng.uniform(20, 50, 2),
        )
        box = np.concatenate([centre - radii, centre + radii])
        piece = cut_out(source, box, rng.uniform(0.03, 0.25))
        size, target = rng.uniform(30, 140), complex(*rng.uniform(0, SIDE, 2))
        if faces.scores.any() and rng.random() < 0.7:
            box = faces.boxes[_draw((faces.scores * sizes(faces.boxes)).cumsum(), rng)]
            size = sizes(box[None])[0] * rng.uniform(0.6, 1.2)
            target = complex(*box.reshape(2, 2).mean(0)) + size * rng.uniform(0.3, 0.65) * turn
        middle = complex(*piece.pixels.shape[1::-1]) / 2
        return _move(piece, placement(middle, target, size / 2 / radii.max(), rng.uniform(0, 360)))


def _draw(cumulative_odds: Floats, rng: np.random.Generator) -> int:
    return int(cumulative_odds.searchsorted(rng.random() * cumulative_odds[-1], "right"))


def _turned(faces: Detections) -> float:
    """From 0 for a face seen from the front to 1 for a profile, whose eyes are close together."""
    best = faces.scores.argmax()
    between = np.linalg.norm(faces.landmarks[best, 0] - faces.landmarks[best, 1])
    return float(np.clip(1.4 - 3.5 * between / sizes(faces.boxes)[best], 0, 1))


def _spoil(example: Example, rng: np.random.Generator) -> Example:
    pixels, faces = recolour(example.pixels, rng, 1.1), example.faces
    if rng.random() < 0.12:
        pixels = relight(pixels, rng)
    if rng.random() < _BLURRED_SHARE:
        side = int(rng.integers(SIDE // MOST_ZOOM, SIDE * 2 // 3))
        pixels, sharp = blur(pixels, side), sizes(faces.boxes) * side / SIDE > _TINY
        faces = Detections(faces.boxes, faces.landmarks, faces.scores * sharp)
    if rng.random() < 0.5:
        boxes = faces.boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (SIDE, 0, SIDE, 0)
        landmarks = faces.landmarks[:, [1, 0, 2, 4, 3]] * (-1, 1) + (SIDE - 1, 0)
        return Example(cv2.flip(pixels, 1), Detections(boxes, landmarks, faces.scores))
    return Example(pixels, faces)


def _crop(
    example: Example, rng: np.random.Generator, on_face: bool, largest: int = LARGEST_FACE
) -> Example:
    faces = example.faces
    face_sizes = sizes(faces.boxes)
    odds = faces.scores * (face_sizes > _TINY) * np.sqrt(face_sizes)
    if on_face and odds.any():
        small = rng.random() < _SMALL_SHARE
        chosen = _draw((odds / (face_sizes + 1) if small else odds).cumsum(), rng)
        span = (_TINY + 2, _SMALL) if small else (_SMALL, largest)
        zoom = min(np.exp(rng.uniform(*np.log(span))) / face_sizes[chosen], MOST_ZOOM)
        source = faces.boxes[chosen].reshape(2, 2).mean(0)
        margin = 0.25 * zoom * face_sizes[chosen]
        target = rng.uniform(margin, SIDE - margin, 2)
    else:
        # Large faces are sought in a shrunk picture, where wheels and torsos are of their size.
        zoom = np.exp(rng.uniform(*np.log((0.2, 0.5) if rng.random() < 0.25 else (0.5, 1.3))))
        source = rng.uniform(0.15, 0.85, 2) * example.pixels.shape[1::-1]
        target = np.full(2, SIDE / 2)
    degrees = rng.uniform(-55, 55) if rng.random() < 0.15 else rng.normal(0, 5)
    matrix = placement(complex(*source), 0, zoom, degrees) * np.exp(rng.normal(0, 0.05, (2, 1)))
    matrix[:, 2] += target
    return _move(example, matrix)


def _move(example: Example, matrix: Floats) -> Example:
    """A tilted face's box is that of the ellipse inside its upright box."""
    faces = example.faces
    centres = transform((faces.boxes[:, :2] + faces.boxes[:, 2:]) / 2, matrix)
    radii = np.sqrt(((faces.boxes[:, 2:] - faces.boxes[:, :2]) / 2) ** 2 @ matrix[:, :2].T ** 2)
    boxes = np.hstack([centres - radii, centres + radii])
    inside = ((centres > 0) & (centres < SIDE)).all(1)
    sharp = sizes(faces.boxes) * min(zoom_of(matrix), 1) > _TINY
    moved = Detections(boxes, transform(faces.landmarks, matrix), faces.scores * inside * sharp)
    visible = np.flatnonzero(((boxes[:, :2] < SIDE) & (boxes[:, 2:] > 0)).all(1))
    return Example(warp(example.pixels, matrix, SIDE), moved[visible])


def cell_targets(faces: Detections) -> tuple[Floats, Floats]:
    """Each cell's class and coordinates. A face claims the middle of its box, at its strides."""
    classes = np.zeros(len(_CELLS.strides), np.float32)
    coordinates = _CELLS.origins.copy()
    if not len(faces):
        return classes, coordinates
    (x, y), (left, top, right, bottom) = _CELLS.centres.T[:, :, None], faces.boxes.T
    dx, dy = np.abs(x - (left + right) / 2), np.abs(y - (top + bottom) / 2)
    width, height, size = right - left + 1e-3, bottom - top + 1e-3, sizes(faces.boxes)
    half_cell = _CELLS.strides[:, None] / 2
    middle = (dx <= np.maximum(width / 4, half_cell)) & (dy <= np.maximum(height / 4, half_cell))
    claimed = middle & (size >= _SMALLEST) & (size <= _LARGEST) & (faces.scores > 0)
    unsure = (faces.scores == 0) | (size > _LARGEST.max())
    classes[((middle | (dx < width / 2) & (dy < height / 2)) & unsure).any(1)] = -1
    positive = claimed.any(1)
    nearest = np.where(claimed, dx / width + dy / height, np.inf)[positive].argmin(1)
    classes[positive] = 1
    coordinates[positive] = faces.rows()[nearest, 1:]
    return classes, coordinates
