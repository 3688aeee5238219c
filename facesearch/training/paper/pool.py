"""The pool of patches, which differ in position, scale and colour. Each is also seen mirrored."""

from facesearch.model.crop import VIEW
from facesearch.model.paper import Patch

_LARGE, _WIDE, _SMALL = (55, 47), (31, 47), (31, 31)
# The centre (x, y) in the 80×80 face, the input's size, and the face's pixels for each of its own.
# A region on one side of the face stands for the other side too, through the mirror.
_REGIONS = [
    (40, 40, _LARGE, 1.45),  # the whole face
    (40, 30, _WIDE, 1.25),  # both eyes
    (40, 46, _LARGE, 1.05),  # brows to lips
    (40, 60, _WIDE, 1.2),  # nose and mouth
    (27, 36, _SMALL, 1.3),  # an eye
    (40, 44, _SMALL, 1.3),  # the nose
    (30, 44, _LARGE, 1.2),  # one side
    (40, 20, _WIDE, 1.3),  # the forehead
    (29, 60, _SMALL, 1.3),  # a corner of the mouth
    (40, 44, _WIDE, 1.3),  # both cheeks
    (40, 40, _SMALL, 2.3),  # the whole face, coarsely
    (40, 34, _SMALL, 1.2),  # between the eyes
    (40, 64, _SMALL, 1.1),  # the mouth
    (40, 32, _LARGE, 1.15),  # the upper face
    (24, 48, _SMALL, 1.3),  # a cheek
    (26, 24, _SMALL, 1.3),  # a brow
    (40, 52, _LARGE, 1.0),  # the lower face
    (32, 42, _SMALL, 1.6),  # an eye and the nose
    (30, 38, _WIDE, 1.1),  # a temple to the nose
    (32, 54, _WIDE, 1.2),  # a cheek to the mouth
]
_LOOKS = [(scale, grey) for scale in (1, 0.9, 0.8, 0.7, 0.6) for grey in (False, True)]


def _patch(x: int, y: int, size: tuple[int, int], step: float, grey: bool) -> Patch:
    height, width = (min(round(side * step), VIEW) for side in size)
    top, left = (min(max(c - s // 2, 0), VIEW - s) for c, s in ((y, height), (x, width)))
    return Patch(top, top + height, left, left + width, *size, grey)


def pool(count: int) -> list[Patch]:
    """The first `count` of 200 patches. Every region comes once before any comes twice."""
    patches = []
    for turn in range(len(_LOOKS)):
        for number, (x, y, size, step) in enumerate(_REGIONS):
            scale, grey = _LOOKS[(turn + (number % 3 == 2)) % len(_LOOKS)]
            patches.append(_patch(x, y, size, step * scale, grey))
    return patches[:count]
