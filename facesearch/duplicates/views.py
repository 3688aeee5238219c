"""Guesses from two thumbnails how one picture lies in another: turned, mirrored, cropped or tilted.

A view is a window on a thumbnail. Its code is a few dozen cosine coefficients, evened out so that
the sky above the ground does not make all photos alike. Codes are linear in the thumbnail, so one
matrix product gives those of every view.
"""

import itertools
from functools import cache

import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.media.fingerprint import SIDE
from facesearch.model.maths import unit

_KEPT = 14  # frequencies each way that are taken from a thumbnail
_CODED = 7
_MIDDLE = 0.84  # the part of a view that is coded, which leaves out captions and corners
_STEP = 0.07
_LEAST_AREA = 0.47


def window(left: float, top: float, right: float, bottom: float) -> Floats:
    """The transform from places in a window to places in the picture around it."""
    return np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])


def about_centre(linear: Floats) -> Floats:
    return np.vstack([np.column_stack([linear, 0.5 - linear.sum(1) / 2]), (0, 0, 1)])


TURNS = [
    about_centre(np.diag(signs)[::order])
    for order in (1, -1)
    for signs in itertools.product((1.0, -1.0), repeat=2)
]
"""The eight ways to turn and mirror a picture."""


@cache
def views() -> Floats:
    """(v, 3, 3) transforms from each view to the whole thumbnail. The first is the whole."""
    spans = [
        (_STEP * start, 1 - _STEP * (cut - start)) for cut in range(8) for start in range(cut + 1)
    ]
    found = [
        window(left, top, right, bottom)
        for (left, right), (top, bottom) in itertools.product(spans, repeat=2)
        if (right - left) * (bottom - top) >= _LEAST_AREA
    ]
    angles = np.radians([-10, -7, -4, 4, 7, 10])
    for angle, shape, zoom in itertools.product(angles, (0.7, 1, 1.4), (0.76, 0.84, 0.92, 1, 1.12)):
        cos, sin = np.cos(angle), np.sin(angle)
        found.append(about_centre(zoom * np.array([[cos, -sin / shape], [sin * shape, cos]])))
    return np.array(found)


def _cosines(places: Floats, count: int) -> Floats:
    return np.cos(np.pi * places.clip(0, 1)[..., None] * np.arange(count, dtype=places.dtype))


def _analysis(samples: int, count: int) -> Floats:
    """(samples², count²), from a grid of values to the weights of cosines."""
    one_way = np.linalg.pinv(_cosines((np.arange(samples) + 0.5) / samples, count)).T
    return np.kron(one_way, one_way)


def _coder(transforms: Floats) -> Floats:
    """(_KEPT², views × code): from a spectrum to the codes of these views of it."""
    line = 0.5 + _MIDDLE * ((np.arange(14) + 0.5) / 14 - 0.5)
    grid = np.stack([*np.meshgrid(line, line), np.ones((14, 14))]).reshape(3, -1)
    x, y = (
        _cosines(row, _KEPT) for row in (transforms @ grid).swapaxes(0, 1)[:2].astype(np.float32)
    )
    sampled = (y[..., None] * x[..., None, :]).reshape(len(transforms), 14 * 14, -1)
    frequency = np.hypot(*np.indices((_CODED, _CODED))).ravel()
    evened = (_analysis(14, _CODED) * frequency)[:, 1:].astype(np.float32)
    return np.vstack(list(evened.T @ sampled)).T


@cache
def _view_coder() -> Floats:
    return _coder(views())


def spectra(thumbnails: Pixels) -> Floats:
    return thumbnails.reshape(len(thumbnails), -1) @ _analysis(SIDE, _KEPT).astype(np.float32)


def view_codes(spectrum: Floats) -> Floats:
    """(n, views, code), of unit length."""
    codes = (spectrum @ _view_coder()).reshape(len(spectrum), len(views()), -1)
    codes /= np.sqrt(np.vecdot(codes, codes) + 1e-6)[..., None]
    return codes


def turned_codes(spectrum: Floats) -> Floats:
    """(n, 8, code), of unit length: of each whole picture, seen through each of TURNS."""
    return unit((spectrum @ _coder(np.array(TURNS))).reshape(len(spectrum), len(TURNS), -1))


def layouts(turned: Floats) -> Floats:
    """(n, code) vectors that no turn or mirror changes."""
    upright, sideways = np.sqrt(np.abs(turned[:, 0])), np.sqrt(np.abs(turned[:, 4]))
    rows, columns = np.indices((_CODED, _CODED)).reshape(2, -1)[:, 1:]
    return np.where(rows >= columns, upright + sideways, np.abs(upright - sideways))
