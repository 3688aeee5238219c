"""Labelled pictures for the detector, and the random crops and cell targets made from them."""

import hashlib
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.datasets import Scene, list_photos, read_personless, read_wider
from facesearch.errors import FaceSearchError
from facesearch.training.augment import blur, placement, recolour
from facesearch.training.teachers import Labeller
from facesearch.vision.align import transform, warp, zoom_of
from facesearch.vision.boxes import Detections, overlaps, sizes
from facesearch.vision.cells import LARGEST_FACE, STRIDES, cells
from facesearch.vision.decode import read_photo

log = logging.getLogger(__name__)

SIDE = 192
PORTRAITS_PER_FOLDER = 5000
_SIZES_BY_STRIDE = dict(zip(STRIDES, [(11, 44), (32, 100), (72, 1.3 * LARGEST_FACE)], strict=True))
_CELLS = cells(SIDE, SIDE)
_SMALLEST, _LARGEST = np.array([_SIZES_BY_STRIDE[int(s)] for s in _CELLS.strides]).T[:, :, None]


@dataclass(frozen=True)
class Example:
    """A picture and its faces. A score of 0 marks a face to ignore; unknown landmarks are NaN."""

    pixels: Pixels
    faces: Detections


def _label_scene(labeller: Labeller, scene: Scene, pixels: Pixels) -> Detections:
    found = labeller.detect(pixels)
    found = found[found.scores > 0.65]
    landmarks = np.full((len(scene.boxes), 5, 2), np.nan)
    if len(found):
        overlap = overlaps(scene.boxes, found.boxes)
        matched = overlap.max(1) > 0.5
        landmarks[matched] = found.landmarks[overlap.argmax(1)[matched]]
    return Detections(scene.boxes, landmarks, (~scene.ignored).astype(float))


def _trust(faces: Detections, above: float) -> Detections:
    return Detections(faces.boxes, faces.landmarks, (faces.scores > above).astype(float))


def _load(jobs: dict[Path, Callable[[Pixels], Detections]], cache: Path) -> list[Example]:
    """Decode each photo and label it, or take its labels from an earlier run."""
    if not jobs:
        return []
    pictures = [read_photo(path).pixels for path in jobs]
    file = cache / f"{hashlib.sha256(b'|'.join(map(os.fsencode, jobs))).hexdigest()[:16]}.npz"
    if not file.exists():
        log.info("labelling %d photos", len(jobs))
        rows = [label(p).rows() for label, p in zip(jobs.values(), pictures, strict=True)]
        unfinished = file.with_suffix(".partial.npz")
        np.savez(unfinished, rows=np.concatenate(rows), ends=np.cumsum([len(r) for r in rows]))
        unfinished.replace(file)
    with np.load(file) as saved:
        rows = np.split(saved["rows"], saved["ends"][:-1])
    return [Example(p, Detections.from_rows(r)) for p, r in zip(pictures, rows, strict=True)]


