"""Everything that an XMP packet says, in a form that does not depend on how it is spelt."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.dom import XMLNS_NAMESPACE
from xml.dom.minidom import Document, Element

from facesearch.media.xmp import tree

_SYNTAX = {tree.expand("rdf:about"), tree.expand("rdf:parseType")}
_DEFAULT_LANGUAGE = "x-default"


class Property(NamedTuple):
    namespace: str
    name: str
    value: str


def properties(document: Document) -> set[Property]:
    """An unordered list gives one for each entry. Raises ValueError if this is no XMP."""
    if not (tops := tree.find(document, "rdf:RDF")):
        raise ValueError("it holds no XMP")
    try:
        return {one for top in tops for subject in tree.children(top) for one in _fields(subject)}
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _fields(struct: Element) -> Iterator[Property]:
    for (namespace, name), value in struct.attributes.itemsNS():
        plain = namespace == XMLNS_NAMESPACE or (namespace, name) in _SYNTAX
        if not plain and value != _DEFAULT_LANGUAGE:
            yield Property(namespace or "", name, value)
    for child in tree.children(struct):
        namespace, name = child.namespaceURI or "", child.localName or ""
        if (namespace, name) == tree.expand("rdf:Description"):
            yield from _fields(child)
            continue
        unordered = [*tree.children(child, "rdf:Bag"), *tree.children(child, "rdf:Alt")]
        entries = [entry for bag in unordered for entry in tree.children(bag)]
        yield from (
            Property(namespace, name, _value(one)) for one in (entries if unordered else [child])
        )


def _value(element: Element) -> str:
    for ordered in tree.children(element, "rdf:Seq"):
        return repr([_value(entry) for entry in tree.children(ordered)])
    fields = sorted(_fields(element))
    return tree.text(element) + (repr(fields) if fields else "")
