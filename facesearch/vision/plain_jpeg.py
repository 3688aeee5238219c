"""Ordinary JPEG files, decoded straight into an array. The pixels are those that Pillow gives."""

import cv2
import simplejpeg
from PIL import Image

from facesearch.arrays import Pixels

LARGEST_FILE = 64 << 20
FLIPS = {1: (), 2: (1,), 3: (0, 1), 4: (0,), 5: (), 6: (1,), 7: (0, 1), 8: (0,)}
"""The axes to flip for each EXIF orientation, after 5 to 8 are transposed."""


def is_plain(header: Image.Image) -> bool:
    """In YCbCr or grey."""
    return header.mode in ("RGB", "L") and header.info.get("adobe_transform") != 0


def decode_plain(data: bytes, size: tuple[int, int], orientation: int) -> Pixels | None:
    """Upright, from a stored `size` that JPEG can reduce to. None if anything is amiss."""
    try:
        pixels = simplejpeg.decode_jpeg(data, min_width=size[0], min_height=size[1], strict=True)
    except ValueError:
        return None
    if orientation > 4:
        pixels = cv2.transpose(pixels)
    if flips := FLIPS[orientation]:
        pixels = cv2.flip(pixels, flips[0] if len(flips) == 1 else -1)
    return pixels
