"""Decides on pixels whether two photos are copies, and of what kind."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.duplicates import lineage, proof, views
from facesearch.duplicates.differences import Difference, difference
from facesearch.duplicates.facts import Facts
from facesearch.duplicates.ranking import first_that_decides, least_edited
from facesearch.duplicates.register import magnification, overlay, register, shrunk
from facesearch.duplicates.version import COARSE, Version
from facesearch.duplicates.windows import SQUARE, inside, shares

_FINE = 4096
_BURST_SECONDS = 600
_DIFFERENT, _EDITED = "it is not a copy of the keeper", "it was edited"


@dataclass
class Finding:
    """Plain values, which are stored as JSON. A pair's are for the first and the second."""

    kind: str | None = None  # "resaved", "edited", or None for different photos
    transform: list[list[float]] | None = None
    better: int | None = None
    why: str = ""
    # Why each must stay if the other is kept. None only where removing it is shown to be safe.
    stays: list[str | None] = field(default_factory=lambda: [_DIFFERENT, _DIFFERENT])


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
    found = _difference(x, y, transform, COARSE, contents, b.faces)
    stretch = magnification(x, y, transform)
    unchanged = (
        turn is not None
        and found == Difference.NONE
        and np.ptp(stretch) < stretch.max() * (0.01 + 1.5 / min(*x.shape[:2], *y.shape[:2]))
    )
    if found == Difference.NONE and turn is not None:
        x, y = a.fine(), b.fine()
        if min(max(x.shape), max(y.shape)) > COARSE:
            found = _difference(x, y, transform, _FINE, None, b.faces)
    if found == Difference.CONTENT:
        return different
    if not unchanged or found != Difference.NONE:
        better, why = least_edited(a, b, transform, found)
        return Finding("edited", different.transform, better, why, [_EDITED, _EDITED])
    if _two_exposures(a, b, x, y, transform):
        return different
    return _resaved(a, b, x, y, transform)


def _resaved(a: Version, b: Version, x: Pixels, y: Pixels, turn: Floats) -> Finding:
    """For two versions of one whole picture, given their full pixels."""
    doubts: list[str | None]
    if mirrored := np.linalg.det(turn) < 0:
        doubts = [_EDITED, _EDITED]
    elif not np.allclose(turn, np.eye(3)):
        doubts = [proof.TURNED, proof.TURNED]
    else:
        doubts = [proof.origin_doubt(a, b, x, y), proof.origin_doubt(b, a, y, x)]
    stays = [doubts[0] or proof.loss(a, b), doubts[1] or proof.loss(b, a)]
    inflated = [False, False]
    if all(doubts) and np.allclose(turn, np.eye(3)):
        lumas = [cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (x, y)]
        inflated = [_looks_inflated(a, b, *lumas), _looks_inflated(b, a, *lumas[::-1])]
    # Past the third of these, both files stay, and the choice only orders the report.
    better, why = first_that_decides(
        (not a.coarse.truncated, not b.coarse.truncated, 0, "it is whole"),
        (not doubts[1], not doubts[0], 0, "the others were made from it"),
        (not stays[1], not stays[0], 0, "it holds all that the others do"),
        (a.facts.from_camera, b.facts.from_camera, 0, "it has the camera's data"),
        (not inflated[0], not inflated[1], 0, "the larger file looks made from it"),
        (a.area, b.area, 0, "it has the most pixels"),
    )
    return Finding("edited" if mirrored else "resaved", turn.tolist(), better, why, stays)


def _looks_inflated(one: Version, other: Version, luma: Pixels, other_luma: Pixels) -> bool:
    """Whether one seems to be the other, enlarged or saved at a higher quality."""
    if luma.shape != other_luma.shape:
        return one.area > other.area and lineage.looks_enlarged(luma, other_luma)
    if one.facts.steps is None or other.facts.steps is None:
        return False
    return lineage.looks_refined(luma, one.facts.steps, other_luma, other.facts.steps)


def _whole(transform: Floats, side: int) -> Floats | None:
    """The turn or mirror that a transform is, if it takes one whole picture onto the other."""
    turn = min(views.TURNS, key=lambda turn: np.abs(turn - transform).sum())
    return turn if np.abs((turn - transform) @ SQUARE).max() < max(0.002, 0.6 / side) else None


def _separate_shots(a: Facts, b: Facts) -> bool:
    if a.mostly_transparent or b.mostly_transparent:
        return True
    apart = abs((a.taken - b.taken).total_seconds()) if a.taken and b.taken else 0
    one_lost_its_fraction = apart < 1 and any(f.taken and not f.taken.microsecond for f in (a, b))
    return 0 < apart < _BURST_SECONDS and not one_lost_its_fraction


def _one_holds_other(a: Version, b: Version, transform: Floats) -> bool:
    """An edit cuts a picture down or tilts it in place. A second shot is merely shifted."""
    less, more = sorted(shares(a.content, b.content, transform))
    centre = np.array([0.5, 0.5, 1])
    in_place = np.abs(transform @ centre - centre).max() < 0.003
    whole = max(shares(np.eye(3), np.eye(3), transform))
    return less > 0.3 and (whole > 0.997 or in_place or (more > 0.85 and less < 0.93 * more))


def _difference(
    x: Pixels,
    y: Pixels,
    transform: Floats,
    side: int,
    contents: tuple[Floats, Floats] | None,
    faces: list[Floats],
) -> Difference:
    """Compared on the pixels of whichever shows the scene smaller. `faces` are y's."""
    if swapped := magnification(x, y, transform).prod() > 1.001:
        x, y, transform = y, x, np.linalg.inv(transform)
        contents, faces = contents and contents[::-1], [transform @ face for face in faces]
    y = shrunk(y, side / max(y.shape))
    moved, covered = overlay(x, y, transform)
    if contents:
        covered &= inside([transform @ contents[0]], y) & inside([contents[1]], y)
        covered = cv2.erode(covered, np.ones((11, 11)), borderValue=0)
    first, second = (y, moved) if swapped else (moved, y)
    return difference(first, second, covered, inside(faces, y))


def _two_exposures(a: Version, b: Version, x: Pixels, y: Pixels, turn: Floats) -> bool:
    """Whether two JPEGs of one size differ by more than their compression can explain."""
    first, second = a.facts.steps, b.facts.steps
    if first is None or second is None or a.area != b.area:
        return False
    p, q = (cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (x, y))
    if (p := _turned(p, turn)).shape != q.shape:
        return False
    stored_alike = (
        np.allclose(turn, np.eye(3)) and a.coarse.orientation == b.coarse.orientation == 1
    )
    if stored_alike and np.array_equal(first, second):
        return lineage.beyond_rounding(
            p, q, first
        )  # Rounding again to the same steps does nothing.
    return lineage.beyond_rounding(p, q, np.maximum(first, first.T) + np.maximum(second, second.T))


def _turned(luma: Pixels, turn: Floats) -> Pixels:
    linear = turn[:2, :2].round().astype(int)
    across, down = linear.sum(1)
    return np.ascontiguousarray((luma if linear[0, 0] else luma.T)[::down, ::across])
