"""Google Takeout's JSON files, and whose each is."""

import json
import os
import re
from pathlib import Path
from typing import Any

SUFFIX = ".json"
CUT_AT = 46
"""A JSON file's name is cut to this many characters, before any counter and `.json`."""
_LONG_ENDING = ".supplemental-metadata"
_COUNTER = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
_EXPORT_FOLDER = re.compile(r"takeout([ -].*)?|google photos", re.IGNORECASE)
_LARGEST = 1 << 20


def is_export(folder: Path) -> bool:
    return any(map(_EXPORT_FOLDER.fullmatch, folder.parts))


def split_counter(stem: str) -> tuple[str, str]:
    """`IMG(1)` gives `IMG` and `(1)`."""
    parts = _COUNTER.fullmatch(stem)
    assert parts
    return parts[1], parts[2] or ""


def shared_start(photo: str) -> str:
    """How the name of this photo's JSON file begins."""
    return _base(photo)[0][:CUT_AT]


def usual_names(photo: str) -> set[str]:
    """What Takeout has called this photo's JSON file, over the years."""
    stem, suffix, counter = _base(photo)
    whole = (stem + middle + ending for middle in (suffix, "") for ending in (_LONG_ENDING, ""))
    return {name[:CUT_AT] + counter + SUFFIX for name in whole}


def start_of_photo(name: str) -> str:
    """How the name of any photo that this JSON file or sidecar describes begins."""
    return split_counter(name.partition(".")[0])[0]


def _base(photo: str) -> tuple[str, str, str]:
    stem, suffix = os.path.splitext(photo)
    stem, counter = split_counter(stem)
    return stem.removesuffix("-edited"), suffix, counter


def describes(name: str, photo: str) -> bool:
    """Whether a file is a photo's JSON. The counter of `a(1).jpg` goes last: `a.jpg(1).json`."""
    written, counter = split_counter(name.removesuffix(SUFFIX))
    stem, suffix, own_counter = _base(photo)
    whole = (stem + suffix + _LONG_ENDING, stem + _LONG_ENDING)
    return (
        name.endswith(SUFFIX)
        and counter == own_counter
        and len(written) >= min(len(stem), CUT_AT)
        and any(one.startswith(written) for one in whole)
    )


def read(file: Path) -> dict[str, Any] | None:
    """None if it is not Takeout's."""
    try:
        with file.open("rb") as stream:
            fields = json.loads(stream.read(_LARGEST))
    except ValueError, RecursionError:
        return None
    return fields if isinstance(fields, dict) and "title" in fields else None
