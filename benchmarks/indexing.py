"""Indexing speed, memory, and the cost of a refresh."""

import os
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import FACESEARCH, measure, seconds, show
from facesearch import Gallery
from facesearch.datasets import list_photos
from facesearch.vision.runtime import cores


def speed(folders: list[Path], models: Path, camera: int = 0) -> None:
    """Index each folder of JPEGs beside the tuned OpenCV baseline.

    MODELS holds yunet_n_dynamic.onnx and edgeface_xs.onnx. With --camera N, also time N photos of
    the last folder enlarged to 12 megapixels.
    """
    baseline = Path(__file__).with_name("baseline.py")
    networks = models / "yunet_n_dynamic.onnx", models / "edgeface_xs.onnx"
    with tempfile.TemporaryDirectory() as scratch:
        if camera:
            folders = [*folders, _camera_photos(folders[-1], camera, Path(scratch, "camera"))]
        for number, folder in enumerate(folders):
            db, photos = Path(scratch, str(number)), list_photos(folder)
            for photo in photos:
                photo.read_bytes()  # so that neither side waits for the disk
            ours, memory = measure(*FACESEARCH, "index", folder, "--db", db, "--device", "cpu")
            theirs, _ = measure(sys.executable, baseline, folder, *networks, cores())
            rates = {"photos_a_second": len(photos) / ours, "baseline": len(photos) / theirs}
            counts = {"photos": len(photos), "faces": Gallery(db).status().faces}
            show(str(folder), **counts, **rates, ratio=theirs / ours, peak_MB=memory)


def _camera_photos(source: Path, count: int, folder: Path) -> Path:
    folder.mkdir()
    noise = np.random.default_rng(0).normal(0, 3, 37_000_000).astype(np.int8)
    photos = list_photos(source)
    for number, path in enumerate(photos[:: max(len(photos) // count, 1)][:count]):
        pixels = cv2.imread(str(path))
        assert pixels is not None
        zoom = (12e6 / (pixels.size / 3)) ** 0.5
        pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        pixels = cv2.add(pixels, noise[: pixels.size].reshape(pixels.shape), dtype=cv2.CV_8U)
        cv2.imwrite(str(folder / f"{number}.jpg"), pixels, (cv2.IMWRITE_JPEG_QUALITY, 92))
    return folder


def upkeep(portraits: Path) -> None:
    """Peak memory for 5,000 and 50,000 photos of PORTRAITS, and a refresh of 100,000 files."""
    photos = list_photos(portraits)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "photos")

        def grow(start: int, end: int) -> None:
            for n in range(start, end):
                (folder / str(n // 500)).mkdir(parents=True, exist_ok=True)
                # Past 50,000 they are copies, which cost a refresh as much and indexing less.
                content = photos[n % 50_000 % len(photos)].read_bytes() + (n % 50_000).to_bytes(4)
                (folder / str(n // 500) / f"{n}.jpg").write_bytes(content)

        for start, end in ((0, 5_000), (5_000, 50_000)):
            grow(start, end)
            time, memory = measure(
                *FACESEARCH, "index", folder, "--db", db := Path(scratch, str(end))
            )
            show(f"Index {end}", seconds=time, peak_MB=memory)
        grow(50_000, 100_000)
        with Gallery(db) as gallery:
            gallery.index()
        # A gallery that is opened anew, so that only the imports are left out.
        refresh, walk = seconds(lambda: Gallery(db).index(), 5), seconds(lambda: _walk(folder), 5)
        show("Refresh 100000", seconds=refresh, bare_walk=walk, ratio=refresh / walk)


def _walk(folder: Path) -> None:
    for parent, _, names in os.walk(folder):
        for name in names:
            os.stat(os.path.join(parent, name))
