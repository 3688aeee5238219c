"""Shows, or fails to show, that one version of a picture was made from another.

Looking alike is not enough, so the copy is made again. The source is shrunk to the copy's size,
and the two are compared in JPEG's cosine coefficients. JPEG rounds each coefficient to a multiple
of its step, so a true copy is within half a step of its source everywhere, and its errors are
spread evenly over that range. A retouch or another exposure goes past the half step. A "source"
that was itself made from the copy, such as an upscale, lies much closer than that, or no longer
fits.

The limits were set on the duplicate benchmark's tuning photos.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facesearch.arrays import Floats, Pixels

BLOCK = 8
_DCT = cv2.dct(np.eye(BLOCK, dtype=np.float32), flags=cv2.DCT_ROWS).T
_BASIS = np.kron(_DCT, _DCT).T  # from a block's 64 pixels to its 64 coefficients
_FREQUENCY = np.add.outer(np.arange(BLOCK), np.arange(BLOCK)).ravel()
_DETAIL = _FREQUENCY > 0
_LOW = _DETAIL & (_FREQUENCY <= 3)
_PILLOW_FILTERS = [Image.Resampling[name] for name in ("LANCZOS", "BICUBIC", "BILINEAR", "BOX")]
_OPENCV_FILTERS = cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_CUBIC
_BLOCKS_FITTED = 1500
_REFITS = 4
_BLOCKS_AT_ONCE = 16_384

_SLACK = 1.0  # in a coefficient, from rounding pixels to whole numbers
_FILTER_SLACK = 0.01  # more, for each unit of a block's contrast, where the copy was resampled
_MOST_MISFITS = 0.025  # of the coefficients that are not zero; true copies have under 0.02
# A spot is what is left of the errors at one pixel, in grey levels, once rounding is allowed for.
_SPOT, _SPOT_PER_CONTRAST = 1.2, 0.09
_CLIPPED_SPOT = 5  # times as much in blocks with pure black, white or colours, which err more
_LEAST_STEP = 3  # Finer ones are lost in the slack.
_FEWEST_COEFFICIENTS = 200
# Of evenly spread errors, half are in the outer half of the range. Of any bell-shaped noise, under
# 0.42 are. At one size the source's own rounding bunches them, and the misfits tell more.
_LEAST_OUTER_RESIZED, _LEAST_OUTER_SAME_SIZE = 0.45, 0.3
_LEAST_UNEXPLAINED = 0.04  # errors too large to come from rounding the copy to make the source
_ENLARGED_BELOW = 1.3  # a ratio of errors: about 1.15 for an upscale, and 2 for an original
_MUCH_FINER = 2  # a ratio of steps
_MOST_BEYOND = 0.03  # of the low frequencies of two copies


@dataclass
class _Tally:
    """Counts of coefficients."""

    telling: int = 0  # not zero in the copy, or in the source once rounded
    misfits: int = 0  # of those, further than half a step from the source's
    coarse: int = 0  # not zero in the copy, and with a step that can be seen
    outer: int = 0  # of those, between a quarter and a half step from the source's
    unexplained: int = 0  # of those, further from the source's than its own rounding
    spot: float = 0  # the worst, as a share of what is allowed


def is_compressed_from(
    luma: Pixels, colours: Pixels, steps: Floats, source: Pixels, source_steps: Floats | None
) -> bool:
    """Whether a JPEG was made from the source's luma, by shrinking it or by compressing it more.

    `source_steps` are those of a JPEG source of the same size, and otherwise None.
    """
    tally = _tally(luma, colours, steps.ravel(), source, source_steps)
    resized = source_steps is None
    return (
        tally.coarse >= _FEWEST_COEFFICIENTS
        and tally.spot <= 1
        and tally.misfits <= _MOST_MISFITS * tally.telling
        and tally.outer
        >= (_LEAST_OUTER_RESIZED if resized else _LEAST_OUTER_SAME_SIZE) * tally.coarse
        and (resized or tally.unexplained >= _LEAST_UNEXPLAINED * tally.coarse)
    )


def is_shrunk_from(copy: Pixels, source: Pixels) -> bool:
    """Whether a common filter makes exactly this lossless RGB copy from the source."""
    exact = any(np.array_equal(copy, one) for one in _resized(source, copy))
    return exact and _remaking_error(copy, source) > _SLACK / 2  # or it works both ways


def looks_enlarged(large: Pixels, small: Pixels) -> bool:
    """Whether enlarging explains two lumas about as well as shrinking. This is only a hint."""
    return _remaking_error(small, large) < _ENLARGED_BELOW * _remaking_error(large, small)


def looks_refined(luma: Pixels, steps: Floats, other: Pixels, other_steps: Floats) -> bool:
    """Whether a much finer JPEG holds no more than a coarser one, as a resave of it would. This
    too is only a hint."""
    gaps = np.abs(_sampled(luma.astype(np.float32) - other))
    finer = _MUCH_FINER * steps.mean() < other_steps.mean()
    return bool(finer and (gaps > steps.ravel() / 2 + _SLACK).mean() < _MOST_MISFITS)


def _remaking_error(source: Pixels, target: Pixels) -> float:
    return min(float(cv2.absdiff(one, target).mean()) for one in _resized(source, target))


def _resized(source: NDArray[Any], like: Pixels) -> Iterator[NDArray[Any]]:
    """The source at another picture's size, by each common filter."""
    size, picture = like.shape[1::-1], Image.fromarray(source)
    yield from (np.asarray(picture.resize(size, how)) for how in _PILLOW_FILTERS)
    yield from (cv2.resize(source, size, interpolation=how) for how in _OPENCV_FILTERS)


