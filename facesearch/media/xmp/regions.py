"""Named face regions: the Metadata Working Group's, and Microsoft's."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from xml.dom.minidom import Document, Element

import numpy as np

from facesearch.arrays import Floats
from facesearch.boxes import intersections, iou, sizes
from facesearch.indexer.records import Box
from facesearch.media.orientation import STEPS, matrix
from facesearch.media.xmp import tree
from facesearch.text import name_key

_NOWHERE = np.full(4, np.nan)
_FARTHEST = 10  # An area beyond this is not in fractions of the photo.
# Programs draw faces tighter or looser than the detector does.
_LEAST_IOU, _LEAST_SHARED = 0.15, 0.5
_CLEARLY_BETTER = 1.1  # times the fit of the standard's way, for another to be believed


@dataclass(frozen=True)
class Frame:
    """A photo's upright size. An area is a centre and a size, in fractions of the stored sides."""

    width: int
    height: int
    orientation: int = 1

    def corners(self, area: Floats, turn: Floats) -> Floats:
        """`turn` takes the area's offsets from the centre to upright ones."""
        centre, half = turn @ (area[:2] - 0.5) + 0.5, np.abs(turn @ area[2:]) / 2
        return np.concatenate([centre - half, centre + half]) * ((self.width, self.height) * 2)

    def area(self, box: Box) -> Floats:
        back = matrix(self.orientation).T
        corner, size = np.reshape(box, (2, 2)) / (self.width, self.height)
        return np.concatenate([back @ (corner + size / 2 - 0.5) + 0.5, np.abs(back @ size)])

    def stored_size(self) -> tuple[int, int]:
        sideways = STEPS[self.orientation].transposes
        return (self.height, self.width) if sideways else (self.width, self.height)


@dataclass(frozen=True)
class Region:
    name: str
    area: Floats  # NaN if it has none
    description: str
    element: Element


@dataclass(frozen=True)
class Placed:
    region: Region
    corners: Floats  # in the upright photo
    face: int | None  # a position among the boxes


def mwg_regions(document: Document) -> list[Region]:
    regions = []
    for item in tree.items(document, "mwg-rs:RegionList"):
        name, area = tree.value(item, "mwg-rs:Name"), _NOWHERE
        if name and tree.value(item, "mwg-rs:Type") in ("Face", ""):
            with suppress(ValueError):
                (place,) = tree.fields(item, "mwg-rs:Area")
                area = _checked([float(tree.value(place, f"stArea:{key}")) for key in "xywh"])
            regions.append(Region(name, area, tree.value(item, "mwg-rs:Description"), item))
    return regions


def _microsoft_regions(document: Document) -> list[Region]:
    regions = []
    for item in tree.items(document, "MPRI:Regions"):
        if name := tree.value(item, "MPReg:PersonDisplayName"):
            area = _NOWHERE
            with suppress(ValueError):
                x, y, w, h = map(float, tree.value(item, "MPReg:Rectangle").split(","))
                area = _checked([x + w / 2, y + h / 2, w, h])
            regions.append(Region(name, area, "", item))
    return regions


def _checked(area: list[float]) -> Floats:
    return np.array(area) if (np.abs(area) < _FARTHEST).all() else _NOWHERE


def place(
    document: Document, frame: Frame, boxes: Floats, standard: Sequence[Region] | None = None
) -> list[Placed]:
    """Every named region, with its face among (n, 4) corners. `standard` limits the MWG's.

    The standard places regions on the stored pixels. Some programs use the upright ones, or the
    picture as their own `tiff:Orientation` shows it, so the way that fits the faces best is taken.
    """
    standard = mwg_regions(document) if standard is None else standard
    own, upright = matrix(frame.orientation), np.eye(2)
    turns = own, upright, own @ matrix(_orientation(document)).T
    ways = [_fit(standard, frame, turn, boxes) for turn in turns]
    placed = max(ways, key=lambda way: way[1] * (_CLEARLY_BETTER if way is ways[0] else 1))[0]
    taken, named = {one.face for one in placed}, {name_key(one.region.name) for one in placed}
    more = [r for r in _microsoft_regions(document) if name_key(r.name) not in named]
    return placed + [
        Placed(one.region, one.corners, None if one.face in taken else one.face)
        for one in _fit(more, frame, upright, boxes)[0]
    ]


def _orientation(document: Document) -> int:
    values = (tree.value(one, "tiff:Orientation") for one in tree.find(document, "rdf:Description"))
    return next((int(value) for value in values if value in map(str, STEPS)), 1)


def _fit(
    regions: Sequence[Region], frame: Frame, turn: Floats, boxes: Floats
) -> tuple[list[Placed], float]:
    """A region and a face go together if each is the other's best. Also gives their summed IoU."""
    drawn = np.array([frame.corners(region.area, turn) for region in regions]).reshape(-1, 4)
    smaller = np.minimum(sizes(drawn)[:, None], sizes(boxes)) ** 2
    fit = np.nan_to_num(iou(drawn, boxes)) * (intersections(drawn, boxes) > _LEAST_SHARED * smaller)
    faces = {
        number: face
        for number, row in enumerate(fit)
        if row.max(initial=0) > _LEAST_IOU and fit[:, face := int(row.argmax())].argmax() == number
    }
    placed = [Placed(region, drawn[n], faces.get(n)) for n, region in enumerate(regions)]
    return placed, sum(fit[pair] for pair in faces.items())


def has_regions(packet: bytes) -> bool:
    return b"Regions" in packet


def embedded_document(packet: bytes) -> Document | None:
    """A photo's own XMP. Damaged metadata must not cost good pixels."""
    with suppress(ValueError):
        return tree.parse(tree.trimmed(packet)) if packet else None
    return None
