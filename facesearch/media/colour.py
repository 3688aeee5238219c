"""From HDR and wide-gamut pixels to sRGB, on which the networks were trained.

Transfer functions and primaries go by their numbers in ITU-T H.273, which video, HEIF, AVIF and
PNG share.
"""

from functools import cache

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels

PQ, HLG = 16, 18
_TO_SRGB = {
    9: (
        (1.6605, -0.5876, -0.0728),
        (-0.1246, 1.1329, -0.0083),
        (-0.0182, -0.1006, 1.1187),
    ),  # BT.2020
    12: ((1.2249, -0.2249, 0), (-0.0421, 1.0421, 0), (-0.0196, -0.0786, 1.0982)),  # Display P3
}
_WHITE = 203  # cd/m² of white paper in HDR (ITU-R BT.2408)
_HLG_PEAK, _HLG_GAMMA = 1000, 1.2
_KNEE = 0.8  # of white. HDR's highlights are squeezed in above it.
_STEPS, _BRIGHTEST = 4096, 4.0  # to white, and in whites, for the table back to levels


def to_srgb(pixels: Pixels, transfer: int, primaries: int) -> Pixels:
    """Any transfer function but HDR's two is taken to be sRGB's."""
    is_hdr = transfer in (PQ, HLG)
    if not is_hdr and primaries not in _TO_SRGB:
        return pixels
    matrix = _STEPS * np.array(_TO_SRGB.get(primaries, np.eye(3)), np.float32)
    light = cv2.transform(cv2.LUT(pixels, _light(transfer if is_hdr else 0)), matrix)
    return _levels(is_hdr).take(light.astype(np.int32), mode="clip")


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
