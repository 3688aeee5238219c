"""What makes family photos hard, done to an aligned crop: poor light, things in the way, and poor
cameras. A student shown the spoilt face is asked for the clean one's signature.

Places and sizes are in the crop's pixels. The ranges were set by eye, to span real photos.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from facesearch.arrays import Floats, Pixels
from facesearch.model.crop import CROP
from facesearch.training.augment import degrade, recolour, relight
from facesearch.vision.align import TEMPLATE

SPOILT_SHARE = 0.35
"""Of the faces that a network is shown."""
_Y, _X = np.mgrid[:CROP, :CROP].astype(np.float32) - CROP / 2
_EYES, (_, _NOSE_ROW) = TEMPLATE[:2], TEMPLATE[2]
_SECOND_FAULT = 0.25  # how often a face gets two


def _pixels(values: Floats) -> Pixels:
    return values.clip(0, 255).astype(np.uint8)


def _smooth_noise(rng: Generator, cells: int) -> Floats:
    """(CROP, CROP) values of about unit size, which change `cells` times along each side."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (CROP, CROP), interpolation=cv2.INTER_CUBIC)


def _shade(crop: Pixels, shaded: Floats, rng: Generator) -> Pixels:
    """`shaded` runs from 0 in the light to 1 in the deepest shadow."""
    darkest = np.exp(rng.uniform(np.log(0.08), np.log(0.55)) + rng.normal(0, 0.08, 3))
    gains = rng.uniform(0.9, 1.25) * (1 + shaded.clip(0, 1)[..., None] * (darkest - 1))
    return _pixels(crop * gains)


def side_light(crop: Pixels, rng: Generator) -> Pixels:
    """A shadow with a hard or soft edge. Most come from the side, and some from a brim."""
    angle = rng.normal(np.pi * rng.integers(2), 0.3) if rng.random() < 0.7 else rng.uniform(0, 6.3)
    along = _X * np.cos(angle) + _Y * np.sin(angle) + rng.uniform(0, 4) * _smooth_noise(rng, 4)
    return _shade(crop, 0.5 + (along - rng.normal(0, 7)) / np.exp(rng.uniform(1, 4)), rng)


def dappled_light(crop: Pixels, rng: Generator) -> Pixels:
    return _shade(
        crop, 0.5 + rng.uniform(0.5, 2) * _smooth_noise(rng, int(rng.integers(3, 9))), rng
    )


def coloured_light(crop: Pixels, rng: Generator) -> Pixels:
    return _pixels(relight(crop, rng) * np.exp(rng.normal(-0.1, 0.3, 3)))


def backlight(crop: Pixels, rng: Generator) -> Pixels:
    """A dark face behind a veil of flare."""
    veil = rng.uniform(0, 70) * (1 + 0.3 * _smooth_noise(rng, 2))[..., None]
    return _pixels(rng.uniform(0.15, 0.5) * crop + veil + rng.normal(0, 2, crop.shape))


def flash(crop: Pixels, rng: Generator) -> Pixels:
    return _pixels(rng.uniform(1.3, 2.0) * crop)


def _cover(
    crop: Pixels, shape: Pixels, colour: Floats, rng: Generator, opacity: float = 1
) -> Pixels:
    """Paint a plain, shaded or patterned material where `shape` is 255."""
    pattern = rng.choice([0, 8, 30]) * _smooth_noise(rng, int(rng.integers(2, 24)))
    share = cv2.GaussianBlur(shape, (0, 0), rng.uniform(0.3, 1.2))[..., None] * (opacity / 255)
    return _pixels(crop + share * (colour + pattern[..., None] - crop))


def _polygon(points: Floats) -> Pixels:
    return cv2.fillPoly(np.zeros((CROP, CROP), np.uint8), [points.round().astype(np.int32)], (255,))


def _cloth(rng: Generator) -> Floats:
    return rng.uniform(10, 240) + rng.normal(0, rng.choice([5, 40]), 3)


def mask(crop: Pixels, rng: Generator) -> Pixels:
    """A mask or scarf, from the bridge or the tip of the nose down."""
    top, half_width = _NOSE_ROW + rng.uniform(-15, 5), rng.uniform(26, 42)
    cheek, chin = top + rng.uniform(0, 11), rng.uniform(88, 104)
    right = [(half_width, cheek), (0.92 * half_width, 76), (0.5 * half_width, chin - 4)]
    outline = np.array([(0, top), *right, (0, chin), *((-x, y) for x, y in right[::-1])])
    outline += rng.normal(0, 1.5, outline.shape) + np.array([rng.normal(CROP / 2, 4), 0])
    return _cover(crop, _polygon(outline), _cloth(rng), rng)


