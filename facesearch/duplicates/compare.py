"""Decides on pixels whether two photos are copies, of what kind, and which is the better."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from facesearch.arrays import Floats, Mask, Pixels
from facesearch.duplicates import lineage, views
from facesearch.duplicates.differences import Difference, difference
from facesearch.duplicates.facts import IS_RAW, Facts, read_facts
from facesearch.duplicates.register import in_pixels, magnification, overlay, register, shrunk
from facesearch.vision.decode import Picture, read_photo

_COARSE = 512
_FINE = 4096
_BURST_SECONDS = 600
_SQUARE = np.array([[0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1]], float)


@dataclass
class Version:
    """One photo's file, decoded as far as a comparison needs."""

    data: bytes
    content: Floats  # the window inside any frame

    @cached_property
    def coarse(self) -> Picture:
        return read_photo(self.data, lambda width, height: _COARSE / max(width, height))

    @cached_property
    def facts(self) -> Facts:
        return read_facts(self.data, self.coarse)

    @property
    def area(self) -> int:
        return self.coarse.width * self.coarse.height

    def fine(self) -> Pixels:
        return read_photo(self.data).pixels if self.coarse.reduced else self.coarse.pixels


@dataclass
class Finding:
    """Plain values, which are stored as JSON. A pair's are for the first and the second."""

    kind: str | None = None  # "resaved", "edited", or None for different photos
    transform: list[list[float]] | None = None
    better: int | None = None
    why: str = ""
    losses: list[str | None] = field(default_factory=lambda: [None, None])  # why each must stay


def compare(a: Version, b: Version, guess: Floats) -> Finding:
    x, y = a.coarse.pixels, b.coarse.pixels
    # The smaller view of the scene is the one that the other can be laid over in full.
    if abs(np.linalg.det(guess)) < 1:
        back = register(y, x, np.linalg.inv(guess))
        transform = None if back is None else np.linalg.inv(back)
    else:
        transform = register(x, y, guess)
    if transform is None:
        return Finding()
    turn = _whole(transform, min(max(x.shape), max(y.shape)))
    transform = transform if turn is None else turn
    different = Finding(transform=transform.tolist())
    if _separate_shots(a.facts, b.facts) or (
        turn is None and not _one_holds_other(a, b, transform)
    ):
        return different

    contents = None if turn is not None else (a.content, b.content)
    found = _difference(x, y, transform, _COARSE, contents)
    stretch = magnification(x, y, transform)
    resaved = (
        turn is not None
        and found == Difference.NONE
        and np.linalg.det(turn) > 0
        and np.ptp(stretch) < stretch.max() * (0.01 + 1.5 / min(*x.shape[:2], *y.shape[:2]))
    )
    if found == Difference.NONE and turn is not None:
        x, y = a.fine(), b.fine()
        if min(max(x.shape), max(y.shape)) > _COARSE:
            found = _difference(x, y, transform, _FINE, None)
    if found == Difference.CONTENT:
        return different
    if (
        resaved
        and found == Difference.NONE
        and (choice := _least_compressed(a, b, x, y, transform))
    ):
        losses = [_loss(a.facts, b.facts), _loss(b.facts, a.facts)]
        return Finding("resaved", different.transform, *choice, losses)
    return Finding("edited", different.transform, *_least_edited(a, b, transform, found))


def _whole(transform: Floats, side: int) -> Floats | None:
    """The turn or mirror that a transform is, if it takes one whole picture onto the other."""
    turn = min(views.TURNS, key=lambda turn: np.abs(turn - transform).sum())
    return turn if np.abs((turn - transform) @ _SQUARE).max() < max(0.002, 0.6 / side) else None


def _separate_shots(a: Facts, b: Facts) -> bool:
    if a.mostly_transparent or b.mostly_transparent:
        return True
    apart = abs((a.taken - b.taken).total_seconds()) if a.taken and b.taken else 0
    one_lost_its_fraction = apart < 1 and any(f.taken and not f.taken.microsecond for f in (a, b))
    return 0 < apart < _BURST_SECONDS and not one_lost_its_fraction


def _shares(a: Floats, b: Floats, transform: Floats) -> tuple[float, float]:
    """How much of each of two windows the other shows too."""
    outlines = [(window @ _SQUARE)[:2].T.astype(np.float32) for window in (transform @ a, b)]
    shared = cv2.intersectConvexConvex(*(1000 * outline for outline in outlines))[0] / 1e6
    first, second = (shared / max(cv2.contourArea(outline), 1e-9) for outline in outlines)
    return first, second


def _one_holds_other(a: Version, b: Version, transform: Floats) -> bool:
    """An edit cuts a picture down or tilts it in place. A second shot is merely shifted."""
    less, more = sorted(_shares(a.content, b.content, transform))
    centre = np.array([0.5, 0.5, 1])
    in_place = np.abs(transform @ centre - centre).max() < 0.003
    whole = max(_shares(np.eye(3), np.eye(3), transform))
    return less > 0.3 and (whole > 0.997 or in_place or (more > 0.85 and less < 0.93 * more))


