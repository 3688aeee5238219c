"""One photo's file, decoded as far as a comparison needs."""

from dataclasses import dataclass
from functools import cached_property

from facesearch.arrays import Floats, Pixels
from facesearch.duplicates.facts import Facts, read_facts
from facesearch.media.decode import read_photo
from facesearch.media.picture import Picture

COARSE = 512
"""The long side at which two photos are first compared."""


@dataclass
class Version:
    data: bytes
    content: Floats  # the window inside any frame
    faces: list[Floats]  # the window of each

    @cached_property
    def coarse(self) -> Picture:
        # JPEG's reduced decoding rounds the size up, which shifts the far edge by up to a pixel.
        return read_photo(self.data, lambda width, height: 2 * COARSE / max(width, height))

    @cached_property
    def facts(self) -> Facts:
        return read_facts(self.data, self.coarse.format)

    @property
    def size(self) -> tuple[int, int]:
        return self.coarse.width, self.coarse.height

    @property
    def area(self) -> int:
        return self.coarse.width * self.coarse.height

    def fine(self) -> Pixels:
        return read_photo(self.data).pixels if self.coarse.reduced else self.coarse.pixels
