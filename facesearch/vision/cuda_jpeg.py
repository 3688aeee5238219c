"""Decodes ordinary JPEG files on a GPU, with TorchCodec's nvJPEG."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import torch

from facesearch.media.decode import Source, plain_jpeg
from facesearch.media.orientation import STEPS
from facesearch.media.picture import Picture
from facesearch.text import first_line

_NO_MEMORY = re.compile("out of memory|allocat", re.IGNORECASE)


@cache
def decoder() -> Callable[..., list[torch.Tensor]] | None:
    """None beside a torch that the user installed, and that TorchCodec does not fit."""
    try:
        from torchcodec.decoders import decode_jpeg
    except ImportError, OSError, RuntimeError:
        return None
    return decode_jpeg


def decode_jpegs(sources: Sequence[Source], device: torch.device) -> dict[int, Picture]:
    """By position, the upright pictures of those sources that the GPU can be trusted with."""
    if not (decode := decoder()):
        return {}
    plain = {n: one for n, source in enumerate(sources) if (one := _plain_jpeg(source))}
    try:
        decoded = decode([data for data, _ in plain.values()], device=device) if plain else []
    except RuntimeError as error:
        if _NO_MEMORY.search(str(error)):  # TorchCodec has no error of its own for that.
            raise torch.OutOfMemoryError(first_line(error)) from error
        return {}  # One of them is damaged, and the CPU says which and how.
    pictures = {}
    for (number, (_, picture)), planes in zip(plain.items(), decoded, strict=True):
        transposes, flips = STEPS[picture.orientation]
        pixels: Any = planes.permute((2, 1, 0) if transposes else (1, 2, 0))
        pixels = pixels.flip(flips) if flips else pixels
        pictures[number] = replace(picture, pixels=pixels)
    return pictures


def _plain_jpeg(source: Source) -> tuple[bytes, Picture] | None:
    """The bytes to decode and all but the pixels, of a whole JPEG in YCbCr or grey."""
    if not isinstance(source, str | os.PathLike) or not os.path.isfile(source):
        return None
    try:
        with open(source, "rb") as file:
            plain = plain_jpeg(file)
    except Exception:  # the CPU's decoder names the cause
        return None
    if not plain or not plain[0].endswith(b"\xff\xd9"):
        return None
    data, header, picture = plain
    if "exif" in header.info:  # TorchCodec would turn the picture by its own reading of this
        data = data.replace(b"Exif\0\0", b"None\0\0")
    return data, picture