def _difference(
    x: Pixels, y: Pixels, transform: Floats, side: int, contents: tuple[Floats, Floats] | None
) -> Difference:
    """Compared on the pixels of whichever shows the scene smaller."""
    if swapped := magnification(x, y, transform).prod() > 1.001:
        x, y, transform = y, x, np.linalg.inv(transform)
        contents = contents and contents[::-1]
    y = shrunk(y, side / max(y.shape))
    moved, covered = overlay(x, y, transform)
    if contents:
        covered &= _inside(transform @ contents[0], y) & _inside(contents[1], y)
        covered = cv2.erode(covered, np.ones((11, 11)), borderValue=0)
    return difference(y, moved, covered) if swapped else difference(moved, y, covered)


def _inside(window: Floats, pixels: Pixels) -> Mask:
    outline = (in_pixels(*pixels.shape[1::-1]) @ window @ _SQUARE)[:2].T.round().astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(pixels.shape[:2], np.uint8), outline, 1)


def _loss(own: Facts, other: Facts) -> str | None:
    if own.irreplaceable:
        return own.irreplaceable
    if other.irreplaceable == IS_RAW:
        return "the keeper is camera RAW"
    kinds = sorted({kind for kind, _ in own.extras - other.extras})
    return f"it has {' and '.join(kinds)} that the keeper lacks" if kinds else None


def _first_that_decides(*tests: tuple[float, float, float, str]) -> tuple[int | None, str]:
    """Each test gives a value for each version, the gap that counts, and words for the higher."""
    for first, second, gap, why in tests:
        if abs(float(first) - float(second)) > gap:
            return int(second > first), why
    return None, ""


def _least_compressed(
    a: Version, b: Version, x: Pixels, y: Pixels, turn: Floats
) -> tuple[int | None, str] | None:
    """The better of two versions of one whole picture. None if they are two exposures."""
    p, q = (cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (x, y))
    p_turned, q_turned = _turned(p, turn), _turned(q, np.linalg.inv(turn))
    if p_turned.shape == q.shape and a.facts.steps is not None and b.facts.steps is not None:
        steps = a.facts.steps + b.facts.steps
        if lineage.beyond_rounding(p_turned, q, np.maximum(steps, steps.T)):
            return None

    def is_source(version: Version, own: Pixels, other: Pixels) -> bool:
        steps, orientation = version.facts.steps, version.coarse.orientation
        if other.size < own.size:
            return False
        if steps is not None and np.median(steps[:3, :3]) >= 3:
            other, own = (lineage.as_stored(luma, orientation) for luma in (other, own))
            return lineage.keeps_rounding(other, own, steps)
        return steps is not None and other.size > own.size and lineage.is_enlargement(other, own)

    def fineness(facts: Facts) -> float:
        return -float(np.log(6.0 if facts.steps is None else facts.steps[:4, :4].mean()))

    return _first_that_decides(
        (not a.coarse.truncated, not b.coarse.truncated, 0, "it is whole"),
        (is_source(a, p, q_turned), is_source(b, q, p_turned), 0, "the other was made from it"),
        (a.area, b.area, 0, "it has the most pixels"),
        (a.facts.from_camera, b.facts.from_camera, 0, "it has the camera's data"),
        (fineness(a.facts), fineness(b.facts), 0.02, "it is the least compressed"),
        (len(a.facts.extras), len(b.facts.extras), 0, "it has the most metadata"),
    )


def _turned(luma: Pixels, turn: Floats) -> Pixels:
    linear = turn[:2, :2].round().astype(int)
    across, down = linear.sum(1)
    return np.ascontiguousarray((luma if linear[0, 0] else luma.T)[::down, ::across])


def _least_edited(
    a: Version, b: Version, transform: Floats, found: Difference
) -> tuple[int | None, str]:
    def colourful(version: Version) -> bool:
        return bool(np.ptp(version.coarse.pixels[::8, ::8], axis=2).mean() > 1.5)

    def unclipped(version: Version) -> float:
        pixels = version.coarse.pixels[::4, ::4]
        return float(((pixels > 1) & (pixels < 254)).mean())

    shown = _shares(np.eye(3), np.eye(3), transform)
    content = _shares(a.content, b.content, transform)
    # What one has beyond the other is more of the scene, unless it is a frame or blank corners.
    blank = (
        _blank_beyond(a.coarse.pixels, np.linalg.inv(transform)),
        _blank_beyond(b.coarse.pixels, transform),
    )
    framed = abs(content[0] - content[1]) < 0.04 < abs(shown[0] - shown[1])
    detail = abs(np.linalg.det(transform)) * b.area / a.area
    return _first_that_decides(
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
        (unclipped(a), unclipped(b), 0.01, "it has the fewest clipped tones"),
    )


def _blank_beyond(pixels: Pixels, other: Floats) -> bool:
    """Whether a picture has a part outside the other's outline, and that part is one colour."""
    beyond = pixels[cv2.dilate(_inside(other, pixels), np.ones((7, 7))) == 0][::7].astype(np.int16)
    return len(beyond) > 20 and bool(
        (np.abs(beyond - np.median(beyond, 0)).max(1) < 6).mean() > 0.85
    )
