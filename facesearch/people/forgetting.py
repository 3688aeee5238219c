"""Forgets faces, and keeps them forgotten in every copy of their photos.

What is kept of a face is where it was, and two short hashes that recognise that one shot.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from facesearch.arrays import Floats
from facesearch.boxes import corners_of
from facesearch.indexer import catalogue, forgotten, groups, naming, people, references
from facesearch.indexer.database import Connection
from facesearch.indexer.edit import Edit
from facesearch.indexer.forgotten import Mark
from facesearch.indexer.records import Photo
from facesearch.media import sketch
from facesearch.media.fingerprint import blanked
from facesearch.text import name_key

_MIDDLE = 0.3  # A box holds a mark that is within this share of its size from its centre.
_NO_PICTURE = b""  # of a video, whose copies are only the identical ones
_UNKNOWN_SIZE = 0.25  # each way from a mark whose face is not stored, in shares of the photo


def forget(changes: Edit, person: int) -> int:
    """Returns how many faces were erased."""
    connection = changes.connection
    ids = groups.with_copies(connection, people.faces_of(connection, person).ids.tolist())
    faces, crops = catalogue.read_faces(connection, ids), catalogue.read_crops(connection, ids)
    for photo in catalogue.read_photos(connection, faces.photos.tolist()).values():
        theirs = faces.photos == photo.id
        # Once a thumbnail is blanked, it no longer gives the picture's sketch.
        earlier = (mark.picture for mark in forgotten.read_marks(connection, [photo.digest]))
        picture = next(filter(None, earlier), sketch.of_picture(photo.fingerprint))
        picture = picture if photo.duration is None else _NO_PICTURE
        corners = corners_of(faces.boxes[theirs]) / ((photo.width, photo.height) * 2)
        marks = (
            Mark(photo.digest, *_centre(box), picture, sketch.of_face(crops[face]))
            for face, box in zip(faces.ids[theirs].tolist(), corners, strict=True)
        )
        forgotten.write_marks(connection, marks)
        catalogue.set_fingerprint(connection, photo.id, blanked(photo.fingerprint, corners))
    key, failed = name_key(people.name_of(connection, person) or ""), naming.failed_tags(connection)
    naming.erase_tags(connection, [n for n, tag in failed.items() if name_key(tag.name) == key])
    portraits = references.photos_among(connection, ids)
    changes.erase(person, ids)
    catalogue.erase_photos(connection, portraits)
    catalogue.new_epoch(connection)
    return len(ids)


def complete_marks(connection: Connection) -> None:
    """Marks from gallery revision 0003 have no sketch, and their thumbnails still show the face."""
    bare = defaultdict(list)
    for mark in forgotten.read_marks(connection):
        if mark.picture is None:
            bare[mark.digest].append(mark)
    for digest, marks in bare.items():
        ids = catalogue.known_photos(connection, [digest]).values()
        for photo in catalogue.read_photos(connection, ids).values():
            picture = sketch.of_picture(photo.fingerprint)
            forgotten.write_marks(connection, (mark._replace(picture=picture) for mark in marks))
            corners = (
                np.array([(m.x, m.y) * 2 for m in marks]) + np.repeat([-1, 1], 2) * _UNKNOWN_SIZE
            )
            catalogue.set_fingerprint(connection, photo.id, blanked(photo.fingerprint, corners))


def without_forgotten(connection: Connection, photos: Mapping[bytes, Photo]) -> dict[bytes, Photo]:
    """Photos by digest, less the faces that were forgotten in them or in a copy of them."""
    if not photos or not (marks := forgotten.read_marks(connection)):
        return dict(photos)
    own = defaultdict(list)
    for mark in marks:
        own[mark.digest].append(mark)
    known = [mark for mark in marks if mark.picture]
    pictures, kept = sketch.unpacked([mark.picture or b"" for mark in known]), {}
    for digest, photo in photos.items():
        if digest not in own and not photo.footage:
            for number, turn in sketch.same_pictures(photo.fingerprint, pictures):
                if mark_there := _inherited(known[number], turn, digest, photo):
                    own[digest].append(mark_there)
            forgotten.write_marks(connection, own[digest])
        kept[digest] = _without(photo, own[digest])
    return kept


def _inherited(mark: Mark, turn: int, digest: bytes, photo: Photo) -> Mark | None:
    """None if another face is in its place, as in a school's portraits against one backdrop."""
    x, y = sketch.place_before_turn(mark.x, mark.y, turn)
    moved = Mark(digest, x, y, sketch.of_picture(photo.fingerprint), mark.face)
    there = (face for face in photo.faces if holds_mark(corners_of([face.box])[0], photo, [moved]))
    if mark.face and any(not sketch.same_face(face.crop, mark.face) for face in there):
        return None
    return moved


def _without(photo: Photo, marks: Sequence[Mark]) -> Photo:
    if not marks:
        return photo
    if photo.footage:  # The forgotten person could be anywhere in it.
        return replace(photo, footage=replace(photo.footage, resume_at=None, people=[]))
    corners = corners_of(face.box for face in photo.faces)
    gone = np.array([holds_mark(box, photo, marks) for box in corners], bool)
    fingerprint = blanked(photo.fingerprint, corners[gone] / ((photo.width, photo.height) * 2))
    faces = [face for face, is_gone in zip(photo.faces, gone, strict=True) if not is_gone]
    return replace(photo, faces=faces, fingerprint=fingerprint)


def holds_mark(
    corners: Floats, photo: Photo | catalogue.StoredPhoto, marks: Sequence[Mark]
) -> bool:
    """Whether a box in a photo's pixels is on a forgotten face."""
    places = np.array([(mark.x * photo.width, mark.y * photo.height) for mark in marks]).reshape(
        -1, 2
    )
    return bool(
        (np.abs(places - _centre(corners)) < _MIDDLE * (corners[2:] - corners[:2])).all(1).any()
    )


def _centre(corners: Floats) -> tuple[float, float]:
    return float(corners[0] + corners[2]) / 2, float(corners[1] + corners[3]) / 2
