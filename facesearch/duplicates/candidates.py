"""Pairs of photos that may be copies, each with a guess at the transform. No file is read."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from facesearch.arrays import Floats, Ints, Mask, Pixels
from facesearch.duplicates import views
from facesearch.indexer.neighbours import nearest, pairs
from facesearch.media.fingerprint import GRID, SIDE
from facesearch.vision.align import similarity

_BY_COLOUR, _BY_LAYOUT, _BY_FACE = 8, 4, 4  # neighbours that each proposes
_COLOURS_AGREE = 125  # a distance between histograms; the rest are cosines
_CODES_AGREE = 0.88
_WHOLE = 0.98
_THUMBNAILS_AGREE = 0.7
_BLANK = 3.0  # a thumbnail's standard deviation
_DARK = 30  # its brightest pixel
_WHOLES_AT_ONCE = 128
_PORTRAIT = 1 / 10  # the spread of its one face's landmarks, as a share of its short side
_STRANGERS = 0.4  # of the cosine at which two faces agree
_MIRRORED = [1, 0, 2, 4, 3]


@dataclass(frozen=True)
class Collection:
    """What indexing stored of n photos and their m largest faces."""

    fingerprints: Pixels  # (n,) FINGERPRINT
    sizes: Ints  # (n, 2)
    face_photos: Ints  # (m,) positions among the photos
    signatures: Floats  # (m, d)
    landmarks: Floats  # (m, 5, 2)
    faces_agree: float  # the cosine above which two signatures may be of one face in one shot

    def content(self, photo: int) -> Floats:
        return content_of(self.fingerprints[photo])

    @cached_property
    def _sitters(self) -> Ints:
        """For each portrait, its face, which is too large to be missed in a copy. Or else −1."""
        sitters, owners = np.full(len(self.sizes), -1), self.face_photos
        large = np.ptp(self.landmarks, 1).max(1) > _PORTRAIT * self.sizes[owners].min(1)
        faces = np.flatnonzero(large & (np.bincount(owners)[owners] == 1))
        sitters[owners[faces]] = faces
        return sitters

    def show_two_people(self, first: Ints, second: Ints) -> Mask:
        """Which pairs are portraits of different people. Their layouts are often much alike."""
        a, b = self._sitters[first], self._sitters[second]
        both = (a >= 0) & (b >= 0)
        cosines = np.vecdot(self.signatures[a[both]], self.signatures[b[both]])
        both[both] = cosines < _STRANGERS * self.faces_agree
        return both


def content_of(fingerprint: np.void) -> Floats:
    """The window inside any frame."""
    return views.window(*(fingerprint["content"] / GRID).tolist())


@dataclass(frozen=True)
class Guess:
    first: int
    second: int
    transform: Floats  # from the first to the second
    likeness: float


def guesses(photos: Collection, pool: Executor) -> list[Guess]:
    """The best guess for each likely pair, the most alike first."""
    thumbnails = photos.fingerprints["thumbnail"]
    flat = thumbnails.reshape(len(thumbnails), -1)
    blocks = np.array_split(flat, len(flat) // 8192 + 1)
    telling = np.concatenate([(b.std(1) > _BLANK) & (b.max(1) > _DARK) for b in blocks])
    best: dict[frozenset[int], Guess] = {}
    proposed = _by_picture(photos, np.flatnonzero(telling), pool), _by_face(photos)
    for first, second, transform in (one for source in proposed for one in source):
        if telling[first] and telling[second]:
            between = np.linalg.solve(photos.content(second), transform @ photos.content(first))
            likeness = _likeness(thumbnails[first], thumbnails[second], between)
            earlier = best.get(pair := frozenset((first, second)))
            if likeness > (earlier.likeness if earlier else _THUMBNAILS_AGREE):
                best[pair] = Guess(first, second, transform, likeness)
    return sorted(best.values(), key=lambda guess: -guess.likeness)


def _by_picture(
    photos: Collection, chosen: Ints, pool: Executor
) -> Iterator[tuple[int, int, Floats]]:
    if len(chosen) < 2:
        return
    prints, everyone = photos.fingerprints[chosen], np.arange(len(chosen))
    spectra = views.spectra(prints["thumbnail"])
    turned = views.turned_codes(spectra)
    colours, layouts = _reduced(prints["colours"].astype(np.float32)), views.layouts(turned)
    found = [
        nearest(vectors, vectors, count + 1, close=True)
        for vectors, count in ((layouts, _BY_LAYOUT), (colours, _BY_COLOUR))
    ]

    def placed(part: int, whole: int, turn: int, view: int) -> tuple[int, int, Floats]:
        first, second = int(chosen[part]), int(chosen[whole])
        inward = np.linalg.inv(photos.content(first) @ views.TURNS[turn])
        return first, second, photos.content(second) @ views.views()[view] @ inward

    # Most copies show the whole picture. Only those alike in colour are searched for within.
    within: defaultdict[int, list[int]] = defaultdict(list)
    every_pair = np.column_stack(pairs(everyone, np.hstack(found)))
    for block in np.array_split(every_pair, len(every_pair) // 4096 + 1):
        a, b = block.T
        scores = np.vecdot(turned[a], turned[b, :1])
        best = scores.max(1, initial=0)
        # A whole copy counts whatever its face gave, which may have been read upside down.
        possible = (best >= _WHOLE) | ~photos.show_two_people(chosen[a], chosen[b])
        for n in np.flatnonzero(possible & (best > _CODES_AGREE)):
            yield placed(a[n], b[n], scores[n].argmax(), 0)
        unsettled = block[possible & (best < _WHOLE)]
        first, second = prints["colours"][unsettled.T].astype(np.float32)
        for one, other in unsettled[
            np.linalg.norm(first - second, axis=1) < _COLOURS_AGREE
        ].tolist():
            within[one].append(other)
            within[other].append(one)
    wholes = list(within)

    def search(start: int) -> list[tuple[int, int, int, int]]:
        hits, block = [], wholes[start : start + _WHOLES_AT_ONCE]
        for whole, codes in zip(block, views.view_codes(spectra[block]), strict=True):
            parts = within[whole]
            scores = (turned[parts].reshape(-1, codes.shape[1]) @ codes.T).reshape(len(parts), -1)
            for n in np.flatnonzero(scores.max(1) > _CODES_AGREE):
                hits.append((parts[n], whole, *divmod(int(scores[n].argmax()), len(codes))))
        return hits

    with threadpool_limits(1, "blas"):
        blocks = list(pool.map(search, range(0, len(wholes), _WHOLES_AT_ONCE)))
    yield from (placed(*hit) for hits in blocks for hit in hits)


def _reduced(colours: Floats) -> Floats:
    """The main axes of the histograms, mixed so that each holds as much as the next."""
    centred = colours - colours.mean(0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, -64:]
    mixing = np.linalg.qr(np.random.default_rng(0).standard_normal((64, 64)))[0]
    return centred @ (axes @ mixing).astype(np.float32)


def _by_face(photos: Collection) -> Iterator[tuple[int, int, Floats]]:
    """Two copies of a face give the transform between their photos, whatever was cut or added."""
    signatures = photos.signatures
    a, b = pairs(
        np.arange(len(signatures)), nearest(signatures, signatures, _BY_FACE + 1, close=True)
    )
    for start in range(0, len(a), 8192):
        x, y = a[start : start + 8192], b[start : start + 8192]
        alike = np.vecdot(signatures[x], signatures[y]) > photos.faces_agree
        alike &= photos.face_photos[x] != photos.face_photos[y]
        for one, other in zip(x[alike].tolist(), y[alike].tolist(), strict=True):
            first, second = int(photos.face_photos[one]), int(photos.face_photos[other])
            to_pixels = np.diag([*photos.sizes[first], 1.0])
            from_pixels = np.diag([*1 / photos.sizes[second], 1.0])
            source, target = photos.landmarks[one] + 0.5, photos.landmarks[other] + 0.5
            for flip, points in ((1, source), (-1, source[_MIRRORED] * (-1, 1))):
                matrix = np.vstack([similarity(points, target), (0, 0, 1)]) * (flip, 1, 1)
                yield first, second, from_pixels @ matrix @ to_pixels


def _likeness(a: Pixels, b: Pixels, transform: Floats) -> float:
    """The correlation of two thumbnails' detail where they overlap, under a transform a to b."""
    area = abs(transform[0, 0] * transform[1, 1] - transform[0, 1] * transform[1, 0])
    if not 0.1 < area < 10:
        return 0.0
    if area > 1:  # compare on the coarser grid
        a, b, transform = b, a, np.linalg.inv(transform)
    matrix = transform[:2] * (1, 1, SIDE)
    matrix[:, 2] += matrix[:, :2].sum(1) / 2 - 0.5
    moved = cv2.warpAffine(
        a.astype(np.float32), matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE
    )
    inside = cv2.warpAffine(np.ones_like(a), matrix, (SIDE, SIDE), flags=cv2.INTER_NEAREST) > 0
    if inside.sum() < 0.7 * min(area, 1 / area) * SIDE**2:
        return 0.0
    seen = np.where(inside, b, 0).astype(np.float32), moved * inside, inside.astype(np.float32)
    *around, weight = (cv2.blur(picture, (5, 5))[inside] for picture in seen)
    x, y = (picture[inside] - mean / weight for picture, mean in zip(seen, around, strict=False))
    return float(x @ y / (np.sqrt((x @ x) * (y @ y)) + 1e-6))
