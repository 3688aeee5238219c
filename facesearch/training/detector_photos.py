"""The photos that the detector learns from, with their faces."""

import hashlib
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from facesearch.arrays import Pixels
from facesearch.boxes import Detections, iou
from facesearch.datasets import Scene, list_photos, read_personless, read_wider
from facesearch.errors import FaceSearchError
from facesearch.media.decode import read_photo
from facesearch.training.teachers import Labeller
from facesearch.vision.detect import propose
from facesearch.vision.engine import Engine

log = logging.getLogger(__name__)

PORTRAITS_PER_FOLDER = 15_000
_FAINTEST_LOOKALIKE = 0.2
NOBODY = Detections.from_rows(np.zeros((0, 15)))


@dataclass(frozen=True)
class Example:
    """A picture and its faces. A score of 0 marks a face to ignore; unknown landmarks are NaN."""

    pixels: Pixels
    faces: Detections


def read_example(path: Path, faces: Detections = NOBODY) -> Example:
    return Example(read_photo(path).pixels, faces)


class DetectorPhotos:
    """All but the portraits are held decoded: about 8 GB for the shipped recipe."""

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
        self.crowds = [
            read_example(*one) for one in _label(dict(crowds), cache) if one[1].scores.any()
        ]

        self.portraits: list[tuple[Path, Detections]] = []
        for folder in portraits:
            paths = list_photos(folder)
            paths = paths[:: -(-len(paths) // PORTRAITS_PER_FOLDER) or 1]
            jobs = dict.fromkeys(paths, lambda p: _trust(labeller.detect_portrait(p), 0.6))
            self.portraits += [one for one in _label(jobs, cache) if one[1].scores.any()]

        self.personless = [read_example(path) for path in read_personless(scenes, "train")]
        unknown = sorted(
            {*list_photos(scenes)} - {*read_personless(scenes, "train", "tune", "test")}
        )
        jobs = dict.fromkeys(unknown, lambda p: _trust(labeller.detect(p), 0.85))
        self.scenes = [read_example(*one) for one in _label(jobs, cache)] + self.personless
        for found, lack in (
            (self.crowds, f"{wider} holds no labelled face"),
            (self.portraits, "no face was found in the portraits"),
            (
                read_personless(scenes, "tune"),
                f"{scenes} holds too few photos whose labels name no person",
            ),
        ):
            if not found:
                raise FaceSearchError(lack)

    def lookalikes(self, engine: Engine) -> list[Example]:
        """The scenes that have no face, with what this detector takes for faces in them."""
        seen = (
            Example(scene.pixels, propose(engine, [scene.pixels], _FAINTEST_LOOKALIKE)[0])
            for scene in self.scenes
            if not len(scene.faces)
        )
        return [one for one in seen if len(one.faces)]


def _label_scene(labeller: Labeller, scene: Scene, pixels: Pixels) -> Detections:
    found = labeller.detect(pixels)
    found = found[found.scores > 0.65]
    landmarks = np.full((len(scene.boxes), 5, 2), np.nan)
    if len(found):
        overlap = iou(scene.boxes, found.boxes)
        matched = overlap.max(1) > 0.5
        landmarks[matched] = found.landmarks[overlap.argmax(1)[matched]]
    return Detections(scene.boxes, landmarks, (~scene.ignored).astype(float))


def _trust(faces: Detections, above: float) -> Detections:
    return Detections(faces.boxes, faces.landmarks, (faces.scores > above).astype(float))


def _label(
    jobs: dict[Path, Callable[[Pixels], Detections]], cache: Path
) -> list[tuple[Path, Detections]]:
    """Label each photo, or take its labels from an earlier run."""
    if not jobs:
        return []
    file = cache / f"{hashlib.sha256(b'|'.join(map(os.fsencode, jobs))).hexdigest()[:16]}.npz"
    if not file.exists():
        log.info("labelling %d photos", len(jobs))
        rows = [label(read_photo(path).pixels).rows() for path, label in jobs.items()]
        unfinished = file.with_suffix(".partial.npz")
        np.savez(unfinished, rows=np.concatenate(rows), ends=np.cumsum([len(r) for r in rows]))
        unfinished.replace(file)
    with np.load(file) as saved:
        rows = np.split(saved["rows"], saved["ends"][:-1])
    return list(zip(jobs, map(Detections.from_rows, rows), strict=True))