def glasses(crop: Pixels, rng: Generator) -> Pixels:
    """Frames, with lenses that are clear, glaring or dark."""
    lenses, frames = np.zeros((2, CROP, CROP), np.uint8)
    radii, thickness = (int(rng.integers(9, 14)), int(rng.integers(6, 11))), int(rng.integers(1, 3))
    left, right = (_EYES + rng.normal((0, 1), 1.2)).round().astype(int).tolist()
    cv2.line(frames, (left[0] - 22, left[1] - 3), (right[0] + 22, right[1] - 3), (255,), thickness)
    for eye in (left, right):
        cv2.ellipse(lenses, eye, radii, 0, 0, 360, (255,), -1)
        cv2.ellipse(frames, eye, radii, 0, 0, 360, (0,), -1)
        cv2.ellipse(frames, eye, radii, 0, 0, 360, (255,), thickness)
    tint, opacity = (20, rng.uniform(0.5, 1)) if rng.random() < 0.5 else (220, rng.uniform(0, 0.4))
    crop = _cover(crop, lenses, rng.normal(tint, 10, 3), rng, opacity)
    return _cover(crop, frames, 0.5 * _cloth(rng), rng)


def hat(crop: Pixels, rng: Generator) -> Pixels:
    brim = rng.uniform(-26, -10) + rng.normal(0, 0.1) * _X + rng.uniform(0, 0.012) * _X**2
    return _cover(crop, 255 * (brim > _Y).astype(np.uint8), _cloth(rng), rng)


def hair(crop: Pixels, rng: Generator) -> Pixels:
    """Strands that fall from a parting, in the colour of the crop's top."""
    strands, fall = np.zeros((CROP, CROP), np.uint8), np.linspace(0, 1, 6)
    parting, sweep, length = rng.uniform(20, 76), rng.normal(0, 22), rng.uniform(35, 80)
    for _ in range(rng.integers(10, 60)):
        x = rng.normal(parting, 9) + rng.normal(sweep, 7) * np.sqrt(fall)
        points = np.column_stack([x, rng.uniform(0.6, 1) * length * fall]).astype(np.int32)
        cv2.polylines(strands, [points], False, (255,))
    return _cover(crop, strands, rng.uniform(0.2, 1) * crop[:8].mean((0, 1)), rng)


def obstacle(crop: Pixels, rng: Generator) -> Pixels:
    """A hand, a toy or a cup, somewhere off the middle."""
    place = np.exp(2j * np.pi * rng.random()) * rng.uniform(15, 40)
    distance = np.hypot(_X - place.real, _Y - place.imag) + 4 * _smooth_noise(rng, 6)
    colour = crop[48:60, 30:66].mean((0, 1)) if rng.random() < 0.5 else _cloth(rng)
    return _cover(crop, 255 * (distance < rng.uniform(10, 26)).astype(np.uint8), colour, rng)


def noise(crop: Pixels, rng: Generator) -> Pixels:
    grain = rng.standard_normal((CROP, CROP, rng.choice([1, 3])), np.float32)
    return _pixels(rng.uniform(0.5, 1) * crop + rng.uniform(5, 18) * grain)


def motion(crop: Pixels, rng: Generator) -> Pixels:
    reach = np.exp(2j * np.pi * rng.random()) * rng.uniform(1.5, 5)
    x, y = round(reach.real), round(reach.imag)
    streak = cv2.line(np.zeros((11, 11), np.float32), (5 - x, 5 - y), (5 + x, 5 + y), (1,))
    return cv2.filter2D(crop, -1, streak / streak.sum())


def jpeg(crop: Pixels, rng: Generator) -> Pixels:
    side, quality = int(rng.integers(40, CROP)), int(rng.integers(12, 50))
    small = cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA)
    _, encoded = cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, quality))
    decoded = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
    assert decoded is not None
    return cv2.resize(decoded, (CROP, CROP))


def old_print(crop: Pixels, rng: Generator) -> Pixels:
    """Soft, faded toward brown, stained and scratched."""
    soft = cv2.GaussianBlur(recolour(crop, rng), (0, 0), rng.uniform(0.4, 1.3))
    toned = soft + rng.uniform(0.5, 1) * (soft.mean(2, keepdims=True) * (1.1, 0.95, 0.75) - soft)
    stains = 8 * _smooth_noise(rng, 5) + 4 * _smooth_noise(rng, 48)
    faded = _pixels(rng.uniform(0.5, 0.9) * toned + rng.uniform(10, 60) + stains[..., None])
    for start, end in rng.integers(CROP, size=(rng.integers(4), 2, 2)).tolist():
        cv2.line(faded, start, end, (225, 220, 205))
    return faded


# Each kind, and how often it is drawn relative to the others.
KINDS: dict[Callable[[Pixels, Generator], Pixels], float] = {
    side_light: 4,
    dappled_light: 1,
    coloured_light: 1,
    backlight: 1,
    flash: 0.5,
    mask: 5,
    glasses: 1.5,
    hat: 1,
    hair: 1,
    obstacle: 1.5,
    noise: 0.7,
    motion: 0.7,
    jpeg: 0.7,
    old_print: 1,
    degrade: 2,
}
_ODDS = np.array([*KINDS.values()]) / sum(KINDS.values())


def spoil(crop: Pixels, rng: Generator) -> Pixels:
    """The crop with one or two faults."""
    count = 2 if rng.random() < _SECOND_FAULT else 1
    for number in rng.choice(len(KINDS), count, replace=False, p=_ODDS):
        crop = [*KINDS][number](crop, rng)
    return crop
