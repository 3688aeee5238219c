"""Parts of a picture, each given by the transform from its places to the picture's."""

import cv2
import numpy as np

from facesearch.arrays import Floats, Mask, Pixels
from facesearch.duplicates.register import in_pixels

SQUARE = np.array([[0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1]], float)


def shares(a: Floats, b: Floats, transform: Floats) -> tuple[float, float]:
    """How much of each of two windows the other shows too."""
    outlines = [(window @ SQUARE)[:2].T.astype(np.float32) for window in (transform @ a, b)]
    shared = cv2.intersectConvexConvex(*(1000 * outline for outline in outlines))[0] / 1e6
    first, second = (shared / max(cv2.contourArea(outline), 1e-9) for outline in outlines)
    return first, second


def inside(windows: list[Floats], pixels: Pixels) -> Mask:
    mask, frame = np.zeros(pixels.shape[:2], np.uint8), in_pixels(*pixels.shape[1::-1])
    for window in windows:
        cv2.fillConvexPoly(mask, (frame @ window @ SQUARE)[:2].T.round().astype(np.int32), 1)
    return mask
