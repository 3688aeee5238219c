"""From HDR and wide-gamut pixels to sRGB, on which the networks were trained.

Transfer functions and primaries go by their numbers in ITU-T H.273, which video, HEIF, AVIF and
PNG share.
"""

import io
import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from PIL import Image

from facesearch.arrays import Floats, Pixels

if TYPE_CHECKING:
    from PIL import ImageCms

PQ, HLG = 16, 18
_TO_SRGB = {
    9: (
        (1.6605, -0.5876, -0.0728),
        (-0.1246, 1.1329, -0.0083),
        (-0.0182, -0.1006, 1.1187),
    ),  # BT.2020
    12: ((1.2249, -0.2249, 0), (-0.0421, 1.0421, 0), (-0.0196, -0.0786, 1.0982)),  # Display P3
}
_CICP_TAG = re.compile(rb"cicp\0\0\0\0(.)(.)\0", re.DOTALL)
_PIXELS_AT_ONCE = 1 << 14  # Their light stays in the cache, and a large photo takes no more memory.
_UNSEEN = 3  # levels
_WHITE = 203  # cd/m² of white paper in HDR (ITU-R BT.2408)
_HLG_PEAK, _HLG_GAMMA = 1000, 1.2
_KNEE = 0.8  # of white. HDR's highlights are squeezed in above it.
_STEPS, _BRIGHTEST = 4096, 4.0  # to white, and in whites, for the table back to levels


class Colours(NamedTuple):
    """What pixels' values mean. Any transfer function but HDR's two is taken to be sRGB's."""

    transfer: int = 0
    primaries: int = 0
    profile: bytes = b""  # ICC, which outranks the rest for all but HDR

    @classmethod
    def of_profile(cls, profile: object) -> Colours:
        """A profile for HDR names its transfer function in a tag."""
        if not isinstance(profile, bytes):
            return SRGB
        tag = _CICP_TAG.search(profile)
        return cls(tag[2][0], tag[1][0], profile) if tag else cls(profile=profile)

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (PQ, HLG)

    def to_srgb(self, pixels: Pixels) -> Pixels:
        """Of any shape that ends in (width, 3)."""
        if not pixels.size or not (self.profile or self.is_hdr or self.primaries in _TO_SRGB):
            return pixels
        rows = pixels.reshape(-1, *pixels.shape[-2:])
        if self.profile and not self.is_hdr:
            transform = _transform(self.profile)
            return (
                np.asarray(transform.apply(Image.fromarray(rows))).reshape(pixels.shape)
                if transform
                else pixels
            )
        matrix = _STEPS * np.array(_TO_SRGB.get(self.primaries, np.eye(3)), np.float32)
        converted, step = np.empty(rows.shape, np.uint8), _PIXELS_AT_ONCE // rows.shape[1] + 1
        for start in range(0, len(rows), step):
            light = cv2.transform(
                cv2.LUT(rows[start : start + step], _light(self.transfer)), matrix
            )
            levels = _levels(self.is_hdr).take(light.astype(np.intp), mode="clip")
            converted[start : start + step] = levels
        return converted.reshape(pixels.shape)


SRGB = Colours()


@lru_cache(maxsize=16)
def _transform(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is sRGB's in effect, is not for RGB, or is damaged."""
    from PIL import ImageCms

    try:
        own, srgb = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(own, srgb, "RGB", "RGB", flags=ImageCms.Flags.NOCACHE)
    except OSError, ImageCms.PyCMSError:
        return None
    probe = (40 + 60 * np.indices((4, 4, 4)).reshape(3, 8, 8).T).astype(np.uint8)
    change = cv2.absdiff(np.asarray(transform.apply(Image.fromarray(probe))), probe)
    return transform if change.max() > _UNSEEN else None


@cache
def _light(transfer: int) -> Floats:
    """For each level, linear light in which white is 1."""
    signal = np.arange(256) / 255
    if transfer == PQ:  # SMPTE ST 2084
        power = signal ** (1 / 78.84375)
        ratio = (power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)
        light = 10_000 / _WHITE * ratio ** (1 / 0.1593017578125)
    elif transfer == HLG:  # ITU-R BT.2100
        high = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = _HLG_PEAK / _WHITE * np.where(signal <= 0.5, signal**2 / 3, high) ** _HLG_GAMMA
    else:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return light.astype(np.float32)


@cache
def _levels(squeezed: bool) -> Pixels:
    """sRGB's level for each step of light."""
    light = (np.arange(_BRIGHTEST * _STEPS) + 0.5) / _STEPS
    if squeezed:
        over = (light - _KNEE).clip(0)
        light = light.clip(max=_KNEE) + (1 - _KNEE) * over / (over + 1 - _KNEE)
    light = light.clip(max=1)
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return (255 * signal).round().astype(np.uint8)
