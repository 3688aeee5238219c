"""File names that every drive accepts, FAT and Windows' among them."""

import os
import re
import unicodedata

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
