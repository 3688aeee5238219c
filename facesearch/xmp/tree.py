"""XMP's properties, which RDF lets a writer spell as attributes or as nested elements."""

from collections.abc import Iterator
from xml.dom.minidom import Document, Element
from xml.parsers.expat import ExpatError

import defusedxml.minidom

LARGEST = 16 << 20
NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
}


def parse(packet: bytes) -> Document:
    """Raises ValueError with the cause. Entities are refused, so nothing outside is read."""
    if len(packet) > LARGEST:
        raise ValueError(f"over the limit of {LARGEST >> 20} MB")
    try:
        return defusedxml.minidom.parseString(packet)
    except (ExpatError, LookupError) as error:
        raise ValueError(str(error)) from error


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
