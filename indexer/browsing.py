"""What is read to look through a gallery: videos, faces with their people, and absent files."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from facesearch.indexer.catalogue import BOX
from facesearch.indexer.database import among
from facesearch.indexer.files import ON_DISK, is_shown
from facesearch.indexer.people import SHOT
from facesearch.indexer.records import Authority, Box
from facesearch.indexer.schema import faces, files, members, people, photos, twins
from facesearch.indexer.videos import IS_VIDEO


class SeenFace(NamedTuple):
    face: int
    photo: int
    taken: str | None
    time: float | None
    person: int | None
    name: str | None
    authority: int  # an Authority
    original: int  # the face that this one is a copy of, or itself
    shot: int  # equal for the faces of one person that count as one photo of them
    box: Box


_SEEN = (
    select(
        faces.c.id,
        faces.c.photo_id,
        photos.c.taken,
        faces.c.time,
        people.c.id,
        people.c.name,
        func.ifnull(members.c.source, int(Authority.GROUPING)),
        func.ifnull(twins.c.original_id, faces.c.id),
        SHOT,
        *BOX,
    )
    .select_from(faces.join(photos).outerjoin(members).outerjoin(people))
    .outerjoin(twins, twins.c.face_id == faces.c.id)
)


def faces_by_id(connection: Connection, face_ids: Iterable[int]) -> list[SeenFace]:
    return _seen(connection, among(faces.c.id, face_ids))


def faces_of_photo(connection: Connection, photo: int) -> list[SeenFace]:
    return _seen(connection, faces.c.photo_id == photo)


def faces_of_person(connection: Connection, person: int) -> list[SeenFace]:
    """Those whose photos have a file."""
    return _seen(connection, (members.c.person_id == person) & is_shown(faces.c.photo_id))


def _seen(connection: Connection, which: ColumnElement[bool]) -> list[SeenFace]:
    rows = connection.execute(_SEEN.where(which).order_by(faces.c.id))
    return [SeenFace._make((*row[: -len(BOX)], Box(*row[-len(BOX) :]))) for row in rows]


def newest_faces(connection: Connection, count: int, least_quality: float) -> list[int]:
    query = select(faces.c.id).where(faces.c.quality >= least_quality)
    return list(connection.scalars(query.order_by(faces.c.id.desc()).limit(count)))


def durations(connection: Connection) -> dict[int, float]:
    """Of every video, by its id."""
    rows = connection.execute(select(photos.c.id, photos.c.duration).where(IS_VIDEO))
    return dict(rows.all())


def missing_paths(connection: Connection) -> list[bytes]:
    return list(connection.scalars(select(files.c.path).where(~ON_DISK).order_by(files.c.path)))


def dates_of(connection: Connection, photo_ids: Iterable[int]) -> dict[int, str | None]:
    query = select(photos.c.id, photos.c.taken).where(among(photos.c.id, photo_ids))
    return dict(connection.execute(query).all())
