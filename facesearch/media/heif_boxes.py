"""The items of a HEIF or AVIF file, and their properties (ISO/IEC 23008-12).

Damage raises ValueError or LookupError.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_MOST_ENTRIES = 1 << 16


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data, self._place = data, 0

    def take(self, count: int) -> bytes:
        if (end := self._place + count) > len(self._data) or count < 0:
            raise ValueError("a box ends early")
        self._place = end
        return self._data[end - count : end]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size))

    def times(self, size: int) -> range:
        """As many as the next number says."""
        if (count := self.number(size)) > _MOST_ENTRIES:
            raise ValueError("a box has too many entries")
        return range(count)

    def version(self) -> tuple[int, int]:
        """And flags, with which a full box begins."""
        return self.number(1), self.number(3)

    def boxes(self) -> Iterator[tuple[bytes, bytes]]:
        """The type and content of each box that is left."""
        while (left := len(self._data) - self._place) >= 8:
            size, kind = self.number(4) or left, self.take(4)
            yield kind, self.take(self.number(8) - 16 if size == 1 else size - 8)


@dataclass
class Item:
    kind: bytes = b""
    parts: list[memoryview] = field(default_factory=list)
    properties: list[tuple[bytes, bytes]] = field(default_factory=list)  # in the order they apply
    references: dict[bytes, list[Item]] = field(default_factory=dict)

    def data(self) -> bytes:
        return b"".join(self.parts)

    def each(self, kind: bytes) -> list[bytes]:
        return [content for own, content in self.properties if own == kind]


class Nclx(NamedTuple):
    """Colours by their numbers in ITU-T H.273."""

    primaries: int
    transfer: int
    matrix: int
    full_range: bool


def nclx_of(item: Item) -> Nclx | None:
    """A grid may leave it to its tiles."""
    for one in (item, *item.references.get(b"dimg", ())[:1]):
        for box in map(_Reader, one.each(b"colr")):
            if box.take(4) == b"nclx":
                return Nclx(box.number(2), box.number(2), box.number(2), box.number(1) >= 128)
    return None


def main_item(data: bytes) -> Item:
    meta = _Reader(next((box for kind, box in _Reader(data).boxes() if kind == b"meta"), b""))
    meta.version()
    boxes, items = dict(meta.boxes()), defaultdict[int, Item](Item)
    _read_kinds(_Reader(boxes[b"iinf"]), items)
    _read_places(_Reader(boxes[b"iloc"]), items, [data, boxes.get(b"idat", b"")])
    _read_properties(_Reader(boxes[b"iprp"]), items)
    if b"iref" in boxes:
        _read_references(_Reader(boxes[b"iref"]), items)
    return items[int.from_bytes(boxes[b"pitm"][4:])]


def _read_kinds(box: _Reader, items: dict[int, Item]) -> None:
    box.number(4 if box.version()[0] else 2)
    for _, content in box.boxes():
        entry = _Reader(content)
        item = items[entry.number(4 if entry.version()[0] > 2 else 2)]
        item.kind = entry.take(6)[2:]


def _read_places(box: _Reader, items: dict[int, Item], stores: list[bytes]) -> None:
    version = box.version()[0]
    offset, length, base, index = (*divmod(box.number(1), 16), *divmod(box.number(1), 16))
    if not length:
        raise ValueError("its items have no lengths")
    for _ in box.times(wide := 4 if version > 1 else 2):
        item, store = items[box.number(wide)], memoryview(stores[box.number(2 * bool(version))])
        box.number(2)  # which file it is in
        origin = box.number(base)
        for _ in box.times(2):
            box.number(index if version else 0)
            start = origin + box.number(offset)
            item.parts.append(store[start : start + box.number(length)])
        if sum(map(len, item.parts)) > len(store):
            raise ValueError("an item is larger than its file")


def _read_properties(box: _Reader, items: dict[int, Item]) -> None:
    (_, listed), *links = box.boxes()
    properties = [(b"", b""), *_Reader(listed).boxes()]
    for link in (_Reader(content) for _, content in links):
        version, flags = link.version()
        size = 1 + flags % 2
        for _ in link.times(4):
            item = items[link.number(4 if version else 2)]
            # The first bit says whether the property is essential.
            numbers = (link.number(size) % (1 << 8 * size - 1) for _ in link.times(1))
            item.properties += [properties[number] for number in numbers]


def _read_references(box: _Reader, items: dict[int, Item]) -> None:
    size = 4 if box.version()[0] else 2
    for kind, content in box.boxes():
        entry = _Reader(content)
        item = items[entry.number(size)]
        item.references[kind] = [items[entry.number(size)] for _ in entry.times(2)]
