"""Pictures for people to look at."""

from collections.abc import Sequence

import cv2

from facesearch.vision.analyser import encode_jpeg
from facesearch.vision.decode import Picture, Source, read_photo
from facesearch.vision.resize import resize

_MARK = (34, 238, 85)


def preview(source: Source, side: int, box: Sequence[int] | None = None) -> tuple[bytes, Picture]:
    """A JPEG of at most `side` pixels each way, with any box marked, and its picture."""
    picture = read_photo(source, lambda width, height: side / max(width, height))
    zoom = min(1.0, side / max(picture.pixels.shape))
    size = (max(round(length * zoom), 1) for length in picture.pixels.shape[1::-1])
    pixels = resize(picture.pixels, *size).copy()
    if box:
        x, y, width, height = (round(value * pixels.shape[1] / picture.width) for value in box)
        line = 2 + max(pixels.shape) // 240
        cv2.rectangle(
            pixels, (x - line, y - line), (x + width + line, y + height + line), _MARK, line
        )
    return encode_jpeg(pixels, 82), picture
