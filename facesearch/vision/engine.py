"""The work on pixels, done on a CPU. `card` does the same on a card.

What to do with which picture is decided once, in `detect`, `second_look` and `finder`.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np

from facesearch.arrays import Floats, Ints, Pixels
from facesearch.errors import PhotoError
from facesearch.model.folder import read_card
from facesearch.vision.align import CROP, similarity, view, warp
from facesearch.vision.cells import STRIDES, logit, read_cells
from facesearch.vision.decode import Picture, Source, Zoom, read_photo
from facesearch.vision.plain_jpeg import WHOLE, Part
from facesearch.vision.pool import Answer, Item
from facesearch.vision.resize import resize
from facesearch.vision.runtime import Network, onnx_network

Image: TypeAlias = Any
"""uint8 of shape (height, width, 3), where its engine works on it: an array or a card's tensor."""

_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_FACES_AT_ONCE = 16
_MOST_PHOTOS = 16


class Engine:
    """Each network of the model folder is loaded when it is first needed."""

    _pixels_at_once = 1 << 19  # Small pictures go faster together, while they fit a core's cache.

    def __init__(self, folder: Path, threads: int = 1) -> None:
        self.folder = folder
        self._threads = threads

    @cached_property
    def _detector(self) -> Network:
        return onnx_network(self.folder / "detector.onnx", self._threads)

    @cached_property
    def _extractor(self) -> Network:
        return onnx_network(self.folder / "extractor.onnx", self._threads)

    @cached_property
    def _manifest(self) -> dict[str, Any]:
        return read_card(self.folder)

    def load(self) -> tuple[object, object]:
        """Load both networks now, so that a fault of the model is not blamed on a photo."""
        return self._detector, self._extractor

    def in_batches(
        self, work: Callable[[Sequence[Item]], list[Answer]], photos: Sequence[Item]
    ) -> Iterator[Answer]:
        """`work` answers for as many of the first photos as `read` took."""
        done = 0
        while done < len(photos):
            answers = work(photos[done : done + _MOST_PHOTOS])
            done += len(answers)
            yield from answers

    def read(
        self, sources: Sequence[Source], zoom: Zoom, part: Part = WHOLE
    ) -> list[Picture | PhotoError]:
        """As many of the first sources as are worth holding at once: one or more."""
        pictures: list[Picture | PhotoError] = []
        room = self._pixels_at_once
        for source in sources:
            try:
                pictures.append(picture := read_photo(source, zoom, part))
                if (room := room - math.prod(picture.pixels.shape[:2])) <= 0:
                    break
            except PhotoError as error:  # anew, since its traceback holds the decoder's memory
                pictures.append(PhotoError(error.reason, passing=error.passing))
        return pictures

    def resize(self, image: Image, width: int, height: int) -> Image:
        return resize(image, width, height)

    def turn(self, image: Image, turns: int) -> Image:
        """Quarter turns to the left."""
        return cv2.rotate(image, _TURNS[turns])

    def thumbnails(self, images: Sequence[Image], side: int) -> Pixels:
        return self.fetch([self.resize(image, side, side) for image in images])

    def candidates(self, images: Sequence[Image], floor: float) -> list[Floats]:
        """For each image, the (n, 15) rows of the detector's cells that score above `floor`."""
        by_shape = defaultdict(list)
        for number, image in enumerate(images):
            by_shape[tuple(map(self._padded, image.shape[:2]))].append(number)
        queued = []
        for shape, waiting in by_shape.items():
            most = max(self._pixels_at_once // math.prod(shape), 1)
            for start in range(0, len(waiting), most):
                numbers = waiting[start : start + most]
                batch = self._black(len(numbers), *shape)
                for slot, image in zip(batch, (images[n] for n in numbers), strict=True):
                    slot[: image.shape[0], : image.shape[1]] = image
                queued.append((shape, numbers, self._detector(batch)))
        found: dict[int, Floats] = {}
        for shape, numbers, outputs in queued:
            slots, cells, rows = self._above(outputs, logit(floor))
            rows, ends = (
                read_cells(rows, cells, *shape),
                slots.searchsorted(range(len(numbers) + 1)),
            )
            found |= {n: rows[a:b] for n, (a, b) in zip(numbers, pairwise(ends), strict=True)}
        return [found[number] for number in range(len(images))]

    def _padded(self, side: int) -> int:
        return side + -side % STRIDES[-1]

    def _black(self, count: int, height: int, width: int) -> Image:
        return np.zeros((count, height, width, 3), np.uint8)

    def _above(self, outputs: Any, least: float) -> tuple[Ints, Ints, Floats]:
        """The picture, cell and outputs of each cell whose logit is over `least`, in order."""
        slots, cells = np.divmod(np.flatnonzero(outputs[..., 0] > least), outputs.shape[1])
        return slots, cells, outputs[slots, cells]

    def warp(self, image: Image, matrices: Sequence[Floats], side: int) -> list[Image]:
        """A square cut from the image under each similarity transform."""
        return [warp(image, matrix, side) for matrix in matrices]

    def fetch(self, images: Sequence[Image]) -> Pixels:
        """Images of one size, as one array in main memory."""
        return np.array(images, np.uint8)

    def align(self, images: Sequence[Image], landmarks: Sequence[Floats]) -> list[Pixels]:
        """For each image, the (n, CROP, CROP, 3) crops of its faces' (n, 5, 2) landmarks."""
        crops = [
            crop
            for image, faces in zip(images, landmarks, strict=True)
            for crop in self.warp(image, [*map(similarity, faces)], CROP)
        ]
        ends = np.cumsum([*map(len, landmarks)], dtype=int)
        return np.split(self.fetch(crops).reshape(-1, CROP, CROP, 3), ends)[:-1]

    def features(self, crops: Pixels) -> Floats:
        """Of (n, CROP, CROP, 3) crops, n > 0: each face's features, with its mirror's added
        if the model asks for that."""
        parts, side = [], self._manifest["input_side"]
        for start in range(0, len(crops), _FACES_AT_ONCE):
            rows = view(crops[start : start + _FACES_AT_ONCE], side).reshape(-1, side, 3)
            sides = [rows, cv2.flip(rows, 1)] if self._manifest["add_mirror"] else [rows]
            outputs = self._extractor(np.concatenate(sides).reshape(-1, side, side, 3))
            parts.append(outputs.reshape(len(sides), -1, outputs.shape[1]).sum(0))
        return np.concatenate(parts)


def load_engine(folder: Path, device: str, threads: int) -> Engine:
    if device == "cpu":
        return Engine(folder, threads)
    from facesearch.vision.card import CardEngine

    return CardEngine(folder, device)
