"""Pictures for people to look at."""

from collections.abc import Sequence
from pathlib import Path

import cv2

from facesearch.arrays import Pixels
from facesearch.media.decode import Source, read_photo
from facesearch.media.picture import Picture
from facesearch.media.resize import resize

_MARK = (34, 238, 85)


def encode_jpeg(pixels: Pixels, quality: int) -> bytes:
    options = (cv2.IMWRITE_JPEG_QUALITY, quality)
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def at_time(path: Path, time: float | None) -> Source:
    """A photo, or a video's frame."""
    if time is None:
        return path
    from facesearch.media.video import Moment

    return Moment(path, time)


def preview(source: Source, side: int, box: Sequence[int] | None = None) -> tuple[bytes, Picture]:
    """A JPEG of at most `side` pixels each way, with any box marked, and its picture."""
    picture = read_photo(source, lambda width, height: side / max(width, height))
    zoom = min(1.0, side / max(picture.pixels.shape))
    size = (max(round(length * zoom), 1) for length in picture.pixels.shape[1::-1])
    pixels = picture.colours.to_srgb(resize(picture.pixels, *size)).copy()
    if box:
        x, y, width, height = (round(value * pixels.shape[1] / picture.width) for value in box)
        line = 2 + max(pixels.shape) // 240
        cv2.rectangle(
            pixels, (x - line, y - line), (x + width + line, y + height + line), _MARK, line
        )
    return encode_jpeg(pixels, 82), picture
