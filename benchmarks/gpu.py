"""Speed on a GPU, beside the same machine's cores."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.speed import enlarged
from benchmarks.synthetic import repeated
from benchmarks.timing import FACESEARCH, measure, seconds, show
from facesearch import Gallery
from facesearch.datasets import list_photos
from facesearch.model.crop import CROP

_DISTINCT_CAMERA_PHOTOS = 48
_SHARE_FOR_CPU = 5  # The CPU gets one photo in so many.


def gpu(wider: Path, faces: int = 32_768, web: int = 20_000, camera: int = 2_000) -> None:
    """Time so many aligned faces, and a whole `index` of web photos and of 12-megapixel ones."""
    with tempfile.TemporaryDirectory() as scratch:
        embedder = Gallery(Path(scratch, "db"), device="cuda")._recogniser.analyser.embedder
        crops = np.random.default_rng(0).integers(0, 256, (faces, CROP, CROP, 3), np.uint8)
        show("Aligned faces", a_second=faces / seconds(lambda: embedder.signatures(crops), 3))
        photos = list_photos(wider)
        large = list_photos(enlarged(photos, _DISTINCT_CAMERA_PHOTOS, Path(scratch, "large")))
        for name, sources, count in (("Web photos", photos, web), ("Camera JPEG", large, camera)):
            show(
                f"{name} a second",
                cuda=_rate(sources, count, "cuda"),
                cpu=_rate(sources, count // _SHARE_FOR_CPU, "cpu"),
            )


def _rate(sources: list[Path], count: int, device: str) -> float:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as db:
        repeated(sources, count, Path(folder))
        return count / measure(*FACESEARCH, "index", folder, "--db", db, "--device", device)[0]
