"""The short clips that phones save beside a photo: Live Photos and motion photos."""

import math
import os
from collections.abc import Iterator
from typing import BinaryIO

from facesearch.media import formats

STILL_SUFFIXES = ".heic", ".jpg", ".jpeg", ".dng"
CLIP_SUFFIXES = ".mov", ".mp4"
_PIXEL_CLIP = ".mp"  # `a.MP` goes with `a.MP.jpg`
_LONGEST = 5.0  # seconds. A camera also saves a thumbnail beside a real video.
_MOST_BOXES = 32


def is_live_clip(path: bytes, file: BinaryIO) -> bool:
    suffix = formats.suffix(path)
    if suffix not in (*CLIP_SUFFIXES, _PIXEL_CLIP) or _duration(file) > _LONGEST:
        return False
    stem = path if suffix == _PIXEL_CLIP else os.path.splitext(path)[0]
    endings = (case(ending.encode()) for ending in STILL_SUFFIXES for case in (bytes, bytes.upper))
    return any(os.path.isfile(stem + ending) for ending in endings)


def _duration(file: BinaryIO) -> float:
    """From a QuickTime or MP4 file's movie header. No decoder is needed, so none can crash."""
    file.seek(0)
    if b"moov" not in _boxes(file) or b"mvhd" not in _boxes(file):
        return math.inf
    header = file.read(32)
    scale, length = (
        (header[20:24], header[24:]) if header[:1] == b"\1" else (header[12:16], header[16:20])
    )
    return int.from_bytes(length) / max(int.from_bytes(scale), 1) or math.inf


def _boxes(file: BinaryIO) -> Iterator[bytes]:
    """Each box's type, with the file at the start of its content."""
    for _ in range(_MOST_BOXES):
        start, header = file.tell(), file.read(8)
        size = int.from_bytes(header[:4])
        size = int.from_bytes(file.read(8)) if size == 1 else size
        yield header[4:]
        if not 8 <= size < 1 << 48:
            return
        file.seek(start + size)
