"""Whether one of Google Takeout's JSON files says more than a photo does."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from facesearch.duplicates.facts import Facts

# The file's name, and facts about its stay in Google Photos.
_SAFE_FIELDS = {
    *("title", "url", "imageViews", "googlePhotosOrigin", "appSource"),
    *("creationTime", "modificationTime", "photoLastModifiedTime"),
}
_PLACES = ("geoData", "geoDataExif")
_SAME_PLACE = 1e-5  # degrees: about a metre
_ZONE_STEP, _WIDEST_ZONE = 15 * 60, 14 * 3600  # seconds


def adds_to(fields: dict[str, Any], keeper: Facts, others: Iterable[dict[str, Any]]) -> bool:
    """Whether these fields say anything that neither the keeper nor its own JSON files do."""
    new = {key: value for key, value in fields.items() if value and key not in _SAFE_FIELDS}
    for other in others:
        new = {key: value for key, value in new.items() if other.get(key) != value}
    try:
        return not all(_is_known(key, value, keeper) for key, value in new.items())
    except LookupError, TypeError, ValueError, OverflowError, OSError:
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
