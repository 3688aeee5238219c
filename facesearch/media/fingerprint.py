"""A few hundred bytes that describe a whole picture, from which its copies can be guessed."""

import math

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels

SIDE = 20
GRID = 120
FINGERPRINT = np.dtype(
    [
        ("content", np.uint8, 4),  # left, top, right and bottom inside any frame, out of GRID
        ("thumbnail", np.uint8, (SIDE, SIDE)),  # of that content, in grey
        ("colours", np.uint8, 256),  # the roots of two histograms of its middle
    ]
)

_LEVELS = np.arange(256)
# Most colours are near grey, so the bins there are narrow.
_CHROMA = np.digitize(_LEVELS - 128, (-20, -9, -3, 4, 10, 21))
_COLOUR_BINS = np.stack([_LEVELS // 64, _CHROMA, _CHROMA], 1).astype(np.uint8)[None]
_EDGE_BINS = np.digitize(_LEVELS, (6, 18, 50)).astype(np.uint8)


def fingerprint(pixels: Pixels) -> bytes:
    """Of a picture that was resized to GRID × GRID."""
    small = cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)
    grey = cv2.extractChannel(small, 0)
    top, bottom = _inside_frame(grey)
    left, right = _inside_frame(grey[top:bottom].T)
    if (left, top, right, bottom) != (0, 0, GRID, GRID):
        small = cv2.resize(small[top:bottom, left:right], (GRID, GRID))
        grey = cv2.extractChannel(small, 0)
    thumbnail = cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA)

    # The margin is left out: that is where captions and the corners of a tilt are.
    middle = (slice(GRID // 12, -GRID // 12),) * 2
    binned = cv2.LUT(small[middle], _COLOUR_BINS)
    colours = cv2.calcHist([binned], [0, 1, 2], None, [4, 7, 7], [0, 4, 0, 7, 0, 7])
    edges = cv2.LUT(cv2.convertScaleAbs(cv2.Laplacian(grey[middle], cv2.CV_16S)), _EDGE_BINS)
    textures = cv2.calcHist([grey[middle], edges], [0, 1], None, [15, 4], [0, 256, 0, 4])
    roots = 255 * np.sqrt(np.concatenate([colours.ravel(), textures.ravel()]) / edges.size)
    return (
        bytes((left, top, right, bottom)) + thumbnail.tobytes() + roots.astype(np.uint8).tobytes()
    )


def blanked(packed: bytes, corners: Floats) -> bytes:
    """A fingerprint whose thumbnail shows nothing in these (n, 4) fractions of the picture."""
    record = np.frombuffer(packed, FINGERPRINT).copy()
    thumbnail, content = record["thumbnail"][0], record["content"][0] / GRID
    start, size = np.tile(content[:2], 2), np.tile(content[2:] - content[:2], 2)
    if not size.all():  # A video's shows nothing as it is.
        return packed
    for left, top, right, bottom in (SIDE * (corners - start) / size).clip(0, SIDE).tolist():
        if (part := thumbnail[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]).size:
            part[:] = part.mean()
    return record.tobytes()


def _inside_frame(grey: Pixels) -> tuple[int, int]:
    """The first and past-the-last rows of the content. A frame has plain rows at both ends."""

    def plain(rows: Pixels) -> Pixels:
        ordered = np.sort(rows, axis=1, kind="stable")
        return ordered[:, -GRID // 10] - ordered[:, GRID // 10] <= 4

    if grey.shape[1] > GRID // 4 and plain(grey[:: len(grey) - 1]).all():
        busy = np.flatnonzero(~plain(grey))
        if len(busy) and busy[-1] - busy[0] > GRID // 3:
            return int(busy[0]), int(busy[-1]) + 1
    return 0, len(grey)
