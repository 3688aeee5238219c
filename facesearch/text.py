"""Names, paths and numbers as text that is safe to show."""

import json
import os
import re
import unicodedata
from dataclasses import is_dataclass

_NOT_PLAIN = re.compile(r"[^ -~]")
_ACTING = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")  # text direction


def printable(text: str | os.PathLike[str]) -> str:
    """With control codes, and bytes that are not text, spelt out as escapes."""
    return _NOT_PLAIN.sub(lambda match: _escape(match[0]), os.fspath(text))


def _escape(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    if character in _ACTING or unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp"):
        return character.encode("unicode_escape").decode()
    return character


def percent(probability: float) -> str:
    """Never 100%: a match is not proof."""
    return ">99.9%" if probability > 0.999 else f"{probability:.1%}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def size(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 1000:
            return f"{size:.{0 if unit in ('bytes', 'kB') else 1}f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"


def to_json(value: object) -> str:
    """Results as JSON, in ASCII, so that a path's odd bytes survive as escapes."""
    return json.dumps(value, default=lambda v: vars(v) if is_dataclass(v) else os.fspath(v))
