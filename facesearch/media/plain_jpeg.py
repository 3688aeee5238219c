"""Ordinary JPEG files, decoded straight into an array. The pixels are those that Pillow gives."""

import struct

import numpy as np
import simplejpeg
from PIL import Image

from facesearch.arrays import Pixels
from facesearch.media.orientation import STEPS, to_upright

type Part = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of an upright photo's sides."""
WHOLE: Part = (0, 0, 1, 1)

_FRAMES = (b"\xff\xc0", b"\xff\xc1", b"\xff\xc2")  # baseline, extended and progressive
_SPARE_ROWS = 32  # for resampling, and colour that is stored at half the resolution
LARGEST_FILE = 64 << 20


def is_plain(header: Image.Image) -> bool:
    """In YCbCr or grey."""
    return header.mode in ("RGB", "L") and header.info.get("adobe_transform") != 0


def decode_plain(
    data: bytes, header: Image.Image, least: tuple[int, int], orientation: int, part: Part
) -> Pixels | None:
    """Upright, and reduced to no less than the `least` stored size. None if anything is amiss.

    Decoding stops after the stored rows that hold `part`, and the rest stay black.
    """
    full, across = header.size, int(STEPS[orientation].transposes)
    share = 1 - part[1 - across] if across in STEPS[orientation].flips else part[3 - across]
    rows = int(max(share, 0) * full[1]) + _SPARE_ROWS
    header.draft(None, least)
    width, height = header.size
    try:
        if rows < full[1]:  # Not strict, since libjpeg warns of the rows that are left over.
            pixels: Pixels = np.zeros((height, width, 3), np.uint8)
            shorter = _with_rows(data, full, rows)
            simplejpeg.decode_jpeg(shorter, min_width=width, buffer=pixels, strict=False)
        else:
            pixels = simplejpeg.decode_jpeg(data, min_width=width, min_height=height, strict=True)
    except ValueError:
        return None
    return to_upright(pixels, orientation)


def _with_rows(data: bytes, size: tuple[int, int], rows: int) -> bytes:
    """The file with another height in its frame header, which is found by segments' lengths."""
    start, frame = 2, struct.pack(">BHH", 8, size[1], size[0])
    while data[start : start + 2] not in _FRAMES and start < len(data):
        start += 2 + int.from_bytes(data[start + 2 : start + 4])
    if data[start + 4 : start + 9] != frame:
        raise ValueError("stray bytes hide the frame header")
    return data[: start + 5] + rows.to_bytes(2) + data[start + 7 :]
