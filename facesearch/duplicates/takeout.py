"""Google Takeout's JSON files: whose each is, and whether it says more than a photo does."""

import json
import os
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from facesearch.duplicates.facts import Facts

CUT_AT = 46
"""A JSON file's name is cut to this many characters, before any counter and `.json`."""
_LONG_ENDING = ".supplemental-metadata"
_COUNTER = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
_EXPORT_FOLDER = re.compile(r"takeout([ -].*)?|google photos", re.IGNORECASE)
_LARGEST = 1 << 20
# The file's name, and facts about its stay in Google Photos.
_SAFE_FIELDS = {
    *("title", "url", "imageViews", "googlePhotosOrigin", "appSource"),
    *("creationTime", "modificationTime", "photoLastModifiedTime"),
}
_PLACES = ("geoData", "geoDataExif")
_SAME_PLACE = 1e-5  # degrees: about a metre
_ZONE_STEP, _WIDEST_ZONE = 15 * 60, 14 * 3600  # seconds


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


def _base(photo: str) -> tuple[str, str, str]:
    stem, suffix = os.path.splitext(photo)
    stem, counter = split_counter(stem)
    return stem.removesuffix("-edited"), suffix, counter


def describes(name: str, photo: str) -> bool:
    """Whether a file is a photo's JSON. The counter of `a(1).jpg` goes last: `a.jpg(1).json`."""
    written, counter = split_counter(name.removesuffix(".json"))
    stem, suffix, own_counter = _base(photo)
    whole = (stem + suffix + _LONG_ENDING, stem + _LONG_ENDING)
    return (
        name.endswith(".json")
        and counter == own_counter
        and len(written) >= min(len(stem), CUT_AT)
        and any(one.startswith(written) for one in whole)
    )


def read(file: Path) -> dict[str, Any] | None:
    """None if it is not Takeout's."""
    try:
        with file.open("rb") as stream:
            fields = json.loads(stream.read(_LARGEST))
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) and "title" in fields else None


def adds_to(fields: dict[str, Any], keeper: Facts, others: Iterable[dict[str, Any]]) -> bool:
    """Whether these fields say anything that neither the keeper nor its own JSON files do."""
    new = {key: value for key, value in fields.items() if value and key not in _SAFE_FIELDS}
    for other in others:
        new = {key: value for key, value in new.items() if other.get(key) != value}
    try:
        return not all(_is_known(key, value, keeper) for key, value in new.items())
    except (LookupError, TypeError, ValueError, OverflowError, OSError):
        return True


def _is_known(key: str, value: Any, keeper: Facts) -> bool:
    if key == "description":
        return any(item.value == value for item in keeper.items)
    if key in _PLACES:
        place = value["latitude"], value["longitude"]
        known = keeper.place or (0, 0)  # which is how Takeout writes no place
        return not any(place) or all(
            abs(a - b) < _SAME_PLACE for a, b in zip(place, known, strict=True)
        )
    if key == "photoTakenTime" and keeper.taken:
        # Takeout's time is universal, and EXIF's is local.
        universal = datetime.fromtimestamp(int(value["timestamp"]), UTC)
        apart = abs((keeper.taken.replace(microsecond=0, tzinfo=UTC) - universal).total_seconds())
        return apart <= _WIDEST_ZONE and apart % _ZONE_STEP == 0
    return False
