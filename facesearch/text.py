"""Names, paths and numbers as text that is safe to show."""

import json
import os
import re
import unicodedata
from dataclasses import is_dataclass
from datetime import timedelta

LONGEST_NAME = 200
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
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


def clock(seconds: float | None) -> str:
    """Words to follow a video's path, or none for a photo."""
    if seconds is None:
        return ""
    return f" at {str(timedelta(seconds=int(seconds))).removeprefix('0:')}"


def size(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 1000:
            return f"{size:.{0 if unit in ('bytes', 'kB') else 1}f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"


def to_json(value: object) -> str:
    """Results as JSON, in ASCII, so that a path's odd bytes survive as escapes."""
    return json.dumps(value, default=lambda v: vars(v) if is_dataclass(v) else os.fspath(v))


def tidy_name(name: str) -> str:
    """A name from a file or a folder, made fit to keep. It may come out empty."""
    return unicodedata.normalize("NFC", " ".join(_NOT_TEXT.sub(" ", name).split()))[:LONGEST_NAME]


def name_key(name: str) -> str:
    """Equal for names that differ only in case, Unicode form, spacing or underscores."""
    folded = unicodedata.normalize(
        "NFKC", unicodedata.normalize("NFKC", tidy_name(name)).casefold()
    )
    visible = "".join(c for c in folded if unicodedata.category(c) != "Cf")
    return " ".join(visible.replace("_", " ").replace("’", "'").split())


def first_line(error: BaseException) -> str:
    """Of a library's message, which may go on to advice for its own developers."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
