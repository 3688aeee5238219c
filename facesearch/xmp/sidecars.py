"""Writes names into sidecar files, keeping all else that they hold."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from xml.dom.minidom import Document, Element

from facesearch.vision.boxes import corners_of
from facesearch.xmp import tree
from facesearch.xmp.regions import OUR_MARK, Frame, match, mwg_regions
from indexer.records import Box

_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
    f'<rdf:RDF xmlns:rdf="{tree.NAMESPACES["rdf"]}"/></x:xmpmeta><?xpacket end="w"?>'
).encode()


def read_sidecar(path: Path) -> Document:
    with path.open("rb") as file:
        document = tree.parse(file.read(tree.LARGEST + 1))
    if not tree.find(document, "rdf:RDF"):
        raise ValueError("it holds no XMP")
    return document


def write_names(path: Path, frame: Frame, names: Mapping[Box, str]) -> dict[Box, str]:
    """Make our regions in a sidecar these. Returns the names that other programs gave to the
    same faces, which are left as they are."""
    exists = os.path.lexists(path)
    document = read_sidecar(path) if exists else tree.parse(_EMPTY)
    before, regions, boxes = document.toxml(), mwg_regions(document), list(names)
    theirs = match([region for region in regions if not region.ours], frame, corners_of(boxes))
    for region in regions:
        if region.ours and region.element.parentNode:
            region.element.parentNode.removeChild(region.element)
    for box in (box for number, box in enumerate(boxes) if number not in theirs):
        _add_region(_region_list(document, frame), names[box], frame, box)
    if document.toxml() != before:
        _replace(path.resolve(), document.toxml("utf-8"))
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


def _add_region(bag: Element, name: str, frame: Frame, box: Box) -> None:
    fields = {"mwg-rs:Name": name, "mwg-rs:Type": "Face", "mwg-rs:Description": OUR_MARK}
    area = {f"stArea:{k}": f"{v:.6f}" for k, v in zip("xywh", frame.area(box), strict=True)}
    struct = _add(_add(bag, "rdf:li"), "rdf:Description", fields)
    _add(struct, "mwg-rs:Area", area | {"stArea:unit": "normalized"})


def _replace(path: Path, content: bytes) -> None:
    """A full disk or a kill leaves the old file whole."""
    partial = path.with_name(f".facesearch-{os.getpid()}.partial")
    try:
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
