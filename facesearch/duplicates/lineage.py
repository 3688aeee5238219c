"""Tells from the pixels which of two versions of a picture was made from the other."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from facesearch.arrays import Floats, Pixels
from facesearch.vision.decode import UPRIGHT

_REMADE = 0.05  # clipped colours keep a true source from fitting exactly
_SIDE = 768  # of the middle part that is examined
_LOW = np.add.outer(np.arange(8), np.arange(8)) <= 3  # frequencies that survive resampling
_DCT = cv2.dct(np.eye(8, dtype=np.float32), flags=cv2.DCT_ROWS).T


@dataclass(frozen=True)
class Pair:
    """The lumas of a version and of the other, turned as the version's file stores its own."""

    own: Pixels
    other: Pixels
    steps: Floats | None  # (8, 8): the version's quantisation, if that is known

    @classmethod
    def seen_from(
        cls, orientation: int, steps: Floats | None, own: Pixels, other: Pixels
    ) -> "Pair":
        way = UPRIGHT.get({6: 8, 8: 6}.get(orientation, orientation))
        if way is not None:
            own, other = (np.asarray(Image.fromarray(luma).transpose(way)) for luma in (own, other))
        return cls(own, other, steps)

    def misfit(self) -> float:
        """How far this version is from being the other, compressed: a share of coefficients."""
        assert self.steps is not None
        own, other = _coefficients(self.own), _coefficients(self.other)
        telling = np.maximum(np.abs(own), np.abs(other)) > np.maximum(self.steps / 2, 2)
        return float(
            ((np.abs(own - other) > self.steps / 2 + 0.7) & telling).sum() / (telling.sum() + 1)
        )


def source_of(first: Pair, second: Pair) -> int | None:
    """Which of two versions the other was made from, if the pixels say."""
    pairs = first, second
    if first.own.size != second.own.size:
        small = int(second.own.size < first.own.size)
        return small if _was_enlarged(pairs[small]) else None
    # Compressing a source again gives its copy exactly. Where that works both ways, the copy is
    # the finer one: nothing coarser could have given all of its digits.
    known = {n: pair.misfit() for n, pair in enumerate(pairs) if pair.steps is not None}
    coarseness = {
        n: float(pair.steps.mean()) for n, pair in enumerate(pairs) if pair.steps is not None
    }
    if len(known) == 1:
        ((n, misfit),) = known.items()
        return 1 - n if misfit < _REMADE / 5 else None
    remade = sorted((coarseness[n], misfit, n) for n, misfit in known.items() if misfit < _REMADE)
    if len(remade) == 2 and remade[1][0] < 1.4 * remade[0][0]:  # too alike in coarseness to tell
        remade.sort(key=lambda found: found[1])
        if remade[1][1] - remade[0][1] < 0.002:
            return None
    return 1 - remade[0][2] if remade else None


def _was_enlarged(small: Pair) -> bool:
    if small.steps is None:
        return False
    if np.median(small.steps[:3, :3]) >= 3:
        return _keeps_rounding(small.other, small.own, small.steps)
    return _is_enlargement(small.other, small.own)


def _coefficients(luma: Pixels) -> Floats:
    """(blocks, 8, 8), of the middle's blocks on JPEG's grid."""
    spans = [(max(n - _SIDE, 0) // 16 * 8, min(n, _SIDE) // 8) for n in luma.shape]
    (top, rows), (left, columns) = spans
    part = luma[top : top + 8 * rows, left : left + 8 * columns].astype(np.float32) - 128
    return _DCT @ part.reshape(rows, 8, columns, 8).swapaxes(1, 2).reshape(-1, 8, 8) @ _DCT.T


def _resized(luma: Pixels, like: Pixels, how: Image.Resampling) -> Pixels:
    return np.asarray(Image.fromarray(luma).resize(like.shape[::-1], how))


def _keeps_rounding(luma: Pixels, jpeg: Pixels, steps: Floats) -> bool:
    """Whether a picture bears the rounding errors of a JPEG, and so was made from it.

    A JPEG's source differs from it by errors spread evenly over each step, whose median size is a
    quarter of the step. A picture made from the JPEG lies much closer than that.
    """
    own = _coefficients(jpeg)
    telling = (np.abs(own) > steps / 2) & (np.abs(own) < 4.5 * steps) & _LOW & (steps >= 3)
    errors = (_coefficients(_resized(luma, jpeg, Image.Resampling.LANCZOS)) - own) / steps
    return bool(telling.sum() > 200 and np.median(np.abs(errors[telling])) < 0.19)


def _is_enlargement(large: Pixels, small: Pixels) -> bool:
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
    return bool((gaps > steps / 2 + 1.5)[:, _LOW][:, 1:].mean() > 0.1)
