"""What is stored of a photo. This module imports no database, so that workers start quickly."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from numpy.typing import NDArray

type Array = NDArray[Any]

ANALYSIS = 2
"""Raise this when a release can get more from a photo. `index` then reads each one again, adds the
faces that are new, and keeps the rest with their names."""


class Authority(IntEnum):
    """Who said that a face is a person's. A lower one never overrides a higher."""

    GROUPING = 0
    FILES = 1  # a folder's name or an XMP region
    USER = 2


class DateSource(IntEnum):
    """What said when a photo was taken. A lower one never overrides a higher."""

    NAME_OF_COPY = 1
    NAME = 2
    COPY = 3
    TAKEOUT = 4
    CONTENT = 5  # the photo's own EXIF or XMP
    SIDECAR = 6  # where photo managers write a corrected date


class Date(NamedTuple):
    taken: str  # ISO 8601 in local time, as exact as is known
    source: DateSource

    @staticmethod
    def best(dates: Iterable[Date]) -> Date | None:
        """Of the surest, the earliest, since copies are made later."""
        return min(dates, key=lambda date: (-date.source, date.taken), default=None)


class Box(NamedTuple):
    """In pixels of the upright, full-size photo."""

    x: int
    y: int
    width: int
    height: int


class Points(NamedTuple):
    """A face's landmarks, each (x, y). Left and right are as one sees them in an upright face."""

    left_eye: tuple[float, float]
    right_eye: tuple[float, float]
    nose: tuple[float, float]
    mouth_left: tuple[float, float]
    mouth_right: tuple[float, float]


@dataclass(frozen=True)
class Face:
    box: Box
    quality: float  # from 0 for a tiny, blurred, side-on or doubtful face, to 1
    landmarks: Array = field(repr=False)  # (5, 2)
    signature: Array = field(repr=False)  # (d,)
    crop: bytes = field(repr=False)  # JPEG
    time: float | None = None  # seconds into a video

    @property
    def points(self) -> Points:
        return Points(*map(tuple, self.landmarks.tolist()))


class Span(NamedTuple):
    """A stretch of a video, in seconds. Each of its ends moves on to the next key frame."""

    path: str
    start: float
    end: float


@dataclass(frozen=True)
class Footage:
    """What a stretch of a video showed."""

    duration: float  # of the whole video
    resume_at: float | None  # where the next stretch starts, if there is one
    people: list[list[Face]]  # the best few faces of each, the best first


@dataclass(frozen=True)
class Photo:
    """Or a video, whose faces are in its footage."""

    width: int
    height: int
    orientation: int  # EXIF's, which took the stored pixels to upright
    fingerprint: bytes  # of the whole picture, for finding copies
    faces: list[Face]
    xmp: bytes = b""  # its own packet, if that may name faces
    footage: Footage | None = None
