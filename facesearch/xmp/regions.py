"""Named face regions: the Metadata Working Group's, and Microsoft's."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from xml.dom.minidom import Document, Element

import numpy as np

from facesearch.arrays import Floats
from facesearch.vision.boxes import intersections, overlaps, sizes
from facesearch.xmp import tree
from indexer.records import Box

# For each EXIF orientation, the matrix that takes stored offsets from the centre to upright ones.
_TO_UPRIGHT = {
    1: (1, 0, 0, 1),
    2: (-1, 0, 0, 1),
    3: (-1, 0, 0, -1),
    4: (1, 0, 0, -1),
    5: (0, 1, 1, 0),
    6: (0, -1, 1, 0),
    7: (0, -1, -1, 0),
    8: (0, 1, -1, 0),
}


@dataclass(frozen=True)
class Frame:
    """A photo's upright size. An area is a centre and a size, in fractions of the stored sides."""

    width: int
    height: int
    orientation: int = 1

    def corners(self, area: Floats) -> Floats:
        turn = np.reshape(_TO_UPRIGHT[self.orientation], (2, 2))
        centre, half = turn @ (area[:2] - 0.5) + 0.5, np.abs(turn @ area[2:]) / 2
        return np.concatenate([centre - half, centre + half]) * ((self.width, self.height) * 2)

    def area(self, box: Box) -> Floats:
        back = np.reshape(_TO_UPRIGHT[self.orientation], (2, 2)).T
        corner, size = np.reshape(box, (2, 2)) / (self.width, self.height)
        return np.concatenate([back @ (corner + size / 2 - 0.5) + 0.5, np.abs(back @ size)])

    def stored_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.orientation > 4 else (self.width, self.height)


@dataclass(frozen=True)
class Region:
    name: str
    area: Floats
    description: str
    element: Element


def mwg_regions(document: Document) -> list[Region]:
    regions = []
    for item in tree.items(document, "mwg-rs:RegionList"):
        name, description = tree.value(item, "mwg-rs:Name"), tree.value(item, "mwg-rs:Description")
        if name and tree.value(item, "mwg-rs:Type") in ("Face", ""):
            with suppress(ValueError):
                (place,) = tree.fields(item, "mwg-rs:Area")
                area = np.array([float(tree.value(place, f"stArea:{key}")) for key in "xywh"])
                regions.append(Region(name, area, description, item))
    return regions


def microsoft_regions(document: Document) -> list[Region]:
    regions = []
    for item in tree.items(document, "MPRI:Regions"):
        if name := tree.value(item, "MPReg:PersonDisplayName"):
            with suppress(ValueError):
                x, y, w, h = map(float, tree.value(item, "MPReg:Rectangle").split(","))
                regions.append(Region(name, np.array([x + w / 2, y + h / 2, w, h]), "", item))
    return regions


def match(regions: Sequence[Region], frame: Frame, boxes: Floats) -> dict[int, Region]:
    """The region of each face that has one. Programs draw faces tighter or looser than we do."""
    regions = [region for region in regions if (np.abs(region.area) < 10).all()]
    if not regions or not len(boxes):
        return {}
    drawn = np.array([frame.corners(region.area) for region in regions])
    smaller = np.minimum(sizes(drawn)[:, None], sizes(boxes)) ** 2
    fit = overlaps(drawn, boxes) * (intersections(drawn, boxes) > 0.5 * smaller)
    best = enumerate(fit.argmax(0).tolist())
    return {n: regions[r] for n, r in best if fit[r, n] > 0.15 and fit[r].argmax() == n}


def place_regions(
    standard: Sequence[Region], microsoft: Sequence[Region], frame: Frame, boxes: Floats
) -> dict[int, Region]:
    """The region of each face that has one. Where both kinds name a face, the standard's counts."""
    upright = Frame(frame.width, frame.height)
    # The standard places regions on the stored pixels, but some programs use the upright ones.
    either = [match(standard, way, boxes) for way in (frame, upright)]
    return match(microsoft, upright, boxes) | max(either, key=len)


def read_names(document: Document, frame: Frame, boxes: Floats) -> dict[int, str]:
    """Names by position in `boxes`, which are (n, 4) corners."""
    placed = place_regions(mwg_regions(document), microsoft_regions(document), frame, boxes)
    return {number: region.name for number, region in placed.items()}


def has_regions(packet: bytes) -> bool:
    return b"Regions" in packet


def named_faces(packet: bytes, frame: Frame, boxes: Floats) -> dict[int, str]:
    """The names in a photo's own XMP. Damaged metadata must not cost good pixels."""
    if len(boxes) and has_regions(packet):
        with suppress(ValueError):
            return read_names(tree.parse(packet.rstrip(b"\0")), frame, boxes)
    return {}
