"""The photos that a search is by, and which face of each it means."""

from collections.abc import Sequence
from dataclasses import dataclass

from facesearch.errors import FaceSearchError, NoFaceError
from facesearch.gallery import Face
from facesearch.web.session import Session


@dataclass(frozen=True)
class Example:
    key: str  # of the photo's faces in the session
    faces: int
    chosen: int  # from 0 at the left


def faces_of(state: Session, key: str) -> list[Face]:
    if (faces := state.examples.get(key)) is None:
        raise FaceSearchError("the photo of this search is no longer in memory; drop it again")
    return faces


def chosen_face(state: Session, example: Example) -> Face:
    faces = faces_of(state, example.key)
    if example.chosen not in range(len(faces)):
        raise FaceSearchError("the photo has no such face")
    return faces[example.chosen]


def remember(state: Session, photo: bytes) -> Example:
    """Keep a photo's faces, but not the photo. The largest is chosen."""
    if not (faces := state.gallery.faces(photo)):
        raise NoFaceError("no face was found in it")
    largest = max(range(len(faces)), key=lambda number: faces[number].box.width)
    return Example(state.examples.add(faces), len(faces), largest)


def joined(state: Session, earlier: Sequence[Example], new: Example, same: bool) -> list[Example]:
    """The search after a new photo. It starts anew if that shows someone else, unless the user
    says that it is the `same` person."""
    if not earlier or not all(state.examples.get(one.key) for one in earlier):
        return [new]
    options = [[*earlier]]
    if len(earlier) == 1:  # The new photo may show which face of a group photo was meant.
        key, faces = earlier[0].key, earlier[0].faces
        options += [[Example(key, faces, number)] for number in range(faces)]
    likeliest = [_likeliest(state, option, new) for option in options]
    for option, (is_match, example) in zip(options, likeliest, strict=True):
        if is_match:
            return [*option, example]
    return [*earlier, likeliest[0][1]] if same else [new]


def _likeliest(state: Session, known: Sequence[Example], new: Example) -> tuple[bool, Example]:
    """Whether the known person is in the new photo, and the face there that is most like them."""
    faces = faces_of(state, new.key)
    verdicts = [
        (verdict, number)
        for example in known
        for number, verdict in enumerate(state.gallery.compare(faces, chosen_face(state, example)))
    ]
    best, number = max(verdicts, key=lambda pair: pair[0].score)
    return best.same, Example(new.key, new.faces, number)
