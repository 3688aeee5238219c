"""The work on pixels, done on a CPU with OpenCV and ONNX Runtime."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from facesearch.arrays import Floats, Ints, Pixels
from facesearch.errors import PhotoError
from facesearch.media.decode import Source, try_to_read
from facesearch.media.picture import Picture, Zoom
from facesearch.media.plain_jpeg import WHOLE, Part
from facesearch.media.resize import resize
from facesearch.model.cells import STRIDES
from facesearch.model.folder import read_manifest
from facesearch.vision.align import view, warp
from facesearch.vision.engine import Image
from facesearch.vision.runtime import Network, onnx_network

_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_FACES_AT_ONCE = 8
_MOST_PHOTOS = 16


class CpuEngine:
    """An Engine. Each network of the model folder is loaded when it is first needed."""

    pixels_at_once = 1 << 19  # Small pictures go faster together, while they fit a core's cache.

    def __init__(self, folder: Path, threads: int = 1) -> None:
        self._folder = folder
        self._threads = threads

    @cached_property
    def _detector(self) -> Network:
        return onnx_network(self._folder / "detector.onnx", self._threads)

    @cached_property
    def _extractor(self) -> Network:
        return onnx_network(self._folder / "extractor.onnx", self._threads)

    @cached_property
    def _manifest(self) -> dict[str, Any]:
        return read_manifest(self._folder)

    def in_batches[Item, Answer](
        self, work: Callable[[Sequence[Item]], list[Answer]], photos: Sequence[Item]
    ) -> Iterator[Answer]:
        done = 0
        while done < len(photos):
            answers = work(photos[done : done + _MOST_PHOTOS])
            done += len(answers)
            yield from answers

    def read(
        self, sources: Sequence[Source], zoom: Zoom, part: Part = WHOLE
    ) -> list[Picture | PhotoError]:
        pictures, room = [], self.pixels_at_once
        for source in sources:
            pictures.append(picture := try_to_read(source, zoom, part))
            room -= math.prod(picture.pixels.shape[:2]) if isinstance(picture, Picture) else 0
            if room <= 0:
                break
        return pictures

    def resize(self, image: Image, width: int, height: int) -> Image:
        return resize(image, width, height)

    def turn(self, image: Image, turns: int) -> Image:
        return cv2.rotate(image, _TURNS[turns])

    def warp(self, image: Image, matrices: Sequence[Floats], side: int) -> list[Image]:
        return [warp(image, matrix, side) for matrix in matrices]

    def fetch(self, images: Sequence[Image]) -> Pixels:
        return np.array(images, np.uint8)

    def padded(self, side: int) -> int:
        return side + -side % STRIDES[-1]

    def detect(self, images: Sequence[Image], height: int, width: int) -> Floats:
        batch = np.zeros((len(images), height, width, 3), np.uint8)
        for slot, image in zip(batch, images, strict=True):
            slot[: image.shape[0], : image.shape[1]] = image
        return self._detector(batch)

    def above(self, outputs: Floats, least: float) -> tuple[Ints, Ints, Floats]:
        slots, cells = np.divmod(np.flatnonzero(outputs[..., 0] > least), outputs.shape[1])
        return slots, cells, outputs[slots, cells]

    def features(self, crops: Pixels) -> Floats:
        parts, side = [], self._manifest["input_side"]
        for start in range(0, len(crops), _FACES_AT_ONCE):
            rows = view(crops[start : start + _FACES_AT_ONCE], side).reshape(-1, side, 3)
            sides = [rows, cv2.flip(rows, 1)] if self._manifest["add_mirror"] else [rows]
            outputs = self._extractor(np.concatenate(sides).reshape(-1, side, side, 3))
            parts.append(outputs.reshape(len(sides), -1, outputs.shape[1]).sum(0))
        return np.concatenate(parts)
