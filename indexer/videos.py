"""Videos, which are stored as photos whose faces each have a time.

A person's further faces in a video are stored as copies of their best one. So they count once,
and what is said of one holds for all.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select, update

from facesearch.indexer import catalogue, groups
from facesearch.indexer.records import Array, Face
from facesearch.indexer.schema import faces, photos, twins

IS_VIDEO = photos.c.duration.is_not(None)


class Unfinished(NamedTuple):
    id: int
    digest: bytes
    duration: float
    resume_at: float


def unfinished(connection: Connection) -> list[Unfinished]:
    query = select(*(photos.c[name] for name in Unfinished._fields))
    rows = connection.execute(query.where(IS_VIDEO, photos.c.resume_at >= 0))
    return sorted(Unfinished(*row) for row in rows)


def set_progress(
    connection: Connection, video: int, duration: float, resume_at: float | None
) -> None:
    change = update(photos).where(photos.c.id == video)
    connection.execute(change.values(duration=duration, resume_at=resume_at))


class Member(NamedTuple):
    face_id: int  # of the first face that was stored
    signatures: Array
    quality: float  # of the best


def cast_of(connection: Connection, video: int) -> list[Member]:
    first = func.ifnull(twins.c.original_id, faces.c.id)
    query = select(first, faces.c.signature, faces.c.quality).where(faces.c.photo_id == video)
    rows = defaultdict(list)
    for face, *row in connection.execute(query.outerjoin(twins, twins.c.face_id == faces.c.id)):
        rows[face].append(row)
    return [
        Member(face, catalogue.unpack([row[0] for row in own]), max(row[1] for row in own))
        for face, own in rows.items()
    ]


def add_member(connection: Connection, video: int, own: Sequence[Face], first: int | None) -> None:
    """Store a person's faces. `first` is their first, if they are in the cast already."""
    ids = catalogue.add_faces(connection, [(video, face) for face in own])
    original = first or ids.start
    groups.link_copies(connection, [(face, original) for face in ids if face != original])
