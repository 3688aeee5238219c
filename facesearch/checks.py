"""Checks of what callers pass, so that a wrong type gets a short error and not a deep traceback."""

import io
import os
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from facesearch.errors import FaceSearchError, PersonError


def check_type(what: str, value: object, kind: Any, in_words: str) -> None:
    if not isinstance(value, kind):
        raise FaceSearchError(f"{what} must be {in_words}, not {type(value).__name__}")


def listed(what: str, values: Any, kind: Any, in_words: str) -> list[Any]:
    """One value of this kind or several, as a list."""
    one = isinstance(values, kind | str | bytes | io.IOBase) or not isinstance(values, Iterable)
    given = [values] if one else list(values)
    for value in given:
        check_type(what, value, kind, in_words)
    return given


def face_ids(values: Any) -> list[int]:
    ids = [int(face) for face in listed("a face's id", values, Integral, "a whole number")]
    if not ids:
        raise PersonError("give at least one face id")
    if not 0 < min(ids) <= max(ids) < 1 << 63:
        raise PersonError("no face has that id")
    return ids


def check_path(path: Any) -> None:
    check_type("a path", path, str | bytes | os.PathLike, "text or a Path")
    if not (text := os.fsdecode(path)):
        raise FaceSearchError("a path is empty")
    if "\0" in text:
        raise FaceSearchError("a path cannot hold a NUL character")


def check_probability(value: Any) -> None:
    check_type("the least probability", value, Real, "a number")
    if not 0 <= value <= 1:
        raise FaceSearchError(f"the least probability must be from 0 to 1, not {value}")
