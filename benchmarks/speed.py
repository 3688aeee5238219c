"""Indexing speed beside the peers."""

import importlib.util
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from benchmarks import parts
from benchmarks.synthetic import repeated
from benchmarks.timing import FACESEARCH, measure, show
from facesearch import Gallery
from facesearch.datasets import list_photos
from facesearch.evaluation.report import Report
from facesearch.model.folder import DEFAULT_MODEL
from facesearch.vision.runtime import cores


def speed(
    lfw: Path,
    wider: Path,
    models: Path,
    camera: int = 1000,
    phone: Path | None = None,
    heic: int = 300,
    accuracy: bool = True,
) -> None:
    """Index portraits, web photos, so many 12-megapixel JPEGs, and so many of a PHONE's HEICs.

    MODELS holds the baseline's yunet_n_dynamic.onnx and edgeface_xs.onnx. face_recognition is
    timed too if it is installed.
    """
    baseline = Path(__file__).with_name("baseline.py")
    networks = models / "yunet_n_dynamic.onnx", models / "edgeface_xs.onnx"
    with tempfile.TemporaryDirectory() as scratch:
        sets = {"Portraits": lfw, "Web photos": wider}
        if camera:
            sets["Camera JPEG"] = enlarged(list_photos(wider), camera, Path(scratch, "camera"))
        if phone:
            sets["Phone HEIC"] = repeated(
                sorted(phone.glob("*.heic")), heic, Path(scratch, "phone")
            )
        for name, folder in sets.items():
            db, photos = Path(scratch, f"{name} gallery"), list_photos(folder)
            for photo in photos:
                photo.read_bytes()  # so that no side waits for the disk
            time, memory = measure(*FACESEARCH, "index", folder, "--db", db, "--device", "cpu")
            rates = {"facesearch": len(photos) / time}
            time, _ = measure(sys.executable, baseline, folder, *networks, cores())
            rates["baseline"] = len(photos) / time
            if photos[0].suffix == ".heic":
                rates["libheif alone"] = parts.rate(parts.libheif, photos)
            elif importlib.util.find_spec("face_recognition"):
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


def enlarged(photos: Sequence[Path], count: int, folder: Path) -> Path:
    noise = np.random.default_rng(0).normal(0, 3, 37_000_000).astype(np.int8)
    sources = photos[:: max(len(photos) // count, 1)][:count]
    folder.mkdir()

    def write(number: int) -> None:
        pixels = cv2.imread(str(sources[number]))
        assert pixels is not None
        zoom = (12e6 / (pixels.size / 3)) ** 0.5
        pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        pixels = cv2.add(pixels, noise[: pixels.size].reshape(pixels.shape), dtype=cv2.CV_8U)
        cv2.imwrite(str(folder / f"{number}.jpg"), pixels, (cv2.IMWRITE_JPEG_QUALITY, 92))

    with ThreadPoolExecutor(cores()) as pool:
        list(pool.map(write, range(len(sources))))
    return folder
