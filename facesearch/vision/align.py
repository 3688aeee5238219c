"""Similarity alignment of a face to the five-point template."""

import math
from typing import Any

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.model.crop import CROP

# Eyes, nose and mouth corners in the 112 px frame that most face models share.
_STANDARD = np.array([[38.3, 51.7], [73.5, 51.5], [56.0, 71.7], [41.5, 92.4], [70.7, 92.2]])
_ZOOM = 10 / 13
STANDARD_TO_CROP = np.array(
    [[_ZOOM, 0, CROP / 2 - 56.0 * _ZOOM], [0, _ZOOM, CROP / 2 - 59.3 * _ZOOM]]
)


def transform(points: Floats, matrix: Floats) -> Floats:
    """Apply a 2×3 matrix to points of shape (..., 2)."""
    return points @ matrix[:, :2].T + matrix[:, 2]


TEMPLATE = transform(_STANDARD, STANDARD_TO_CROP)


def similarity(source: Floats, target: Floats = TEMPLATE) -> Floats:
    """The least-squares turn, zoom and shift (2×3) that takes (n, 2) points onto others."""
    s, t = source @ (1, 1j), target @ (1, 1j)
    s_mean, t_mean = s.sum() / len(s), t.sum() / len(t)
    s = s - s_mean
    turn = np.vdot(s, t - t_mean) / max(np.vdot(s, s).real, 1e-9)
    shift = t_mean - turn * s_mean
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def zoom_of(matrix: Floats) -> float:
    """Output pixels for each input pixel, under a similarity transform."""
    return math.hypot(matrix[0, 0], matrix[1, 0])


def shrink_step(matrix: Floats) -> int:
    """How many input pixels to average along each side of an output pixel."""
    return int(1 / max(zoom_of(matrix), 1e-3) + 0.4)


def source_corners(matrix: Floats, side: int = CROP) -> Floats:
    """The (4, 2) points that a transform takes to the corners of a square."""
    square = np.array([[0, 0], [side, 0], [0, side], [side, side]])
    return transform(square, cv2.invertAffineTransform(matrix))


def warp(pixels: Pixels, matrix: Floats, side: int) -> Pixels:
    """Resample a square under a similarity transform, black outside the picture.

    Bilinear sampling aliases when it shrinks much, so the region is first shrunk by area.
    """
    step = shrink_step(matrix)
    if step > 1:
        corners = source_corners(matrix, side)
        low = np.maximum(corners.min(0) - step, 0).astype(int)
        high = np.minimum(corners.max(0) + 2 * step, pixels.shape[1::-1]).astype(int)
        width, height = ((high - low) // step).tolist()
        if min(width, height) < 1:
            return np.zeros((side, side, pixels.shape[2]), np.uint8)
        region = pixels[low[1] : low[1] + height * step, low[0] : low[0] + width * step]
        pixels = cv2.resize(region, (width, height), interpolation=cv2.INTER_AREA)
        origin = transform(low + (step - 1) / 2, matrix)
        matrix = np.column_stack([matrix[:, :2] * step, origin])
    return cv2.warpAffine(pixels, matrix, (side, side), flags=cv2.INTER_LINEAR)


def align(pixels: Pixels, landmarks: Floats) -> Pixels:
    """The (CROP, CROP, 3) aligned crop of the face with these (5, 2) landmarks."""
    return warp(pixels, similarity(landmarks), CROP)


def view[Crops: Any](crops: Crops, side: int) -> Crops:
    """The (n, side, side, 3) middles of (n, CROP, CROP, 3) crops."""
    margin = (CROP - side) // 2
    return crops[:, margin : margin + side, margin : margin + side]