def beyond_rounding(a: Pixels, b: Pixels, steps: Floats) -> bool:
    """Whether two pictures of one size differ by more than half of these (8, 8) steps, as two
    exposures of a still scene do."""
    gaps = np.abs(_sampled(a.astype(np.float32) - b))
    return bool((gaps > steps.ravel() / 2 + 1.5 * _SLACK)[:, _LOW].mean() > _MOST_BEYOND)


def _tally(
    luma: Pixels,
    colours: Pixels,
    steps: Floats,
    source: Pixels,
    source_steps: Floats | None,
) -> _Tally:
    resized, tally = source_steps is None, _Tally()
    own, remade = blocks(luma), blocks(_resampled(source, luma, steps))
    # Resampling clips each colour, and a decoder clips luma.
    inside = cv2.inRange(colours, (1, 1, 1), (254, 254, 254)) if resized else (luma % 255 > 0)
    unclipped = blocks(inside).min(1) > 0
    # Either file may store the picture on its side.
    rounding = 0 if source_steps is None else np.maximum(source_steps, source_steps.T).ravel() / 2
    for start in range(0, len(own), _BLOCKS_AT_ONCE):
        part = slice(start, start + _BLOCKS_AT_ONCE)
        copy, wanted = ((one[part] - np.float32(128)) @ _BASIS for one in (own, remade))
        errors, clear = np.abs(copy - wanted), unclipped[part, None]
        contrast = resized * np.sqrt(np.square(copy[:, 1:]).mean(1, keepdims=True))
        excess = errors - steps / 2 - _SLACK

        spots = np.abs((np.sign(copy - wanted) * excess.clip(0)) @ _BASIS.T)
        allowed = (_SPOT + _SPOT_PER_CONTRAST * contrast) * np.where(clear, 1, _CLIPPED_SPOT)
        tally.spot = max(tally.spot, float((spots / allowed).max()))

        telling = clear & (np.maximum(np.abs(copy), np.abs(wanted)) > steps / 2)
        tally.telling += telling.sum()
        tally.misfits += (telling & (excess > _FILTER_SLACK * contrast)).sum()
        coarse = clear & (np.abs(copy) > steps / 2) & (steps >= _LEAST_STEP) & _DETAIL
        tally.coarse += coarse.sum()
        tally.outer += (coarse & (errors > steps / 4) & (errors < (steps + _SLACK) / 2)).sum()
        tally.unexplained += (coarse & (errors > rounding + 0.7 * _SLACK)).sum()
    return tally


def blocks(luma: NDArray[Any]) -> NDArray[Any]:
    """(n, 64): the whole blocks on JPEG's grid."""
    rows, columns = (side // BLOCK for side in luma.shape)
    whole = luma[: BLOCK * rows, : BLOCK * columns]
    return whole.reshape(rows, BLOCK, columns, BLOCK).swapaxes(1, 2).reshape(-1, BLOCK**2)


def _resampled(source: Pixels, copy: Pixels, steps: Floats) -> Pixels | Floats:
    """The source at the copy's size, through the resampling filter that best gives the copy.

    That filter is a mix of the common ones, with a shift of under a pixel. It is fitted by least
    squares: first on all errors, and then on how far they pass half a step, since rounding
    alone makes a copy look softer than its filter left it.
    """
    if source.shape == copy.shape:
        return source
    first, *others = _resized(source.astype(np.float32), copy)
    terms = [other - first for other in others]
    for axis, slope in enumerate(np.gradient(first)):
        along = np.linspace(-1, 1, first.shape[axis], dtype=np.float32)
        terms += [slope, slope * np.expand_dims(along, 1 - axis)]

    wanted, *parts = (_sampled(plane).ravel() for plane in (copy - first, *terms))
    inputs, allowed = np.column_stack(parts), np.resize(steps / 2, len(wanted))
    weights = _least_squares(inputs, wanted)
    for _ in range(_REFITS):
        errors = wanted - inputs @ weights
        over = np.abs(errors) > allowed
        weights += _least_squares(inputs[over], (errors - np.sign(errors) * allowed)[over])
    return sum((weight * term for weight, term in zip(weights, terms, strict=True)), first)


def _sampled(plane: Floats) -> Floats:
    """The coefficients of some blocks, spread over the picture."""
    every = blocks(plane)
    return every[:: len(every) // _BLOCKS_FITTED + 1] @ _BASIS


def _least_squares(inputs: Floats, wanted: Floats) -> Floats:
    ridge = np.eye(inputs.shape[1], dtype=np.float32)  # The filters are nearly alike.
    return np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ wanted)
