"""What differs between two pictures that lie exactly over one another."""

from enum import Enum, auto

import cv2
import numpy as np

from facesearch.arrays import Floats, Ints, Mask, Pixels

_BLUR = 1.3
_CHROMA_BLUR = 3.0
_SAMPLES = 6000
# Tone curves are sums of these: a constant, and a ramp from each of several levels.
_CURVES = np.column_stack(
    [np.ones(256), (np.arange(256)[:, None] - (0, 20, 50, 90, 140, 175, 200, 225)).clip(0) / 255]
)


class Difference(Enum):
    NONE = auto()  # no more than resizing and compression leave
    TONE = auto()  # colour, contrast or sharpness, all over
    INK_ON_FIRST = auto()
    INK_ON_SECOND = auto()
    CONTENT = auto()


def difference(a: Pixels, b: Pixels, covered: Mask, faces: Mask) -> Difference:
    """Both masks are uint8. `covered` marks the pixels that count."""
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
        options = [
            np.abs(_predict(p, q, sample) - luma) for p, q, luma in ((a, b, y[0]), (b, a, x[0]))
        ]
        residual = min(options, key=lambda option: option.ravel()[sample].mean())
        noise = float(np.quantile(residual.ravel()[sample], 0.8))
        if noise > 6:
            return Difference.CONTENT
        changed = (residual > 6 + 4 * noise + 0.15 * relief) & (covered > 0)
        if changed.sum() <= 2:
            return Difference.TONE
    elif (residual[changed] < 7 + 3.5 * noise + 0.3 * relief[changed]).all() and _scattered(
        changed
    ):
        return Difference.TONE
    # Compression spreads an edge's error around it, so only the surer part is kept.
    changed &= residual > 0.15 * residual[changed].max()
    return _ink(a, b, changed, faces)


def _smooth(pixels: Pixels) -> list[Floats]:
    """Luma and the two chromas, without the detail that codecs and resampling do not keep."""
    planes = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb))
    return list(map(_blur, planes, (_BLUR, _CHROMA_BLUR, _CHROMA_BLUR), strict=True))


def _blur(plane: Pixels, sigma: float) -> Floats:
    return cv2.GaussianBlur(plane.astype(np.float32), (2 * round(2.3 * sigma) + 1,) * 2, sigma)


def _relief(luma: Floats) -> Floats:
    """The range of values around each pixel. Resampling errs in proportion to it."""
    return cv2.morphologyEx(luma, cv2.MORPH_GRADIENT, np.ones((5, 5)))


def _gap(x: list[Floats], y: list[Floats]) -> Floats:
    luma, red, blue = map(cv2.absdiff, x, y, strict=True)
    return cv2.max(luma, cv2.max(red, blue) * 0.5)


def _same_tone(x: list[Floats], y: list[Floats], sample: Ints) -> bool:
    """Whether each eighth of each plane's range is, in the main, where it was."""
    for first, second, limit in zip(x, y, (1.5, 3.0, 3.0), strict=True):
        p, q = first.ravel()[sample], second.ravel()[sample]
        if np.abs(np.median((p - q)[np.argsort(p + q)].reshape(8, -1), 1)).max() > limit:
            return False
    return True


def _same_sharpness(x: Floats, y: Floats, sample: Ints) -> bool:
    p, q = (np.abs(cv2.Laplacian(luma, cv2.CV_32F).ravel()[sample]) for luma in (x, y))
    strong = p + q >= np.quantile(p + q, 0.8)
    return bool(0.86 < (p[strong].sum() + 1) / (q[strong].sum() + 1) < 1 / 0.86)


def _predict(source: Pixels, target: Pixels, sample: Ints) -> Floats:
    """The smooth luma that a curve on each of the source's channels best makes of the target's.

    Outliers are left out of the fit, so that what was written or has moved stands out.
    """
    inputs = _CURVES[source.reshape(-1, 3)[sample]].reshape(len(sample), -1)
    wanted, weights = target.reshape(-1, 3)[sample] @ (0.299, 0.587, 0.114), np.ones(len(sample))
    for _ in range(3):
        weighted = inputs.T * weights
        fit = np.linalg.solve(weighted @ inputs + 1e-3 * np.eye(len(weighted)), weighted @ wanted)
        weights = 1 / (1 + ((inputs @ fit - wanted) / 6) ** 2)
    curves = (_CURVES @ fit.reshape(3, -1).T).astype(np.float32)
    return _blur(cv2.transform(cv2.LUT(source, curves[None]), np.ones((1, 3))), _BLUR)


def _scattered(changed: Mask) -> bool:
    """A filter touches edges everywhere. Something that moved is in one place."""
    rows, columns = np.nonzero(changed)
    cells = rows * 6 // changed.shape[0] * 6 + columns * 6 // changed.shape[1]
    return len(np.unique(cells)) >= 6


def _ink(a: Pixels, b: Pixels, changed: Mask, faces: Mask) -> Difference:
    """Writing runs in lines, adds edges, and is near black, white or a pure colour.

    Whatever else has changed, or has changed in a face, makes a different photo.
    """
    if changed.mean() > 0.3 or faces[changed].mean() > 0.7 or not _in_lines(changed):
        return Difference.CONTENT
    near = cv2.dilate(changed.astype(np.uint8), np.ones((3, 3))) > 0
    greys = (cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (a, b))
    edges = [np.abs(cv2.Laplacian(grey, cv2.CV_16S)[near]).mean() + 2 for grey in greys]
    gaps = cv2.absdiff(a, b)[near].sum(1)
    inks = [_inked(pixels[near][gaps >= np.quantile(gaps, 0.8)]) for pixels in (a, b)]
    for side, found in enumerate((Difference.INK_ON_FIRST, Difference.INK_ON_SECOND)):
        gain = np.log2(edges[side] / edges[1 - side])
        on_a_bar = inks[side] > 0.75 and inks[1 - side] < 0.4
        if on_a_bar or (gain > 0.3 and inks[side] > 0.1 and gain + 2 * inks[side] > 1.2):
            return found
    return Difference.CONTENT


def _in_lines(changed: Mask) -> bool:
    """Whether all that changed lies in long, thin bands, across or down the picture."""

    def is_line(band: Mask) -> bool:
        columns = np.flatnonzero(band.any(0))
        length = int(columns[-1] - columns[0])
        return length > max(3 * len(band), max(changed.shape) / 12) and len(columns) > length / 4

    for marks in (changed, changed.T):
        rows = np.flatnonzero(marks.any(1))
        runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1 + len(marks) // 60) + 1)
        strays = [band.sum() for run in runs if not is_line(band := marks[run[0] : run[-1] + 1])]
        if len(strays) < len(runs) and sum(strays) <= 4:
            return True
    return False


def _inked(colours: Pixels) -> float:
    """The share of (n, 3) colours at a corner of the colour cube; nearness counts for more."""
    distances = np.minimum(colours, 255 - colours).mean(1)
    return float((1 - distances / 60).clip(0, 1).mean())
