"""How the time of `dedupe` grows on awkward collections."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.timing import seconds, show
from facesearch import Gallery


def growth(scene: Path) -> None:
    """Time a time-lapse of SCENE, copies with dots in their names, and `--empty-holding`."""
    small = Image.open(scene).convert("RGB").resize((480, 300))
    times = {
        "Ten times the frames of a time-lapse": [
            _timed(partial(_time_lapse, small, count), _find) for count in (30, 300)
        ],
        "3,000 copies named with dots, against hyphens": [
            _timed(partial(_copies, small, sign), _find) for sign in "-."
        ],
        "Emptying ten times the files": [
            _timed(partial(_pairs, count), _empty) for count in (1000, 10_000)
        ],
    }
    for name, (first, second) in times.items():
        show(name, first=first, second=second, ratio=second / first)


def _timed(make: Callable[[Path], None], time: Callable[[Gallery], float]) -> float:
    with tempfile.TemporaryDirectory() as scratch, Gallery(Path(scratch, "db")) as gallery:
        (folder := Path(scratch, "photos")).mkdir()
        make(folder)
        gallery.index(folder)
        return time(gallery)


def _find(gallery: Gallery) -> float:
    return seconds(gallery.duplicates.find)


def _empty(gallery: Gallery) -> float:
    gallery.duplicates.apply(gallery.duplicates.find())
    return seconds(gallery.duplicates.empty)


def _time_lapse(scene: Image.Image, frames: int, folder: Path) -> None:
    """A shadow moves a pixel in each frame."""
    (y, x), rng = np.indices(scene.size[::-1]), np.random.default_rng(0)
    for number in range(frames):
        light = 1 - 0.5 * np.exp(-((x - 40 - number) ** 2 + (y - 150) ** 2) / 1250)
        pixels = np.asarray(scene) * light[..., None] + rng.normal(0, 1, (*x.shape, 3))
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.jpg")


def _copies(scene: Image.Image, sign: str, folder: Path) -> None:
    scene.reduce(8).save(first := folder / "first.jpg")
    for number in range(3000):
        shutil.copyfile(first, folder / f"2023{sign}05{sign}{number:05}.jpg")


def _pairs(count: int, folder: Path) -> None:
    rng = np.random.default_rng(0)
    for number in range(count):
        Image.fromarray(rng.integers(256, size=(24, 32, 3), dtype=np.uint8)).save(
            file := folder / f"{number}.jpg"
        )
        shutil.copyfile(file, folder / f"{number} copy.jpg")
