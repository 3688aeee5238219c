"""How much a face shows of who it is."""

import math

import cv2

from facesearch.arrays import Floats, Pixels
from facesearch.defaults import WEAK
from facesearch.vision.orientation import LIKELY

# What each measure is for a face whose quality is WEAK.
_SPAN = 23.0  # pixels from the eyes to the mouth and across, as in a face about 40 px wide
_TURN = 0.45  # nearly a profile
_DETAIL = 0.11  # the finest detail's share of the contrast


def turn(landmarks: Floats) -> float:
    """How far a head is turned: its nose's offset from the middle, in eyes-to-mouth distances."""
    _, down, nose = _axes(landmarks)
    return abs((nose / down).imag)


def _axes(landmarks: Floats) -> tuple[complex, complex, complex]:
    """From eye to eye, and from between the eyes to the mouth and to the nose."""
    left_eye, right_eye, nose, *corners = (complex(x, y) for x, y in landmarks.tolist())
    eyes, mouth = (left_eye + right_eye) / 2, sum(corners) / 2
    return right_eye - left_eye, (mouth - eyes) or 1e-6, nose - eyes


def quality(landmarks: Floats, crop: Pixels, score: float) -> float:
    """From 0 to 1, by the worst of size, pose, sharpness and the detector's score."""
    across, down, _ = _axes(landmarks)
    middle = cv2.cvtColor(crop[28:76, 26:70], cv2.COLOR_RGB2GRAY)
    edges = cv2.Laplacian(cv2.GaussianBlur(middle, (3, 3), 0), cv2.CV_16S)
    detail = cv2.meanStdDev(edges)[1].item() / (cv2.meanStdDev(middle)[1].item() + 4)
    span = math.hypot(abs(down), abs(across))
    sure = WEAK + 3 * (score - LIKELY)
    frontal = _TURN / max(turn(landmarks), 1e-6)
    return min(1.0, max(sure, 0.0), WEAK * min(span / _SPAN, frontal, detail / _DETAIL))
