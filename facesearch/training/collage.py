"""Cuts heads and clutter out of pictures, and pastes them into others."""

import cv2
import numpy as np

from facesearch.arrays import Floats
from facesearch.boxes import Detections, corners_of, intersections, sizes
from facesearch.training.detector_photos import Example

_RADII = np.hypot(*np.mgrid[-1:1:48j, -1:1:48j])
_HIDDEN = 0.7  # a face with more of its box covered is ignored


def cut_out(example: Example, box: Floats, softness: float) -> Example:
    """The oval in the part of `box` that is inside the picture, with a fourth channel of opacity.

    It fades out over `softness` of its radius.
    """
    width, height = example.pixels.shape[1::-1]
    left, top = np.clip(box[:2], 0, (width - 1, height - 1)).astype(int).tolist()
    right, bottom = np.clip(box[2:], (left + 1, top + 1), (width, height)).astype(int).tolist()
    pixels = cv2.cvtColor(example.pixels[top:bottom, left:right], cv2.COLOR_RGB2RGBA)
    oval = (255 * ((1 - _RADII) / softness).clip(0, 1)).astype(np.uint8)
    pixels[..., 3] = cv2.resize(oval, pixels.shape[1::-1])
    rows = example.faces.rows() - (0, *(left, top) * 7)
    return Example(pixels, Detections.from_rows(rows))


def paste(front: Example, behind: Example) -> Example:
    """`front` is a cut-out on a canvas of the same size."""
    opacity = cv2.extractChannel(front.pixels, 3)
    x, y, width, height = cv2.boundingRect(opacity)
    if not width:
        return behind
    pixels, part = behind.pixels.copy(), np.s_[y : y + height, x : x + width]
    share = opacity[part].astype(np.float32) / 255
    colour = cv2.cvtColor(front.pixels[part], cv2.COLOR_RGBA2RGB)
    pixels[part] = cv2.blendLinear(colour, pixels[part], share, 1 - share)

    rows, boxes = behind.faces.rows(), behind.faces.boxes
    covered = intersections(boxes, corners_of([(x, y, width, height)]))[:, 0]
    rows[covered > _HIDDEN * sizes(boxes) ** 2, 0] = 0
    return Example(pixels, Detections.from_rows(np.concatenate([rows, front.faces.rows()])))
