"""Tells from the pixels which of two versions of a picture was made from the other."""

import cv2
import numpy as np
from PIL import Image

from facesearch.arrays import Floats, Pixels
from facesearch.vision.decode import UPRIGHT

_SIDE = 768  # of the middle part that is examined
_LOW = np.add.outer(np.arange(8), np.arange(8)) <= 3  # frequencies that survive resampling
_DCT = cv2.dct(np.eye(8, dtype=np.float32), flags=cv2.DCT_ROWS).T


def as_stored(pixels: Pixels, orientation: int) -> Pixels:
    """Undo EXIF's turn, which puts JPEG's blocks back on their grid."""
    way = UPRIGHT.get({6: 8, 8: 6}.get(orientation, orientation))
    return pixels if way is None else np.asarray(Image.fromarray(pixels).transpose(way))


def _coefficients(luma: Pixels) -> Floats:
    """(blocks, 8, 8), of the middle's blocks on JPEG's grid."""
    spans = [(max(n - _SIDE, 0) // 16 * 8, min(n, _SIDE) // 8) for n in luma.shape]
    (top, rows), (left, columns) = spans
    part = luma[top : top + 8 * rows, left : left + 8 * columns].astype(np.float32) - 128
    return _DCT @ part.reshape(rows, 8, columns, 8).swapaxes(1, 2).reshape(-1, 8, 8) @ _DCT.T


def _resized(luma: Pixels, like: Pixels, how: Image.Resampling) -> Pixels:
    return np.asarray(Image.fromarray(luma).resize(like.shape[::-1], how))


def keeps_rounding(luma: Pixels, jpeg: Pixels, steps: Floats) -> bool:
    """Whether a picture bears the rounding errors of a JPEG, and so was made from it.

    A JPEG's source differs from it by errors spread evenly over each step, whose median size is a
    quarter of the step. A picture made from the JPEG lies much closer than that.
    """
    own = _coefficients(jpeg)
    telling = (np.abs(own) > steps / 2) & (np.abs(own) < 4.5 * steps) & _LOW & (steps >= 3)
    errors = (_coefficients(_resized(luma, jpeg, Image.Resampling.LANCZOS)) - own) / steps
    return bool(telling.sum() > 200 and np.median(np.abs(errors[telling])) < 0.19)


def is_enlargement(large: Pixels, small: Pixels) -> bool:
    """Whether enlarging the small one explains the pair better than shrinking the large one."""
    ways = Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS

    def misfit(source: Pixels, target: Pixels, *more: Image.Resampling) -> float:
        tried = (cv2.absdiff(_resized(source, target, how), target) for how in (*ways, *more))
        return min(float(gap.mean()) for gap in tried)

    up = misfit(small, large, Image.Resampling.NEAREST)
    return up < 1.5 and up < 0.9 * misfit(large, small, Image.Resampling.BOX)


def beyond_rounding(a: Pixels, b: Pixels, steps: Floats) -> bool:
    """Whether two pictures of one size differ by more than compression with these steps can
    explain, as two exposures of a still scene do."""
    gaps = np.abs(_coefficients(a) - _coefficients(b))
    return bool((gaps > steps / 2 + 1.5)[:, _LOW].mean() > 0.1)
