"""Hashes of 256 bits that recognise one shot, however it was turned, resized or saved.

Each bit is the sign of a random projection of the picture's detail (Charikar, 2002), so the share
of bits that differ is the angle between two pictures, over π. No picture can be made from one.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import blake3
import cv2
import numpy as np

from facesearch.arrays import Floats, Mask, Pixels
from facesearch.media.fingerprint import FINGERPRINT, SIDE

BITS = 256
_SAME_PICTURE = 30  # bits that may differ: a correlation of 0.93
_SAME_FACE = 48  # 0.83, since each copy is aligned anew
_FACE = slice(16, 88), slice(12, 84)  # of an aligned crop


@cache
def _directions() -> Floats:
    """From a hash, so that they are the same in every release of every library."""
    random = np.frombuffer(blake3.blake3(b"facesearch sketch").digest(BITS * SIDE**2), np.uint8)
    return random.reshape(SIDE**2, BITS).astype(np.float32) - 127.5


def _signs(thumbnail: Pixels) -> Floats:
    """(8, BITS) of ±1, for each quarter turn to the left, and then for each of the mirror image."""
    grey = thumbnail.astype(np.float32)
    detail = grey - cv2.GaussianBlur(grey, (0, 0), 2)
    turned = [
        np.rot90(one, turns).ravel() for one in (detail, detail[:, ::-1]) for turns in range(4)
    ]
    return np.where(np.array(turned) @ _directions() > 0, 1, -1).astype(np.float32)


def _thumbnail(fingerprint: bytes) -> Pixels:
    return np.frombuffer(fingerprint, FINGERPRINT)["thumbnail"][0]


def _face_thumbnail(crop: bytes) -> Pixels:
    grey = cv2.imdecode(np.frombuffer(crop, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert grey is not None
    return cv2.resize(grey[_FACE], (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def of_picture(fingerprint: bytes) -> bytes:
    return np.packbits(_signs(_thumbnail(fingerprint))[0] > 0).tobytes()


def of_face(crop: bytes) -> bytes:
    """Of an aligned face in JPEG."""
    return np.packbits(_signs(_face_thumbnail(crop))[0] > 0).tobytes()


def unpacked(sketches: Sequence[bytes]) -> Floats:
    """(n, BITS) of ±1."""
    bits = np.unpackbits(np.frombuffer(b"".join(sketches), np.uint8)).reshape(-1, BITS)
    return 2 * bits.astype(np.float32) - 1


def same_pictures(fingerprint: bytes, sketches: Floats) -> Iterator[tuple[int, int]]:
    """The position of each unpacked sketch that is of this picture, and the turn that gives it."""
    differing = (BITS - _signs(_thumbnail(fingerprint)) @ sketches.T) / 2
    for number in np.flatnonzero(differing.min(0) <= _SAME_PICTURE).tolist():
        yield number, int(differing[:, number].argmin())


def are_same(pairs: Iterable[tuple[bytes, bytes]]) -> Mask:
    """Whether each pair of fingerprints is of one picture."""
    signs = cache(lambda fingerprint: _signs(_thumbnail(fingerprint)).astype(np.int8))
    agreement = [(signs(a) @ signs(b)[0].astype(np.int16)).max() for a, b in pairs]
    return (BITS - np.array(agreement)) / 2 <= _SAME_PICTURE


def same_face(crop: bytes, sketch: bytes) -> bool:
    differing = (BITS - _signs(_face_thumbnail(crop)) @ unpacked([sketch])[0]) / 2
    return bool(differing.min() <= _SAME_FACE)


def place_before_turn(x: float, y: float, turn: int) -> tuple[float, float]:
    """Where a place in a turned picture was, in fractions of its sides."""
    for _ in range(turn % 4):
        x, y = 1 - y, x
    return (1 - x if turn >= 4 else x), y
