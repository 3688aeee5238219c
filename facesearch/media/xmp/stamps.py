"""How facesearch knows its own regions again.

Each one's description holds the gallery's id, a checksum of its name and area, and which lists
its name was added to. Once another program changes the name or the area, the region is
that program's.
"""

import re
from typing import NamedTuple

import blake3

from facesearch.arrays import Floats
from facesearch.media.xmp.regions import Region

DECIMALS = 6  # of an area
KEYWORD_LISTS = {"k": "dc:subject", "p": "Iptc4xmpExt:PersonInImage"}
_STAMP = re.compile(
    r"(?P<verb>Named|Suggested) in facesearch"
    r"( \((?P<gallery>\w+)-(?P<checksum>\w+)-(?P<lists>\w*)\))?"
)


class Stamp(NamedTuple):
    gallery: str | None  # None in a region of release 0.1.0, which has no checksum either
    confirmed: bool
    lists: str = ""  # keys of KEYWORD_LISTS

    def describe(self, name: str, area: Floats) -> str:
        verb = "Named" if self.confirmed else "Suggested"
        return f"{verb} in facesearch ({self.gallery}-{checksum(name, area)}-{self.lists})"


def checksum(name: str, area: Floats) -> str:
    numbers = " ".join(f"{value:.{DECIMALS}f}" for value in area)
    return blake3.blake3(f"{name} {numbers}".encode()).hexdigest(4)


def read_stamp(region: Region) -> Stamp | None:
    """None if another program wrote the region, or has changed it."""
    stamp = _STAMP.fullmatch(region.description)
    if not stamp or stamp["checksum"] not in (None, checksum(region.name, region.area)):
        return None
    return Stamp(stamp["gallery"], stamp["verb"] == "Named", stamp["lists"] or "")
