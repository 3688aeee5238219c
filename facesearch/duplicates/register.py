"""Lays one picture exactly over another, starting from a guess."""

import cv2
import numpy as np

from facesearch.arrays import Floats, Mask, Pixels

_SIDE = 320
_FEWEST_POINTS = 10
# Points of a true copy settle in a few steps, and those of a look-alike never do.
_SETTLED = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02


def in_pixels(width: int, height: int) -> Floats:
    """From places to pixel indices."""
    return np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]])


def shrunk(pixels: Pixels, zoom: float) -> Pixels:
    if zoom >= 1:
        return pixels
    size = tuple(max(round(side * zoom), 1) for side in pixels.shape[1::-1])
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def magnification(a: Pixels, b: Pixels, transform: Floats) -> Floats:
    """How many of b's pixels one of a's spans, along each of a's sides."""
    linear = transform[:2, :2] * np.array(b.shape[1::-1])[:, None] / a.shape[1::-1]
    return np.linalg.norm(linear, axis=0)


def overlay(
    a: Pixels, b: Pixels, transform: Floats, how: int = cv2.INTER_CUBIC
) -> tuple[Pixels, Mask]:
    """Picture a on b's pixels, and which of those it covers."""
    size = np.maximum(a.shape[1::-1] * np.minimum(magnification(a, b, transform), 1), 1)
    if (size < 0.98 * np.array(a.shape[1::-1])).any():
        a = cv2.resize(a, size.round().astype(int).tolist(), interpolation=cv2.INTER_AREA)
    target = b.shape[1::-1]
    matrix = (in_pixels(*target) @ transform @ np.linalg.inv(in_pixels(*a.shape[1::-1])))[:2]
    covered = cv2.warpAffine(
        np.ones(a.shape[:2], np.uint8), matrix, target, flags=cv2.INTER_NEAREST
    )
    return cv2.warpAffine(a, matrix, target, flags=how, borderMode=cv2.BORDER_REPLICATE), covered


def register(a: Pixels, b: Pixels, guess: Floats) -> Floats | None:
    """The transform from a to b that most of their detail agrees on, if there is one."""
    zoom = min(_SIDE / max(b.shape), 1.0)
    width, height = (max(round(side * zoom), 1) for side in b.shape[1::-1])
    if min(width, height) < 24:
        return None
    a, b = cv2.cvtColor(a, cv2.COLOR_RGB2GRAY), shrunk(cv2.cvtColor(b, cv2.COLOR_RGB2GRAY), zoom)
    frame, target, transform, points = in_pixels(width, height), _detail(b), guess, None
    for attempt in range(3):
        moved, covered = overlay(a, b, transform, cv2.INTER_LINEAR)
        if points is None:
            inner = cv2.erode(covered, np.ones((9, 9)), borderValue=0)
            points = cv2.goodFeaturesToTrack(target, 80, 0.02, max(width, height) / 20, mask=inner)
        if points is None or len(points) < _FEWEST_POINTS:
            return None
        levels = 1 if attempt else 3
        found, tracked, _ = cv2.calcOpticalFlowPyrLK(
            target, _detail(moved), points, points.copy(), None, None, (15, 15), levels, _SETTLED
        )
        good = tracked.ravel() > 0
        if good.sum() < _FEWEST_POINTS:
            return None
        tolerance = 0.5 if attempt else 1.0
        step, agree = cv2.estimateAffine2D(
            found[good], points[good], ransacReprojThreshold=tolerance, maxIters=300
        )
        if step is None or agree.sum() < max(
            _FEWEST_POINTS, (0.5 if attempt else 0.25) * len(points)
        ):
            return None
        if not 0.5 < np.linalg.det(step[:, :2]) < 2:
            return None
        transform = np.linalg.solve(frame, np.vstack([step, (0, 0, 1)]) @ frame @ transform)
        if np.abs((step - np.eye(2, 3)) @ ((0, width, 0), (0, 0, height), (1, 1, 1))).max() < 0.3:
            break
    return transform


def _detail(grey: Pixels) -> Pixels:
    """Local contrast, which a change of brightness or tone leaves alone."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.8)
    detail = smooth - cv2.blur(smooth, (17, 17))
    return cv2.convertScaleAbs(
        np.maximum(128 + 40 * detail / (cv2.blur(np.abs(detail), (17, 17)) + 3), 0)
    )
