"""The work on pixels that `cpu` and `cuda` each do in their own way.

What to do with which picture is decided once, outside them.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from facesearch.arrays import Floats, Ints, Pixels
from facesearch.errors import PhotoError
from facesearch.media.decode import Source
from facesearch.media.picture import Picture, Zoom
from facesearch.media.plain_jpeg import WHOLE, Part

type Image = Any
"""uint8 of shape (height, width, 3), where its engine works on it: an array or a GPU's tensor."""


class Engine(Protocol):
    """A fault of the model or the device raises ModelError, and is never blamed on a photo."""

    pixels_at_once: int  # in one batch of the detector

    def in_batches[Item, Answer](
        self, work: Callable[[Sequence[Item]], list[Answer]], photos: Sequence[Item]
    ) -> Iterator[Answer]:
        """`work` answers for as many of the first photos as `read` took."""
        ...

    def read(
        self, sources: Sequence[Source], zoom: Zoom, part: Part = WHOLE
    ) -> list[Picture | PhotoError]:
        """As many of the first sources as are worth holding at once: one or more."""
        ...

    def resize(self, image: Image, width: int, height: int) -> Image: ...

    def turn(self, image: Image, turns: int) -> Image:
        """Quarter turns to the left."""
        ...

    def warp(self, image: Image, matrices: Sequence[Floats], side: int) -> list[Image]:
        """A square cut from the image under each similarity transform."""
        ...

    def fetch(self, images: Sequence[Image]) -> Pixels:
        """Images of one size, as one array in main memory."""
        ...

    def padded(self, side: int) -> int:
        """The side that the detector is given for a picture's."""
        ...

    def detect(self, images: Sequence[Image], height: int, width: int) -> Any:
        """The detector's outputs for images padded to one size. They may not be ready yet."""
        ...

    def above(self, outputs: Any, least: float) -> tuple[Ints, Ints, Floats]:
        """The picture, cell and outputs of each cell whose logit is over `least`, in order."""
        ...

    def features(self, crops: Pixels) -> Floats:
        """Of (n, CROP, CROP, 3) crops, n > 0, with each one's mirror added if the model asks."""
        ...
