"""Resizing without aliasing."""

import cv2

from facesearch.arrays import Pixels


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Exact halving and bilinear steps are OpenCV's fast cases."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        even = pixels[: pixels.shape[0] // 2 * 2, : pixels.shape[1] // 2 * 2]
        pixels = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if pixels.shape[:2] == (height, width):
        return pixels
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
