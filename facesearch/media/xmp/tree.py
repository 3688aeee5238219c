"""XMP's properties, which RDF lets a writer spell as attributes or as nested elements."""

import re
from collections.abc import Iterator, Mapping
from xml.dom.minidom import Document, Element
from xml.parsers.expat import ExpatError

import defusedxml.minidom

LARGEST = 16 << 20
NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
}
_END = re.compile(rb"<\?xpacket end[^>]*>|</\w+:(xmpmeta|RDF)>(?=\s*\0)")


def parse(packet: bytes) -> Document:
    """Raises ValueError with the cause. Entities are refused, so nothing outside is read."""
    if len(packet) > LARGEST:
        raise ValueError(f"over the limit of {LARGEST >> 20} MB")
    try:
        return defusedxml.minidom.parseString(packet)
    except (ExpatError, LookupError) as error:
        raise ValueError(str(error)) from error


def trimmed(packet: bytes) -> bytes:
    """Without what follows its end marker: padding, or the tail of a longer packet before it."""
    end = _END.search(packet)
    return packet[: end.end()] if end else packet


def expand(name: str) -> tuple[str, str]:
    prefix, local = name.split(":")
    return NAMESPACES[prefix], local


def find(node: Document | Element, name: str) -> list[Element]:
    """At any depth."""
    try:
        return list(node.getElementsByTagNameNS(*expand(name)))
    except RecursionError:
        return []


def walk(document: Document) -> Iterator[Element]:
    """Every element, in the order of their start tags."""
    waiting = [document.documentElement] if document.documentElement else []
    while waiting:
        yield (element := waiting.pop())
        waiting += reversed(list(children(element)))


def children(node: Element, name: str | None = None) -> Iterator[Element]:
    for child in node.childNodes:
        if isinstance(child, Element) and (
            not name or (child.namespaceURI, child.localName) == expand(name)
        ):
            yield child


def items(node: Document, name: str) -> list[Element]:
    """The entries of a list property."""
    bags = (bag for holder in find(node, name) for bag in children(holder))
    return [item for bag in bags for item in children(bag, "rdf:li")]


def fields(struct: Element, name: str) -> list[Element]:
    holders = struct, *children(struct, "rdf:Description")
    return [field for holder in holders for field in children(holder, name)]


def value(struct: Element, name: str) -> str:
    """A struct's own simple field, or an empty string."""
    for holder in (struct, *children(struct, "rdf:Description")):
        if holder.hasAttributeNS(*expand(name)):
            return holder.getAttributeNS(*expand(name))
    return "".join(text(field) for field in fields(struct, name)[:1])


def text(element: Element) -> str:
    return "".join(node.nodeValue or "" for node in element.childNodes).strip()


def remove(element: Element) -> None:
    assert element.parentNode
    element.parentNode.removeChild(element)


def add(parent: Element, name: str, attributes: Mapping[str, object] | None = None) -> Element:
    assert parent.ownerDocument
    element = parent.ownerDocument.createElementNS(expand(name)[0], name)
    attributes = attributes or {}
    # The file may bind these prefixes to something else, or to nothing.
    for prefix in sorted({key.split(":")[0] for key in (name, *attributes)}):
        if _bound(parent, prefix) != NAMESPACES[prefix]:
            element.setAttribute(f"xmlns:{prefix}", NAMESPACES[prefix])
    for key, content in attributes.items():
        element.setAttributeNS(expand(key)[0], key, str(content))
    parent.appendChild(element)
    return element


def _bound(node: object, prefix: str) -> str | None:
    while isinstance(node, Element):
        if node.hasAttribute(f"xmlns:{prefix}"):
            return node.getAttribute(f"xmlns:{prefix}")
        node = node.parentNode
    return None
