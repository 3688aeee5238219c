"""What differs between two pictures that lie exactly over one another."""

from enum import Enum, auto

import cv2
import numpy as np

from facesearch.arrays import Floats, Mask, Pixels

_BLUR = 1.3
_CHROMA_BLUR = 3.0
_SAMPLES = 6000


class Difference(Enum):
    NONE = auto()  # no more than resizing and compression leave
    TONE = auto()  # colour, contrast or sharpness, all over
    INK_ON_FIRST = auto()
    INK_ON_SECOND = auto()
    CONTENT = auto()


def difference(a: Pixels, b: Pixels, covered: Mask) -> Difference:
    """`covered` is uint8, and marks the pixels that count."""
    where = np.flatnonzero(covered)
    if len(where) < 400:
        return Difference.CONTENT
    sample = where[np.random.default_rng(0).integers(len(where), size=_SAMPLES)]
    x, y = _smooth(a), _smooth(b)
    relief = np.maximum(_relief(x[0]), _relief(y[0]))

    residual = _gap(x, y)
    noise = float(np.quantile(residual.ravel()[sample], 0.9))
    changed = (residual > 2.5 + 3.5 * noise + 0.08 * relief) & (covered > 0)
    plain = noise < 4 and _same_tone(x, y, sample)
    if plain and not changed.any():
        return Difference.NONE if _same_sharpness(x[0], y[0], sample) else Difference.TONE
    if not plain:
        # Tone is predicted each way, since grey or clipped colours cannot be taken back.
        options = [np.abs(_predict(p, q[0], sample) - q[0]) for p, q in ((x, y), (y, x))]
        residual = min(options, key=lambda option: option.ravel()[sample].mean())
        noise = float(np.quantile(residual.ravel()[sample], 0.8))
        if noise > 6:
            return Difference.CONTENT
        changed = (residual > 7 + 4 * noise + 0.2 * relief) & (covered > 0)
        if changed.sum() <= 2:
            return Difference.TONE
    elif (residual[changed] < 7 + 3.5 * noise + 0.3 * relief[changed]).all() and _scattered(
        changed
    ):
        return Difference.TONE
    return _ink(a, b, changed)


def _smooth(pixels: Pixels) -> list[Floats]:
    """Luma and the two chromas, without the detail that codecs and resampling do not keep."""
    planes = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb))
    blurs = _BLUR, _CHROMA_BLUR, _CHROMA_BLUR
    return [
        cv2.GaussianBlur(plane.astype(np.float32), (2 * round(2.3 * blur) + 1,) * 2, blur)
        for plane, blur in zip(planes, blurs, strict=True)
    ]


def _relief(luma: Floats) -> Floats:
    """The range of values around each pixel. Resampling errs in proportion to it."""
    return cv2.morphologyEx(luma, cv2.MORPH_GRADIENT, np.ones((5, 5)))


def _gap(x: list[Floats], y: list[Floats]) -> Floats:
    luma, red, blue = map(cv2.absdiff, x, y)
    return cv2.max(luma, cv2.max(red, blue) * 0.5)


def _same_tone(x: list[Floats], y: list[Floats], sample: Floats) -> bool:
    """Whether each eighth of each plane's range is, on average, where it was."""
    for first, second, limit in zip(x, y, (1.5, 3.0, 3.0), strict=True):
        p, q = first.ravel()[sample], second.ravel()[sample]
        if np.abs((p - q)[np.argsort(p + q)].reshape(8, -1).mean(1)).max() > limit:
            return False
    return True


def _same_sharpness(x: Floats, y: Floats, sample: Floats) -> bool:
    p, q = (np.abs(cv2.Laplacian(luma, cv2.CV_32F).ravel()[sample]) for luma in (x, y))
    strong = p + q >= np.quantile(p + q, 0.8)
    return bool(0.86 < (p[strong].sum() + 1) / (q[strong].sum() + 1) < 1 / 0.86)


def _predict(source: list[Floats], luma: Floats, sample: Floats) -> Floats:
    """The best global change of tone from `source` to a luma, fitted without its outliers."""
    grey, red, blue = source[0] / 255, source[1] / 128 - 1, source[2] / 128 - 1
    knees = [np.maximum(grey - knee, 0) for knee in (0, 0.1, 0.25, 0.5, 0.7, 0.85)]
    terms = [*knees, red, blue, red * grey, blue * grey, red * red, blue * blue]
    inputs = np.column_stack([np.ones(len(sample)), *(term.ravel()[sample] for term in terms)])
    wanted, weights = luma.ravel()[sample], np.ones(len(sample))
    for _ in range(4):
        weighted = inputs.T * weights
        fit = np.linalg.solve(weighted @ inputs + 1e-3 * np.eye(len(weighted)), weighted @ wanted)
        weights = 1 / (1 + ((inputs @ fit - wanted) / 4) ** 2)
    predicted = np.full_like(luma, fit[0])
    for weight, term in zip(fit[1:].tolist(), terms, strict=True):
        cv2.scaleAdd(term, weight, predicted, predicted)
    return predicted


def _scattered(changed: Mask) -> bool:
    """A filter touches edges everywhere. Something that moved is in one place."""
    rows, columns = np.nonzero(changed)
    cells = rows * 6 // changed.shape[0] * 6 + columns * 6 // changed.shape[1]
    return len(np.unique(cells)) >= 6


def _ink(a: Pixels, b: Pixels, changed: Mask) -> Difference:
    """Writing is black, white or a pure colour in one picture only. Things that move are not."""
    near = cv2.dilate(changed.astype(np.uint8), np.ones((3, 3))) > 0
    if near.mean() > 0.35:
        return Difference.CONTENT
    p, q = a[near].astype(np.int16), b[near].astype(np.int16)
    gaps = np.abs(p - q).max(1)
    most = gaps >= np.quantile(gaps, 0.5)
    first, second = (_inked(pixels[most]) for pixels in (p, q))
    if max(first, second) < 0.5 or abs(first - second) < 0.2:
        return Difference.CONTENT
    return Difference.INK_ON_FIRST if first > second else Difference.INK_ON_SECOND


def _inked(colours: Pixels) -> float:
    """The share of (n, 3) colours at a corner of the colour cube; nearness counts for more."""
    distances = np.minimum(colours, 255 - colours).mean(1)
    return float((1 - distances / 60).clip(0, 1).mean())
