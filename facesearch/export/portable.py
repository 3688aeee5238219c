"""File names that every drive accepts, FAT and Windows' among them."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count

import blake3

_LONGEST = 200  # bytes, which leaves room for a counter
_FULL_WIDTH = 0xFEE0  # from an ASCII sign to its wide form, which every drive accepts
_FORBIDDEN = re.compile(r'[<>:"/\\|?*]|^\.|\.$')
_NOT_TEXT = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_DEVICE = re.compile(
    r"^(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]|conin\$|conout\$)(?= *(\.|$))", re.I
)


def portable(name: str) -> str:
    """People whose names differ get names that differ, since the wide signs and a last underscore
    make no difference to a person's name."""
    text = _NOT_TEXT.sub("_", unicodedata.normalize("NFC", name)).strip()
    text = _FORBIDDEN.sub(lambda sign: chr(ord(sign[0]) + _FULL_WIDTH), text)
    text = _DEVICE.sub(r"\1_", text)
    if len(encoded := text.encode()) <= _LONGEST:
        return text
    suffix = os.path.splitext(text)[1][:8]
    start = encoded[: _LONGEST - 48].decode(errors="ignore")
    return f"{start}~{blake3.blake3(encoded).hexdigest(4)}{suffix}"


def folded(name: str) -> str:
    """Equal for names that some drive takes as one."""
    return unicodedata.normalize("NFC", name).upper().casefold()


class FreeNames:
    """Gives portable names that are not taken in one folder: `a.jpg`, and then `a (2).jpg`."""

    def __init__(self, taken: Iterable[str], exists: Callable[[str], bool] | None = None) -> None:
        """`exists` tells of names that others have taken since."""
        self._taken, self._exists = {folded(name) for name in taken}, exists
        self._counters: defaultdict[str, count[int]] = defaultdict(lambda: count(2))

    def take(self, name: str) -> str:
        name = wanted = portable(name)
        stem, suffix = os.path.splitext(wanted)
        while folded(name) in self._taken or (self._exists and self._exists(name)):
            name = f"{stem} ({next(self._counters[folded(wanted)])}){suffix}"
        self._taken.add(folded(name))
        return name
