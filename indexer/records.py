"""What is stored of a photo. This module imports no database, so that workers start quickly."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


class Box(NamedTuple):
    """In pixels of the upright, full-size photo."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Face:
    box: Box
    quality: float  # from 0 for a tiny, blurred, side-on or doubtful face, to 1
    landmarks: Array  # (5, 2)
    signature: Array  # (d,)
    crop: bytes  # JPEG


@dataclass(frozen=True)
class Photo:
    width: int
    height: int
    orientation: int  # EXIF's, which took the stored pixels to upright
    fingerprint: bytes  # of the whole picture, for finding copies
    faces: list[Face]
    names: dict[int, str]  # that the file's own metadata gives, by position in `faces`
