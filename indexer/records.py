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
    confidence: float
    landmarks: Array  # (5, 2)
    signature: Array  # (d,)
    crop: bytes  # JPEG


@dataclass(frozen=True)
class Photo:
    width: int
    height: int
    faces: list[Face]
