"""Decodes ordinary JPEG files on a card, with TorchCodec's nvJPEG."""

import io
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from facesearch.vision.decode import MOST_KEPT, UPRIGHT, Picture, Source, orientation_of

_LARGEST_FILE = 64 << 20
# The axes to flip for each EXIF orientation, after 5 to 8 are transposed.
_FLIPS = {1: (), 2: (1,), 3: (0, 1), 4: (0,), 5: (), 6: (1,), 7: (0, 1), 8: (0,)}


@cache
def _decoder() -> Callable[..., list[torch.Tensor]] | None:
    """None beside a torch that the user installed, and that TorchCodec does not fit."""
    try:
        from torchcodec.decoders import decode_jpeg
    except (ImportError, OSError, RuntimeError):
        return None
    return decode_jpeg


def decode_jpegs(sources: Sequence[Source], device: torch.device) -> dict[int, Picture]:
    """By position, the upright pictures of those sources that the card can be trusted with."""
    if not (decode := _decoder()):
        return {}
    plain = {n: one for n, source in enumerate(sources) if (one := _plain_jpeg(source))}
    try:
        decoded = decode([data for data, _ in plain.values()], device=device) if plain else []
    except torch.OutOfMemoryError:
        raise
    except RuntimeError:  # one of them is damaged, and the CPU says which and how
        return {}
    pictures = {}
    for (number, (_, picture)), planes in zip(plain.items(), decoded, strict=True):
        axes = (2, 1, 0) if picture.orientation > 4 else (1, 2, 0)
        pixels: Any = planes.permute(axes)
        if flips := _FLIPS[picture.orientation]:
            pixels = pixels.flip(flips)
        height, width = pixels.shape[:2]
        pictures[number] = replace(picture, pixels=pixels, width=width, height=height)
    return pictures


def _plain_jpeg(source: Source) -> tuple[bytes, Picture] | None:
    """The bytes to decode and all but the pixels, of a whole JPEG in YCbCr or grey."""
    if not isinstance(source, str | os.PathLike) or not os.path.isfile(source):
        return None
    try:
        if os.path.getsize(source) > _LARGEST_FILE:
            return None
        data = Path(source).read_bytes()
        header = Image.open(io.BytesIO(data), formats=["JPEG"])
    except Exception:  # the CPU's decoder names the cause
        return None
    if (
        header.mode not in ("RGB", "L")
        or header.info.get("adobe_transform") == 0
        or header.width * header.height > MOST_KEPT
        or not data.endswith(b"\xff\xd9")
    ):
        return None
    if "exif" in header.info:  # TorchCodec would turn the picture by its own reading of this
        data = data.replace(b"Exif\0\0", b"None\0\0")
    orientation = orientation_of(header)
    return data, Picture(
        np.empty(0, np.uint8),
        *header.size,
        "JPEG",
        orientation=orientation if orientation in UPRIGHT else 1,
        xmp=header.info.get("xmp", b""),
    )
