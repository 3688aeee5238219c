"""Random changes to training pictures."""

import cmath

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.vision.align import warp

_GREY = np.tile([0.299, 0.587, 0.114], (3, 1))


def placement(source: complex, target: complex, zoom: float, degrees: float) -> Floats:
    """The 2×3 matrix that zooms and turns about `source`, and moves it to `target`."""
    turn = cmath.rect(zoom, np.radians(degrees))
    shift = target - turn * source
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def jitter(crop: Pixels, rng: np.random.Generator) -> Pixels:
    """An aligned crop as another detector's landmarks might give it, mirrored half the time."""
    if rng.random() < 0.5:  # The rest keep the sharpness that resampling takes away.
        middle = (len(crop) - 1) / 2 * (1 + 1j)
        shift = complex(*rng.normal(0, 1.3, 2))
        matrix = placement(middle, middle + shift, rng.normal(1, 0.035), rng.normal(0, 3))
        crop = cv2.warpAffine(crop, matrix, crop.shape[:2], borderMode=cv2.BORDER_REPLICATE)
    return cv2.flip(crop, 1) if rng.random() < 0.5 else crop


def reshape(crop: Pixels, rng: np.random.Generator) -> Pixels:
    """A face of other proportions: the points of a coarse grid move by a few pixels each."""
    side = len(crop)
    moves = rng.uniform(1, 3.5) * rng.standard_normal((4, 4, 2), np.float32)
    places = np.indices((side, side), np.float32)[::-1].transpose(1, 2, 0)
    places = places + cv2.resize(moves, (side, side), interpolation=cv2.INTER_CUBIC)
    x, y = places[..., 0], places[..., 1]
    return cv2.remap(crop, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def recolour(pixels: Pixels, rng: np.random.Generator, strength: float = 1.0) -> Pixels:
    """Change brightness, contrast, saturation and tint; sometimes to grey or sepia."""
    saturation = 0.0 if rng.random() < 0.08 else 1 + strength * rng.uniform(-0.3, 0.3)
    gain = np.exp(strength * (rng.uniform(-0.3, 0.2) + rng.normal(0, 0.04, (3, 1))))
    matrix = gain * (saturation * np.eye(3) + (1 - saturation) * _GREY)
    offset = np.full(3, strength * rng.uniform(-20, 20))
    return cv2.transform(pixels, np.column_stack([matrix, offset]))


def relight(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """Uneven light of any colour, often dim, under another tone curve."""
    light = np.exp(rng.normal(-0.1, 0.3, (4, 4, 1)) + rng.normal(0, 0.12, 3) + rng.normal(0, 0.2))
    gains = cv2.resize((100 * light).clip(25, 255).astype(np.uint8), pixels.shape[1::-1])
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.3))
    return cv2.multiply(cv2.LUT(pixels, curve.astype(np.uint8)), gains, scale=0.01)


def blur(pixels: Pixels, side: int) -> Pixels:
    """Shrink a square picture to `side` and enlarge it again."""
    small = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)
    return cv2.resize(small, pixels.shape[:2], interpolation=cv2.INTER_LINEAR)


def degrade(crop: Pixels, rng: np.random.Generator) -> Pixels:
    """An aligned crop as a face far from the camera gives it: blurred, noisy and ill aligned."""
    side, small = len(crop), int(np.exp(rng.uniform(np.log(14), np.log(56))))
    middle = (side - 1) / 2 * (1 + 1j)
    shift = complex(*rng.normal(0, 0.3 * side / small, 2))
    matrix = placement(
        middle, middle + shift, rng.normal(1, 0.6 / small), rng.normal(0, 50 / small)
    )
    tiny = cv2.resize(warp(crop, matrix, side), (small, small), interpolation=cv2.INTER_AREA)
    noisy = (tiny + rng.normal(0, 3, tiny.shape)).clip(0, 255).astype(np.uint8)
    return cv2.resize(noisy, (side, side), interpolation=cv2.INTER_LINEAR)
