"""Aligned training crops and their teacher's signatures, cached in shards on disk."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facesearch.arrays import Floats, Ints, Pixels
from facesearch.errors import PhotoError
from facesearch.training.teachers import Labeller, Teacher
from facesearch.vision.align import CROP, align
from facesearch.vision.boxes import most_central, sizes
from facesearch.vision.decode import read_photo

SHARD = 2048


@dataclass(frozen=True)
class Crops:
    """The subjects of a list of portraits. Portraits with no face are left out."""

    shards: list[Pixels]  # memory-mapped, (SHARD, CROP, CROP, 3) each
    portraits: Ints  # (n,) positions in the list
    sizes: Floats  # (n,) face size in the source's pixels
    signatures: Floats  # (n, d) from the teacher

    def __getitem__(self, index: int) -> Pixels:
        shard, row = divmod(int(self.portraits[index]), SHARD)
        return self.shards[shard][row]


def _write_shard(
    paths: Sequence[Path], stem: Path, labeller_file: Path | None, teacher: Teacher
) -> None:
    labeller = Labeller(labeller_file)
    crops = np.zeros((len(paths), CROP, CROP, 3), np.uint8)
    face_sizes = np.zeros(len(paths), np.float32)
    for row, path in enumerate(paths):
        try:
            pixels = read_photo(path).pixels
        except PhotoError:
            continue
        if len(faces := labeller.detect_portrait(pixels)):
            subject = most_central(faces.boxes, *pixels.shape[1::-1])
            crops[row] = align(pixels, faces.landmarks[subject])
            face_sizes[row] = sizes(faces.boxes)[subject]
    np.save(stem.with_suffix(".npy"), crops)
    partial = stem.with_suffix(".partial.npz")
    np.savez(partial, sizes=face_sizes, signatures=teacher.signatures(crops).astype(np.float16))
    partial.replace(stem.with_suffix(".npz"))


def prepare_crops(
    paths: Sequence[Path], labeller: Path | None, teacher: Path, cache: Path, threads: int
) -> Crops:
    """Align and label the portraits, or load what an earlier run left in `cache`."""
    cache.mkdir(parents=True, exist_ok=True)
    models = hashlib.sha256(Labeller(labeller).file.read_bytes() + teacher.read_bytes()).digest()
    loaded = Teacher(teacher)

    def shard(start: int) -> Path:
        chunk = paths[start : start + SHARD]
        key = hashlib.sha256(models + b"\0".join(map(os.fsencode, chunk)))
        stem = cache / key.hexdigest()[:16]
        if not stem.with_suffix(".npz").exists():
            _write_shard(chunk, stem, labeller, loaded)
        return stem

    with ThreadPoolExecutor(threads) as pool:
        stems = list(pool.map(shard, range(0, len(paths), SHARD)))
    labels = [dict(np.load(stem.with_suffix(".npz"))) for stem in stems]
    face_sizes = np.concatenate([label["sizes"] for label in labels])
    found = np.flatnonzero(face_sizes)
    return Crops(
        [np.load(stem.with_suffix(".npy"), mmap_mode="r") for stem in stems],
        found,
        face_sizes[found],
        np.concatenate([label["signatures"] for label in labels])[found].astype(np.float32),
    )
