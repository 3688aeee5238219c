"""Aligned training crops and their teacher's signatures, cached in shards on disk."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from facesearch.arrays import Floats, Ints, Pixels
from facesearch.boxes import most_central, sizes
from facesearch.errors import PhotoError
from facesearch.media.decode import read_photo
from facesearch.model.crop import CROP
from facesearch.model.folder import DEFAULT_MODEL, read_manifest
from facesearch.training.teachers import Labeller, Teacher
from facesearch.vision.align import align
from facesearch.vision.cpu import CpuEngine
from facesearch.vision.finder import Finder, Subject
from facesearch.vision.quality import turn

log = logging.getLogger(__name__)

SHARD = 2048
_SHARD_FORMAT = b"2"  # in each shard's name, so that one with other contents is made anew


@dataclass(frozen=True)
class Crops:
    """The subjects of a list of portraits. Portraits with no face are left out."""

    shards: list[Pixels]  # memory-mapped, (SHARD, CROP, CROP, 3) each
    portraits: Ints  # (n,) positions in the list
    sizes: Floats  # (n,) face size in the source's pixels
    turns: Floats  # (n,) how far each head is turned
    signatures: Floats  # (n, d) from the teacher

    def __getitem__(self, index: int) -> Pixels:
        shard, row = divmod(int(self.portraits[index]), SHARD)
        return self.shards[shard][row]


def _by_yunet(labeller: Labeller, path: Path) -> Subject | None:
    pixels = read_photo(path).pixels
    if not len(faces := labeller.detect_portrait(pixels)):
        return None
    subject = most_central(faces.boxes, *pixels.shape[1::-1])
    landmarks = faces.landmarks[subject]
    return Subject(align(pixels, landmarks), sizes(faces.boxes)[subject], landmarks)


def subject_finder(model: Path, threads: int = 1) -> Callable[[Path], Subject | None]:
    """A function from a portrait to its subject, as a model folder sees it."""
    finder = Finder(CpuEngine(model, threads), read_manifest(model)["detection_threshold"])
    return lambda path: found.subject() if len((found := finder.find(path)).faces) else None


def _write_shard(paths: Sequence[Path], stem: Path, yunet: Path | None, teacher: Teacher) -> None:
    find = partial(_by_yunet, Labeller(yunet)) if yunet else subject_finder(DEFAULT_MODEL)
    crops = np.zeros((len(paths), CROP, CROP, 3), np.uint8)
    face_sizes, turns = np.zeros((2, len(paths)), np.float32)
    for row, path in enumerate(paths):
        try:
            if subject := find(path):
                crops[row], face_sizes[row] = subject.crop, subject.size
                turns[row] = turn(subject.landmarks)
        except PhotoError as error:
            log.warning("skipped %s: %s", path, error.reason)
    np.save(stem.with_suffix(".npy"), crops)
    unfinished = stem.with_suffix(".partial.npz")
    signatures = teacher.signatures(crops).astype(np.float16)
    np.savez(unfinished, sizes=face_sizes, turns=turns, signatures=signatures)
    unfinished.replace(stem.with_suffix(".npz"))


def _stamp(path: Path) -> tuple[str, int, int]:
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns


def prepare_crops(
    paths: Sequence[Path], labeller: Path | None, teacher: Teacher, cache: Path, threads: int
) -> Crops:
    """Align and label the portraits, or load what an earlier run left in `cache`."""
    cache.mkdir(parents=True, exist_ok=True)
    models = hashlib.sha256(Labeller(labeller).file.read_bytes() + teacher.digest).digest()

    def shard(start: int) -> Path:
        chunk = paths[start : start + SHARD]
        key = hashlib.sha256(_SHARD_FORMAT + models + repr([*map(_stamp, chunk)]).encode())
        stem = cache / key.hexdigest()[:16]
        if not stem.with_suffix(".npz").exists():
            _write_shard(chunk, stem, labeller, teacher)
            log.info("%d of %d", start + len(chunk), len(paths))
        return stem

    with ThreadPoolExecutor(threads) as pool:
        stems = list(pool.map(shard, range(0, len(paths), SHARD)))
    labels = [dict(np.load(stem.with_suffix(".npz"))) for stem in stems]
    face_sizes = np.concatenate([label["sizes"] for label in labels])
    found = np.flatnonzero(face_sizes)
    if len(found) < len(paths):
        log.info("found no face in %d photos", len(paths) - len(found))
    return Crops(
        [np.load(stem.with_suffix(".npy"), mmap_mode="r") for stem in stems],
        found,
        face_sizes[found],
        np.concatenate([label["turns"] for label in labels])[found],
        np.concatenate([label["signatures"] for label in labels])[found].astype(np.float32),
    )
