"""Reads sidecar files, and writes names into them, keeping every other byte that they hold."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple
from xml.dom.minidom import Document, Element

from facesearch.boxes import corners_of
from facesearch.indexer.records import Box
from facesearch.media.xmp import tree
from facesearch.media.xmp.regions import Frame, Region, mwg_regions, place
from facesearch.media.xmp.splice import Draft
from facesearch.media.xmp.stamps import DECIMALS, KEYWORD_LISTS, Stamp, checksum, read_stamp
from facesearch.writing import SHARED, replacing

ENDINGS = ".xmp", ".XMP"
_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
    f'<rdf:RDF xmlns:rdf="{tree.NAMESPACES["rdf"]}"/></x:xmpmeta><?xpacket end="w"?>'
).encode()


class Name(NamedTuple):
    text: str
    confirmed: bool


def sidecars_of(photo: bytes) -> list[bytes]:
    """Every path that a photo's sidecar may have: `a.jpg.xmp` first, and then `a.xmp`."""
    stems = photo, os.path.splitext(photo)[0]
    return [stem + ending.encode() for stem in stems for ending in ENDINGS]


def read_packet(path: Path) -> bytes:
    if not path.is_file():
        raise ValueError("it is not a file")
    with path.open("rb") as file:
        return file.read(tree.LARGEST + 1)


def _checked(document: Document) -> Document:
    if not tree.find(document, "rdf:RDF"):
        raise ValueError("it holds no XMP")
    return document


def read_sidecar(path: Path, lenient: bool = False) -> Document:
    """If `lenient`, stray text after the packet is passed over."""
    packet = read_packet(path)
    return _checked(tree.parse(tree.trimmed(packet) if lenient else packet))


def without_our_regions(document: Document) -> Document:
    """The document, changed to hold only what other programs wrote."""
    for region in mwg_regions(document):
        if (stamp := read_stamp(region)) and stamp.gallery:
            _remove_region(document, region, stamp)
    if not tree.items(document, "mwg-rs:RegionList"):
        for regions in tree.find(document, "mwg-rs:Regions"):
            tree.remove(regions)
    return document


def write_names(
    path: Path, frame: Frame, names: Mapping[Box, Name], gallery: str, hidden: Callable[[], bytes]
) -> dict[Box, str]:
    """Make this gallery's regions in a sidecar these. Returns the names that other programs or
    galleries gave to the same faces, which are left as they are.

    A new sidecar starts from the XMP that it would hide from other programs, which `hidden` gives.
    """
    exists = os.path.lexists(path)
    before = read_packet(path) if exists else tree.trimmed(hidden()) or _EMPTY
    draft, boxes = Draft(before), list(names)
    document = _checked(draft.document)
    stamps = [(region, read_stamp(region)) for region in mwg_regions(document)]
    foreign = [region for region, stamp in stamps if not stamp or stamp.gallery != gallery]
    theirs = {}
    for one in place(document, frame, corners_of(boxes), foreign):
        if one.face is not None:
            stamp, box = read_stamp(one.region), boxes[one.face]
            # One with no checksum that says just what we would write is shown to be unchanged.
            if stamp and not stamp.gallery and one.region.name == names[box].text:
                tree.remove(one.region.element)
            else:
                theirs[box] = one.region.name

    wanted = {
        (checksum(name.text, frame.area(box)), name.confirmed): box
        for box, name in names.items()
        if box not in theirs
    }
    for region, stamp in stamps:
        if stamp is None or stamp.gallery != gallery:
            continue
        if not wanted.pop((checksum(region.name, region.area), stamp.confirmed), None):
            _remove_region(document, region, stamp)
    for box in wanted.values():
        _add_region(document, frame, box, names[box], gallery)
    if (after := draft.result()) != before:
        with replacing(path, SHARED) as file:
            file.write(after)
    return theirs


def _remove_region(document: Document, region: Region, stamp: Stamp) -> None:
    tree.remove(region.element)
    for key in KEYWORD_LISTS.keys() & stamp.lists:
        for item in tree.items(document, KEYWORD_LISTS[key]):
            if tree.text(item) == region.name:
                tree.remove(item)


def _add_region(document: Document, frame: Frame, box: Box, name: Name, gallery: str) -> None:
    """Many programs read no regions, so the name also goes among the keywords and the people."""
    added = ""
    for key, field in KEYWORD_LISTS.items():
        if name.text not in map(tree.text, tree.items(document, field)):
            holder = next(iter(tree.find(document, field)), None) or tree.add(
                _subject(document), field
            )
            if not tree.text(holder):  # or it is not a list
                tree.add(_bag(holder), "rdf:li").appendChild(document.createTextNode(name.text))
                added += key
    area = frame.area(box)
    description = Stamp(gallery, name.confirmed, added).describe(name.text, area)
    fields = {"mwg-rs:Name": name.text, "mwg-rs:Type": "Face", "mwg-rs:Description": description}
    struct = tree.add(tree.add(_region_list(document, frame), "rdf:li"), "rdf:Description", fields)
    place = {f"stArea:{key}": f"{v:.{DECIMALS}f}" for key, v in zip("xywh", area, strict=True)}
    tree.add(struct, "mwg-rs:Area", place | {"stArea:unit": "normalized"})


def _subject(document: Document) -> Element:
    """A new description of the photo, to hold a property."""
    top = tree.find(document, "rdf:RDF")[0]
    about = "".join(tree.value(other, "rdf:about") for other in list(tree.children(top))[:1])
    return tree.add(top, "rdf:Description", {"rdf:about": about})


def _bag(holder: Element) -> Element:
    return next(tree.children(holder), None) or tree.add(holder, "rdf:Bag")


def _region_list(document: Document, frame: Frame) -> Element:
    found = tree.find(document, "mwg-rs:Regions")
    regions = (
        found[0]
        if found
        else tree.add(_subject(document), "mwg-rs:Regions", {"rdf:parseType": "Resource"})
    )
    struct = next(tree.children(regions, "rdf:Description"), regions)
    if not tree.fields(regions, "mwg-rs:AppliedToDimensions"):  # immich ignores a list without it
        width, height = frame.stored_size()
        size = {"stDim:w": width, "stDim:h": height, "stDim:unit": "pixel"}
        tree.add(struct, "mwg-rs:AppliedToDimensions", size)
    lists = tree.fields(regions, "mwg-rs:RegionList")
    return _bag(lists[0] if lists else tree.add(struct, "mwg-rs:RegionList"))
