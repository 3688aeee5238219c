"""Writes names into sidecar files, keeping every other byte that they hold.

A region that facesearch wrote is signed in its description, with the gallery's id and a checksum
of its name and area. Once another program changes either, the region is that program's.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from xml.dom.minidom import Document, Element

import blake3

from facesearch.arrays import Floats
from facesearch.vision.boxes import corners_of
from facesearch.writing import SHARED, replacing
from facesearch.xmp import tree
from facesearch.xmp.regions import Frame, Region, microsoft_regions, mwg_regions, place_regions
from facesearch.xmp.splice import Draft
from indexer.records import Box

_MARK = "Named in facesearch"
_SIGNED = re.compile(rf"{_MARK} \((?P<gallery>\w+)-(?P<checksum>\w+)\)")
_DECIMALS = 6
_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
    f'<rdf:RDF xmlns:rdf="{tree.NAMESPACES["rdf"]}"/></x:xmpmeta><?xpacket end="w"?>'
).encode()


def _content(path: Path) -> bytes:
    if not path.is_file():
        raise ValueError("it is not a file")
    with path.open("rb") as file:
        return file.read(tree.LARGEST + 1)


def _checked(document: Document) -> Document:
    if not tree.find(document, "rdf:RDF"):
        raise ValueError("it holds no XMP")
    return document


def read_sidecar(path: Path) -> Document:
    return _checked(tree.parse(_content(path)))


def _checksum(name: str, area: Floats) -> str:
    numbers = " ".join(f"{value:.{_DECIMALS}f}" for value in area)
    return blake3.blake3(f"{name} {numbers}".encode()).hexdigest(4)


def _writer(region: Region) -> str | None:
    """The id of the gallery that wrote a region, if nothing has changed it since."""
    signed = _SIGNED.fullmatch(region.description)
    intact = signed and signed["checksum"] == _checksum(region.name, region.area)
    return signed["gallery"] if signed and intact else None


def _remove(element: Element) -> None:
    assert element.parentNode
    element.parentNode.removeChild(element)


def without_our_regions(document: Document) -> Document:
    """The document, changed to hold only what other programs wrote."""
    for region in filter(_writer, mwg_regions(document)):
        _remove(region.element)
    if not tree.items(document, "mwg-rs:RegionList"):
        for regions in tree.find(document, "mwg-rs:Regions"):
            _remove(regions)
    return document


def write_names(path: Path, frame: Frame, names: Mapping[Box, str], gallery: str) -> dict[Box, str]:
    """Make this gallery's regions in a sidecar these. Returns the names that other programs or
    galleries gave to the same faces, which are left as they are."""
    before = _content(path) if os.path.lexists(path) else _EMPTY
    draft, boxes = Draft(before), list(names)
    document = _checked(draft.document)
    standard = mwg_regions(document)
    foreign = [region for region in standard if _writer(region) != gallery]
    theirs = place_regions(foreign, microsoft_regions(document), frame, corners_of(boxes))
    # An unsigned region of ours that says just what we would write is shown to be unchanged.
    for number, region in list(theirs.items()):
        if region.description == _MARK and region.name == names[boxes[number]]:
            _remove(theirs.pop(number).element)

    wanted = {
        _checksum(names[box], frame.area(box)): box
        for number, box in enumerate(boxes)
        if number not in theirs
    }
    for region in standard:
        if _writer(region) == gallery and not wanted.pop(_checksum(region.name, region.area), None):
            _remove(region.element)
    for checksum, box in wanted.items():
        mark = f"{_MARK} ({gallery}-{checksum})"
        _add_region(_region_list(document, frame), names[box], frame.area(box), mark)
    if (after := draft.result()) != before:
        with replacing(path, SHARED) as file:
            file.write(after)
    return {boxes[number]: region.name for number, region in theirs.items()}


def _add(parent: Element, name: str, attributes: Mapping[str, object] | None = None) -> Element:
    assert parent.ownerDocument
    element = parent.ownerDocument.createElementNS(tree.expand(name)[0], name)
    attributes = attributes or {}
    # The file may bind these prefixes to something else, or to nothing.
    for prefix in sorted({key.split(":")[0] for key in (name, *attributes)}):
        if _bound(parent, prefix) != tree.NAMESPACES[prefix]:
            element.setAttribute(f"xmlns:{prefix}", tree.NAMESPACES[prefix])
    for key, value in attributes.items():
        element.setAttribute(key, str(value))
    parent.appendChild(element)
    return element


def _bound(node: object, prefix: str) -> str | None:
    while isinstance(node, Element):
        if node.hasAttribute(f"xmlns:{prefix}"):
            return node.getAttribute(f"xmlns:{prefix}")
        node = node.parentNode
    return None


def _region_list(document: Document, frame: Frame) -> Element:
    for holder in tree.find(document, "mwg-rs:RegionList"):
        return next(tree.children(holder), None) or _add(holder, "rdf:Bag")
    for regions in tree.find(document, "mwg-rs:Regions"):
        struct = next(tree.children(regions, "rdf:Description"), regions)
        break
    else:
        top = tree.find(document, "rdf:RDF")[0]
        about = "".join(tree.value(other, "rdf:about") for other in list(tree.children(top))[:1])
        description = _add(top, "rdf:Description", {"rdf:about": about})
        struct = _add(description, "mwg-rs:Regions", {"rdf:parseType": "Resource"})
        width, height = frame.stored_size()
        size = {"stDim:w": width, "stDim:h": height, "stDim:unit": "pixel"}
        _add(struct, "mwg-rs:AppliedToDimensions", size)
    return _add(_add(struct, "mwg-rs:RegionList"), "rdf:Bag")


def _add_region(bag: Element, name: str, area: Floats, mark: str) -> None:
    fields = {"mwg-rs:Name": name, "mwg-rs:Type": "Face", "mwg-rs:Description": mark}
    place = {f"stArea:{key}": f"{v:.{_DECIMALS}f}" for key, v in zip("xywh", area, strict=True)}
    struct = _add(_add(bag, "rdf:li"), "rdf:Description", fields)
    _add(struct, "mwg-rs:Area", place | {"stArea:unit": "normalized"})
