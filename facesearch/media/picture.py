"""What every decoder gives, and what they share."""

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import BinaryIO

from facesearch.arrays import Pixels
from facesearch.errors import PhotoError
from facesearch.media.colour import SRGB, Colours

type Zoom = Callable[[int, int], float]
"""Given a photo's full width and height, the least fraction of them that is wanted."""

MOST_PIXELS = 400_000_000


@dataclass(frozen=True)
class Picture:
    """An upright photo. `width` and `height` are its full size; `pixels` may be smaller."""

    pixels: Pixels
    width: int
    height: int
    format: str = ""
    reduced: bool = False  # decoding again with a larger zoom gives more detail
    truncated: bool = False
    orientation: int = 1  # EXIF's, which took the stored pixels to upright
    xmp: bytes = b""
    # Of the pixels. Converting is slow, so it is left for the few that are kept or shown.
    colours: Colours = SRGB
    again: Frame | None = None  # gives it at another size, with no more decoding

    @property
    def zoom(self) -> tuple[float, float]:
        return self.pixels.shape[1] / self.width, self.pixels.shape[0] / self.height

    def without_hdr(self) -> Picture:
        """HDR is converted at once, since the detector cannot see into it."""
        if not self.colours.is_hdr:
            return self
        return replace(self, pixels=self.colours.to_srgb(self.pixels), colours=SRGB)


class Frame(ABC):
    """A video's frame or a HEIC photo's tiles, which become RGB only at the size asked for."""

    @abstractmethod
    def picture(self, zoom: Zoom) -> Picture:
        """Raises PhotoError."""


def halvings(zoom: float) -> int:
    """The largest power of two that a picture can be shrunk by, and keep this zoom."""
    return 1 << int(1 / min(zoom, 1)).bit_length() - 1


def check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise PhotoError(f"{width}×{height} is over the limit of {MOST_PIXELS // 10**6} megapixels")
    if not width * height:
        raise PhotoError("it has no pixels")


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A regular file. A fault in reading it becomes a PhotoError that may clear."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise PhotoError("a folder, not a photo" if os.path.isdir(path) else "not a file")
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise PhotoError(error.strerror or str(error), transient=True) from error
