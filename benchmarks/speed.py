"""Indexing speed beside the peers."""

import importlib.util
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pillow_heif

from benchmarks import parts
from benchmarks.timing import FACESEARCH, measure, show
from facesearch import Gallery
from facesearch.datasets import list_photos
from facesearch.evaluation.report import Report
from facesearch.model.folder import DEFAULT_MODEL
from facesearch.vision.runtime import cores

_ENLARGED = {".jpg": 100, ".heic": 8}  # the rest are these again, with other trailing bytes


def speed(
    lfw: Path, wider: Path, models: Path, camera: int = 2000, heic: int = 200, accuracy: bool = True
) -> None:
    """Index portraits, web photos, and so many 12-megapixel JPEG and HEIC files.

    MODELS holds the baseline's yunet_n_dynamic.onnx and edgeface_xs.onnx. face_recognition is
    timed too if it is installed.
    """
    baseline = Path(__file__).with_name("baseline.py")
    networks = models / "yunet_n_dynamic.onnx", models / "edgeface_xs.onnx"
    with tempfile.TemporaryDirectory() as scratch:
        sets = {"Portraits": lfw, "Web photos": wider}
        for name, suffix, count in (
            ("Camera JPEG", ".jpg", camera),
            ("Camera HEIC", ".heic", heic),
        ):
            if count:
                sets[name] = _enlarged(list_photos(wider), count, suffix, Path(scratch, name))
        for name, folder in sets.items():
            db, photos = Path(scratch, f"{name} gallery"), list_photos(folder)
            for photo in photos:
                photo.read_bytes()  # so that no side waits for the disk
            time, memory = measure(*FACESEARCH, "index", folder, "--db", db, "--device", "cpu")
            rates = {"facesearch": len(photos) / time}
            if photos[0].suffix == ".jpg":
                time, _ = measure(sys.executable, baseline, folder, *networks, cores())
                rates["baseline"] = len(photos) / time
                if importlib.util.find_spec("face_recognition"):
                    rates["face_recognition"] = parts.rate(parts.face_recognition, photos)
            rates["decoding alone"] = parts.rate(parts.decoding, photos)
            rates["networks alone"] = parts.rate(
                parts.networks, photos[:: len(photos) // 400 + 1], 1
            )
            faces = Gallery(db).status().faces
            show(f"{name} a second", **rates, photos=len(photos), faces=faces, peak_MB=memory)
    report = Report(DEFAULT_MODEL, "cpu")
    for name, figures in (*report.lfw(lfw), *report.wider(wider)) if accuracy else ():
        show(name, **figures)


def _enlarged(photos: Sequence[Path], count: int, suffix: str, folder: Path) -> Path:
    noise = np.random.default_rng(0).normal(0, 3, 37_000_000).astype(np.int8)
    sources = photos[:: max(len(photos) // _ENLARGED[suffix], 1)][: _ENLARGED[suffix]]
    folder.mkdir()

    def write(number: int) -> None:
        pixels = cv2.imread(str(sources[number]))
        assert pixels is not None
        zoom = (12e6 / (pixels.size / 3)) ** 0.5
        pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        pixels = cv2.add(pixels, noise[: pixels.size].reshape(pixels.shape), dtype=cv2.CV_8U)
        first = folder / f"{number}{suffix}"
        if suffix == ".jpg":
            cv2.imwrite(str(first), pixels, (cv2.IMWRITE_JPEG_QUALITY, 92))
        else:
            options = {"quality": 55, "enc_params": {"preset": "ultrafast"}}
            pillow_heif.encode("BGR", pixels.shape[1::-1], pixels.tobytes(), first, **options)
        content = first.read_bytes()
        for n in range(number + len(sources), count, len(sources)):
            # An empty box to HEIC, and bytes past the end to JPEG.
            (folder / f"{n}{suffix}").write_bytes(content + b"\0\0\0\x0cfree" + n.to_bytes(4))

    with ThreadPoolExecutor(cores()) as pool:
        list(pool.map(write, range(min(len(sources), count))))
    return folder
