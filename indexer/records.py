"""What is stored of a photo. This module imports no database, so that workers start quickly."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

ANALYSIS = 2
"""Raise this when a release can get more from a photo. `index` then reads each one again, adds the
faces that are new, and keeps the rest with their names."""


class Authority(IntEnum):
    """Who said that a face is a person's. A lower one never overrides a higher."""

    GROUPING = 0
    FILES = 1  # a folder's name or an XMP region
    USER = 2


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
    xmp: bytes = b""  # its own packet, if that may name faces
