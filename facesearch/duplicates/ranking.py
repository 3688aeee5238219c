"""Which of two versions of a photo is shown as the keeper. This never makes a file removable."""

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.duplicates.differences import Difference
from facesearch.duplicates.version import Version
from facesearch.duplicates.windows import inside, shares


def first_that_decides(*tests: tuple[float, float, float, str]) -> tuple[int | None, str]:
    """Each test gives a value for each version, the gap that counts, and words for the higher."""
    for first, second, gap, why in tests:
        if abs(float(first) - float(second)) > gap:
            return int(second > first), why
    return None, ""


def least_edited(
    a: Version, b: Version, transform: Floats, found: Difference
) -> tuple[int | None, str]:
    def colourful(version: Version) -> bool:
        return bool(np.ptp(version.coarse.pixels[::8, ::8], axis=2).mean() > 1.5)

    def tones(version: Version) -> float:
        """Their range, less what is clipped: an edit narrows the one or adds to the other."""
        values = version.coarse.pixels[::5, ::5].ravel()
        counts = np.bincount(values, minlength=256) / values.size
        darkest, lightest = np.cumsum(counts).searchsorted((0.0005, 0.9995))
        return float((lightest - darkest) / 255 - counts[:3].sum() - counts[-3:].sum())

    shown = shares(np.eye(3), np.eye(3), transform)
    content = shares(a.content, b.content, transform)
    # What one has beyond the other is more of the scene, unless it is a frame or blank corners.
    blank = (
        _blank_beyond(a.coarse.pixels, np.linalg.inv(transform)),
        _blank_beyond(b.coarse.pixels, transform),
    )
    framed = abs(content[0] - content[1]) < 0.04 < abs(shown[0] - shown[1])
    detail = abs(np.linalg.det(transform)) * b.area / a.area
    return first_that_decides(
        (not blank[0], not blank[1], 0, "it has no frame or blank corners"),
        (framed * shown[0], framed * shown[1], 0.02, "it has no frame"),
        (shown[1], shown[0], 0.02, "it shows the most"),
        (
            found == Difference.INK_ON_SECOND,
            found == Difference.INK_ON_FIRST,
            0,
            "nothing is written on it",
        ),
        (colourful(a), colourful(b), 0, "it is in colour"),
        (a.facts.from_camera, b.facts.from_camera, 0, "it has the camera's data"),
        (1, detail, 0.05, "it has the most pixels"),
        (tones(a), tones(b), 0.03, "it has the widest range of tones"),
    )


def _blank_beyond(pixels: Pixels, other: Floats) -> bool:
    """Whether a picture has a part outside the other's outline, and that part is one colour."""
    beyond = pixels[cv2.dilate(inside([other], pixels), np.ones((7, 7))) == 0][::7].astype(np.int16)
    return len(beyond) > 20 and bool(
        (np.abs(beyond - np.median(beyond, 0)).max(1) < 6).mean() > 0.85
    )
