"""Photos a second, on every core, of face_recognition and of the limits that indexing nears."""

import time
from collections.abc import Callable, Sequence
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
import pillow_heif

from facesearch.arrays import Floats, Pixels
from facesearch.media.decode import read_photo
from facesearch.model.folder import DEFAULT_MODEL, Model
from facesearch.vision.analyser import Analyser
from facesearch.vision.cpu import CpuEngine
from facesearch.vision.finder import least_zoom
from facesearch.vision.runtime import Network, cores


def rate(part: Callable[[Path], float], photos: Sequence[Path], budget: float = 6) -> float:
    """`part` gives its own seconds for a photo. Evenly spaced ones are tried for about `budget`."""
    with get_context("spawn").Pool(cores(), cv2.setNumThreads, (1,)) as pool:
        started = time.perf_counter()
        each = min(pool.map(part, photos[: 2 * cores()], 1))
        each = max(each, (time.perf_counter() - started) / 200)
        count = max(int(budget * cores() / each), 2 * cores())
        times = pool.map(part, photos[:: max(len(photos) // count, 1)])
    return cores() * len(times) / sum(times)


def decoding(photo: Path) -> float:
    started = time.perf_counter()
    read_photo(photo, least_zoom)
    return time.perf_counter() - started


def libheif(photo: Path) -> float:
    pillow_heif.options.DECODE_THREADS = 1
    started = time.perf_counter()
    np.asarray(pillow_heif.open_heif(photo))
    return time.perf_counter() - started


@cache
def _timed_analyser() -> tuple[Analyser, list[float]]:
    engine, times = CpuEngine(DEFAULT_MODEL), []

    def timed(network: Network) -> Network:
        def run(pixels: Pixels) -> Floats:
            started = time.perf_counter()
            outputs = network(pixels)
            times.append(time.perf_counter() - started)
            return outputs

        return run

    engine._detector, engine._extractor = timed(engine._detector), timed(engine._extractor)
    return Analyser.on(engine, Model.load(DEFAULT_MODEL)), times


def networks(photo: Path) -> float:
    analyser, times = _timed_analyser()
    times.clear()
    analyser.photos([photo])
    return sum(times)


def face_recognition(photo: Path) -> float:
    import face_recognition as peer

    started = time.perf_counter()
    peer.face_encodings(peer.load_image_file(photo))
    return time.perf_counter() - started
