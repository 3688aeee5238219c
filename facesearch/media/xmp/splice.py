"""Saves an edited XML document by changing only the bytes of what was added or removed.

Writing a whole tree out again would change its quotes, escapes, line breaks and encoding.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.dom.minidom import Document

from facesearch.media.xmp import tree

_MARKUP = re.compile(
    r"""<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<(?:[^<>"']+|"[^"]*"|'[^']*')*+>""", re.DOTALL
)
# By a file's first two bytes. In the other encodings that XML allows, markup is ASCII, and
# Latin-1 carries every other byte through unchanged.
_WIDE = {
    b"\xff\xfe": "utf-16-le",
    b"<\0": "utf-16-le",
    b"\xfe\xff": "utf-16-be",
    b"\0<": "utf-16-be",
}


class _Span(NamedTuple):
    start: int
    closing: int  # where its end tag starts, or the `/>` of an empty element
    end: int


class Draft:
    """Remove elements from `document`, or append new ones, and then take the `result`."""

    def __init__(self, content: bytes) -> None:
        self.document: Document = tree.parse(content)
        self._encoding = _WIDE.get(content[:2], "latin-1")
        self._text = content.decode(self._encoding)
        elements = list(tree.walk(self.document))
        self._spans = dict(zip(elements, sorted(_spans(self._text)), strict=True))

    def result(self) -> bytes:
        kept = {*tree.walk(self.document)}
        edits = []
        for element, span in self._spans.items():
            if element not in kept:
                edits.append((span.start, span.end, ""))
            elif new := [child for child in tree.children(element) if child not in self._spans]:
                markup = "".join(child.toxml() for child in new)
                markup = markup.encode("ascii", "xmlcharrefreplace").decode()
                if self._text.startswith("/>", span.closing):
                    edits.append((span.closing, span.end, f">{markup}</{element.tagName}>"))
                else:
                    edits.append((span.closing, span.closing, markup))
        parts, done = [], 0
        for start, end, markup in sorted(edits):
            if start >= done:  # or it is inside an element that has gone
                parts += [self._text[done:start], markup]
                done = end
        return "".join([*parts, self._text[done:]]).encode(self._encoding)


def _spans(text: str) -> Iterator[_Span]:
    """Of each element of well-formed XML."""
    opened: list[int] = []
    for tag in _MARKUP.finditer(text):
        if tag[0].startswith(("<!", "<?")):
            continue
        if tag[0].startswith("</"):
            yield _Span(opened.pop(), *tag.span())
        elif tag[0].endswith("/>"):
            yield _Span(tag.start(), tag.end() - 2, tag.end())
        else:
            opened.append(tag.start())
