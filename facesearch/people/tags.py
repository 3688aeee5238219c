"""Names from XMP regions. A face follows its tags as they are added, changed and deleted."""

from collections.abc import Sequence
from xml.dom.minidom import Document

import numpy as np

from facesearch.boxes import SAME_FACE_IOU, corners_of, iou
from facesearch.indexer import catalogue, forgotten, groups, naming, people
from facesearch.indexer.database import Connection, read_settings
from facesearch.indexer.edit import Edit
from facesearch.indexer.naming import Tag
from facesearch.indexer.records import Authority
from facesearch.media.xmp.regions import Frame, Placed, place
from facesearch.media.xmp.stamps import read_stamp
from facesearch.people import names
from facesearch.people.forgetting import holds_mark
from facesearch.text import name_key, tidy_name

_SMALLEST_REGION = 8  # pixels each way, inside the photo
_LEAST_INSIDE = 0.5  # of its width and of its height


def record(changes: Edit, photo_ids: Sequence[int], sidecar: bytes, document: Document) -> None:
    """Take in what one XMP packet now says of these photos.

    Where photos share a sidecar, a region that fits a face in none of them is the first one's.
    """
    connection, photos = changes.connection, catalogue.read_photos(changes.connection, photo_ids)
    faces = {photo: catalogue.faces_in(connection, [photo]) for photo in photo_ids}
    placed = {
        photo: place(document, Frame(*photos[photo][2:5]), corners_of(faces[photo].boxes))
        for photo in photo_ids
    }
    matched = {
        one.region.element for each in placed.values() for one in each if one.face is not None
    }
    for photo in photo_ids:
        marks, new = forgotten.read_marks(connection, [photos[photo].digest]), []
        for one in placed[photo]:
            spare = photo == photo_ids[0] and one.region.element not in matched
            wanted = one.face is not None or (
                spare and not holds_mark(one.corners, photos[photo], marks)
            )
            if wanted and name_key(one.region.name):
                new.append(_tag(connection, one, photos[photo], faces[photo], sidecar))
        _replace(changes, photo, sidecar, new)


def _tag(
    connection: Connection,
    placed: Placed,
    photo: catalogue.StoredPhoto,
    faces: catalogue.StoredFaces,
    sidecar: bytes,
) -> Tag:
    given = np.nan_to_num(placed.corners)
    corners = given.clip(0, (photo.width, photo.height) * 2)
    inside = corners[2:] - corners[:2]
    usable = (inside >= np.maximum(_SMALLEST_REGION, _LEAST_INSIDE * (given[2:] - given[:2]))).all()
    face, problem = None if placed.face is None else int(faces.ids[placed.face]), None
    if face is None and not usable:
        problem = "its region is missing, tiny or outside the photo"
    elif face is None and face_in(connection, photo.id, corners.tolist()):
        problem = "another region names that face"
    stamp = read_stamp(placed.region)
    # A guess that was exported is still a guess.
    authority = Authority.GROUPING if stamp and not stamp.confirmed else Authority.FILES
    exported = bool(stamp and stamp.gallery in (None, read_settings(connection).get("id")))
    name = tidy_name(placed.region.name)
    return Tag(photo.id, sidecar, name, corners.tolist(), authority, exported, face, problem)


def face_in(connection: Connection, photo_id: int, corners: Sequence[float]) -> int | None:
    """The stored face that fills a region, if any does."""
    faces = catalogue.faces_in(connection, [photo_id])
    overlaps = iou(np.array([corners]), corners_of(faces.boxes))[0]
    return int(faces.ids[overlaps.argmax()]) if (overlaps > SAME_FACE_IOU).any() else None


def _replace(changes: Edit, photo_id: int, sidecar: bytes, new: list[Tag]) -> None:
    """Only what has changed is acted on, so a sidecar that is saved again undoes no renaming."""
    connection, before = changes.connection, naming.tags_of(changes.connection, photo_id)
    naming.replace_tags(connection, photo_id, sidecar, new)
    earlier, later = (
        {*map(_saying, each)} for each in (before, naming.tags_of(connection, photo_id))
    )
    for tag in before:
        if tag.face_id and not tag.exported and _saying(tag) not in later:
            copies = groups.with_copies(connection, [tag.face_id])
            changes.withdraw(copies)
            naming.read_folders_again(connection, sidecar)
            for other in naming.tagged(connection, copies):
                give_name(changes, other)
    for tag in new:
        if tag.face_id and _saying(tag) not in earlier:
            give_name(changes, tag)


def _saying(tag: Tag) -> tuple[int | None, str]:
    return tag.face_id, name_key(tag.name)


def give_name(changes: Edit, tag: Tag) -> None:
    """What this gallery exported is news only for a face that it has just met."""
    connection, face = changes.connection, tag.face_id
    assert face
    if tag.exported and (
        face <= groups.grouped_up_to(connection) or people.people_of(connection, [face])
    ):
        return
    changes.dissolve_guesses([face])
    changes.assign([(face, names.person_called(changes, tag.name))], Authority(tag.authority))
