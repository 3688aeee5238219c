"""The work on pixels, done on a CPU. `card` does the same on a card.

What to do with which picture is decided once, in `detect`, `second_look` and `finder`.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.errors import PhotoError
from facesearch.model.folder import read_card
from facesearch.vision.align import CROP, VIEW, similarity, view, warp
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


class Engine:
    """Each network of the model folder is loaded when it is first needed."""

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
    def _adds_mirror(self) -> bool:
        return read_card(self.folder)["add_mirror"]

    def load(self) -> tuple[object, object]:
        """Load both networks now, so that a fault of the model is not blamed on a photo."""
        return self._detector, self._extractor

    def in_batches(
        self, work: Callable[[Sequence[Item]], list[Answer]], photos: Sequence[Item]
    ) -> Iterator[Answer]:
        """A CPU gains nothing from holding more than one decoded photo."""
        for photo in photos:
            yield from work([photo])

    def read(
        self, sources: Sequence[Source], zoom: Zoom, part: Part = WHOLE
    ) -> list[Picture | PhotoError]:
        pictures: list[Picture | PhotoError] = []
        for source in sources:
            try:
                pictures.append(read_photo(source, zoom, part))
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
        found = []
        for image in images:
            below, beside = (-side % STRIDES[-1] for side in image.shape[:2])
            padded = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_CONSTANT)
            outputs = self._detector(padded[None])[0]
            hits = np.flatnonzero(outputs[:, 0] > logit(floor))
            found.append(read_cells(outputs[hits], hits, *padded.shape[:2]))
        return found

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
        parts = []
        for start in range(0, len(crops), _FACES_AT_ONCE):
            rows = view(crops[start : start + _FACES_AT_ONCE]).reshape(-1, VIEW, 3)
            sides = [rows, cv2.flip(rows, 1)] if self._adds_mirror else [rows]
            outputs = self._extractor(np.concatenate(sides).reshape(-1, VIEW, VIEW, 3))
            parts.append(outputs.reshape(len(sides), -1, outputs.shape[1]).sum(0))
        return np.concatenate(parts)


def load_engine(folder: Path, device: str, threads: int) -> Engine:
    if device == "cpu":
        return Engine(folder, threads)
    from facesearch.vision.card import CardEngine

    return CardEngine(folder, device)