class DetectorData:
    """Holds every picture decoded: about 10 GB for the shipped recipe."""

    def __init__(
        self,
        wider: Path,
        portraits: Sequence[Path],
        scenes: Path,
        labeller_file: Path | None,
        cache: Path,
    ) -> None:
        cache.mkdir(parents=True, exist_ok=True)
        labeller = Labeller(labeller_file)
        crowds = {s.path: partial(_label_scene, labeller, s) for s in read_wider(wider, "train")}
        self.crowds = [e for e in _load(dict(crowds), cache) if e.faces.scores.any()]

        self.portraits: list[Example] = []
        for folder in portraits:
            paths = list_photos(folder)
            paths = paths[:: -(-len(paths) // PORTRAITS_PER_FOLDER) or 1]
            jobs = dict.fromkeys(paths, lambda p: _trust(labeller.detect_portrait(p), 0.6))
            self.portraits += [e for e in _load(jobs, cache) if e.faces.scores.any()]

        empty = read_personless(scenes, "train")
        unknown = sorted({*list_photos(scenes)} - {*empty, *read_personless(scenes, "test")})
        nobody = Detections.from_rows(np.zeros((0, 15)))
        self.personless = _load(dict.fromkeys(empty, lambda _: nobody), cache)
        self.scenes = _load(
            dict.fromkeys(unknown, lambda p: _trust(labeller.detect(p), 0.85)), cache
        )
        self.scenes += self.personless
        for found, lack in (
            (self.crowds, f"{wider} holds no labelled face"),
            (self.portraits, "no face was found in the portraits"),
            (self.personless, f"{scenes} holds too few photos whose labels name no person"),
        ):
            if not found:
                raise FaceSearchError(lack)

    def sample(self, rng: np.random.Generator, batch: int) -> tuple[Pixels, Floats, Floats]:
        """Crops, and each cell's class (1, 0, or −1 to ignore) and 14 coordinates."""
        examples = [self._example(rng) for _ in range(batch)]
        classes, coordinates = zip(*(cell_targets(e.faces) for e in examples), strict=True)
        return np.stack([e.pixels for e in examples]), np.stack(classes), np.stack(coordinates)

    def _example(self, rng: np.random.Generator) -> Example:
        def pick(examples: list[Example]) -> Example:
            return examples[rng.integers(len(examples))]

        kind = rng.random()
        if kind < 0.55:
            example = _crop(pick(self.crowds), rng, on_face=rng.random() < 0.85)
        elif kind < 0.78:
            example = _crop(pick(self.portraits), rng, on_face=True)
            if rng.random() < 0.6:
                behind = _crop(pick(self.personless), rng, on_face=False).pixels
                outside = cv2.inRange(example.pixels, np.zeros(3), np.zeros(3))
                cv2.copyTo(behind, cv2.dilate(outside, np.ones((3, 3))), example.pixels)
        else:
            example = _crop(pick(self.scenes), rng, on_face=rng.random() < 0.6)
        pixels, faces = recolour(example.pixels, rng, 1.6), example.faces
        if rng.random() < 0.1 and (sizes(faces.boxes) > 30).all():
            pixels = blur(pixels, int(rng.integers(SIDE // 3, SIDE * 2 // 3)))
        if rng.random() < 0.5:
            boxes = faces.boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + (SIDE, 0, SIDE, 0)
            landmarks = faces.landmarks[:, [1, 0, 2, 4, 3]] * (-1, 1) + (SIDE - 1, 0)
            return Example(cv2.flip(pixels, 1), Detections(boxes, landmarks, faces.scores))
        return Example(pixels, faces)


def _crop(example: Example, rng: np.random.Generator, on_face: bool) -> Example:
    faces = example.faces
    face_sizes = sizes(faces.boxes)
    weights = faces.scores * (face_sizes > 8) * np.sqrt(face_sizes)
    if on_face and weights.any():
        chosen = rng.choice(len(faces), p=weights / weights.sum())
        size = np.exp(rng.uniform(np.log(18), np.log(LARGEST_FACE)))
        zoom = min(size / face_sizes[chosen], 3.0)
        source = faces.boxes[chosen].reshape(2, 2).mean(0)
        margin = 0.25 * zoom * face_sizes[chosen]
        target = rng.uniform(margin, SIDE - margin, 2)
    else:
        zoom = np.exp(rng.uniform(np.log(0.3), np.log(1.6)))
        source = rng.uniform(0.15, 0.85, 2) * example.pixels.shape[1::-1]
        target = np.full(2, SIDE / 2)
    degrees = rng.uniform(-55, 55) if rng.random() < 0.2 else rng.normal(0, 5)
    matrix = placement(complex(*source), complex(*target), zoom, degrees)

    # A tilted face's box is that of the ellipse inside its upright box.
    centres = transform((faces.boxes[:, :2] + faces.boxes[:, 2:]) / 2, matrix)
    radii = np.sqrt(((faces.boxes[:, 2:] - faces.boxes[:, :2]) / 2) ** 2 @ matrix[:, :2].T ** 2)
    boxes = np.hstack([centres - radii, centres + radii])
    inside = ((centres > 0) & (centres < SIDE)).all(1)
    sharp = face_sizes * min(zoom_of(matrix), 1.5) > 11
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
