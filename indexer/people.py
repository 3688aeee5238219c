"""Reads which faces are whose. `edit` changes that."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    bindparam,
    case,
    exists,
    func,
    intersect,
    select,
    true,
)

from facesearch.indexer.catalogue import BOX, FACES, StoredFaces, unpack
from facesearch.indexer.database import among, listed
from facesearch.indexer.files import is_shown
from facesearch.indexer.groups import FRAME
from facesearch.indexer.records import Array, Authority, Box
from facesearch.indexer.roots import inside
from facesearch.indexer.schema import (
    edits,
    faces,
    files,
    members,
    people,
    reference_faces,
    rejections,
    twins,
)

_STATED = members.c.source > Authority.GROUPING
_IS_REFERENCE = faces.c.id.in_(select(reference_faces))
_COUNTS = is_shown(faces.c.photo_id) | (_IS_REFERENCE & people.c.name.is_not(None))
_LARGE_ENOUGH = 200  # A wider face makes no better a cover.
SHOT = func.coalesce(
    case((faces.c.time.is_not(None), -faces.c.photo_id)), twins.c.original_id, faces.c.id
)
"""Equal for a person's faces in the copies of one photo, or in one video."""
_PHOTOS = func.count(SHOT.distinct()).filter(~_IS_REFERENCE)


def person_with_key(connection: Connection, key: str) -> int | None:
    return connection.scalar(select(people.c.id).where(people.c.key == key))


def is_person(connection: Connection, person: int) -> bool:
    return bool(connection.scalar(select(exists().where(people.c.id == person))))


def name_of(connection: Connection, person: int) -> str | None:
    return connection.scalar(select(people.c.name).where(people.c.id == person))


def named(connection: Connection) -> dict[str, tuple[int, str]]:
    """By key, each named person's id and name."""
    rows = connection.execute(select(people).where(people.c.key > ""))
    return {row.key: (row.id, row.name) for row in rows}


def count_people(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(people)).scalar_one()


_PEOPLE_OF = select(members.c.face_id, people.c.id, people.c.name).join(people)
_PEOPLE_OF = _PEOPLE_OF.where(among(members.c.face_id))


def people_of(connection: Connection, face_ids: Iterable[int]) -> dict[int, tuple[int, str | None]]:
    """The person's id and name, for each face that has one."""
    rows = connection.execute(_PEOPLE_OF, listed(face_ids))
    return {face: (person, name) for face, person, name in rows}


def faces_of(connection: Connection, person: int) -> StoredFaces:
    theirs = FACES.join(members).where(members.c.person_id == person)
    return StoredFaces.of(connection.execute(theirs).all())


def face_ids_of(connection: Connection, person_ids: Iterable[int]) -> list[int]:
    query = select(members.c.face_id).where(among(members.c.person_id, person_ids))
    return list(connection.scalars(query))


_SUREST = (
    select(faces.c.signature)
    .join(members)
    .where(members.c.person_id == bindparam("person"))
    .order_by(members.c.source.desc(), members.c.face_id.desc())
    .limit(bindparam("count"))
)


def surest_signatures(connection: Connection, person: int, count: int) -> Array:
    """(n, d) of a person's faces: the confirmed first, and then the newest."""
    return unpack(connection.scalars(_SUREST, {"person": person, "count": count}).all())


def photos_together(connection: Connection, a: int, b: int) -> int:
    shown = select(FRAME).select_from(faces).join(members)
    both = intersect(*(shown.where(members.c.person_id == person) for person in (a, b)))
    return connection.execute(select(func.count()).select_from(both.subquery())).scalar_one()


def kept_apart(connection: Connection) -> set[frozenset[int]]:
    """Pairs of people, one of whom has a face that the user took from the other."""
    query = select(members.c.person_id, rejections.c.person_id).distinct()
    split = query.join_from(members, rejections, members.c.face_id == rejections.c.face_id)
    return set(map(frozenset, connection.execute(split)))


def anything_said_in(connection: Connection, folder: bytes) -> bool:
    """Whether a face in this folder has a name or a correction."""
    theirs = (
        select(faces.c.id).join(files, files.c.photo_id == faces.c.photo_id).where(inside(folder))
    )
    said = _STATED | people.c.name.is_not(None) | people.c.corrected | people.c.hidden
    stated = select(members).join(people).where(members.c.face_id.in_(theirs), said).exists()
    return bool(
        connection.scalar(select(stated | exists().where(rejections.c.face_id.in_(theirs))))
    )


def ranked(connection: Connection, only: int | None = None) -> list[tuple[int, str | None, int]]:
    """Each person's id, name and photos, the most photographed first. Copies count once,
    and so does a video."""
    return list(connection.execute(_ranking(only)))


def _ranking(only: int | None) -> Select[int, str | None, int]:
    return (
        select(people.c.id, people.c.name, _PHOTOS)
        .select_from(members.join(people).join(faces))
        .outerjoin(twins, twins.c.face_id == faces.c.id)
        .where(_COUNTS, true() if only is None else people.c.id == only)
        .group_by(people.c.id)
        .order_by(_PHOTOS.desc(), people.c.id)
    )


def summaries(
    connection: Connection, only: int | None = None
) -> list[tuple[int, str | None, int, bool, int, int | None]]:
    """As `ranked`, with whether each is hidden, their unconfirmed photos and their clearest face.

    Names that have no photo left come last.
    """
    suggested = func.count(SHOT.distinct()).filter(~_IS_REFERENCE & ~_STATED)
    # SQLite takes a bare column, here the face's id, from the row that has the maximum.
    clarity = func.max(faces.c.quality * func.min(faces.c.width, _LARGE_ENOUGH))
    query = _ranking(only).add_columns(people.c.hidden, suggested, faces.c.id, clarity)
    found = {row[0]: row[:-1] for row in connection.execute(query)}
    names = select(people).where(people.c.key > "", true() if only is None else people.c.id == only)
    for row in connection.execute(names):
        found.setdefault(row.id, (row.id, row.name, 0, row.hidden, 0, None))
    return list(found.values())


def last_edit(connection: Connection) -> tuple[int, str] | None:
    """The number and the summary of the edit that `undo` would take back."""
    latest = select(edits.c.id, edits.c.summary).order_by(edits.c.id.desc()).limit(1)
    return (row.id, row.summary) if (row := connection.execute(latest).first()) else None


class Membership(NamedTuple):
    face: int
    photo: int
    person: int | None
    confirmed: bool
    box: Box
    time: float | None  # in a video


def of_people(connection: Connection, person_ids: Iterable[int]) -> list[Membership]:
    return _memberships(connection, among(members.c.person_id, person_ids))


def of_faces(connection: Connection, face_ids: Iterable[int]) -> list[Membership]:
    return _memberships(connection, among(faces.c.id, face_ids))


def of_no_one(connection: Connection) -> list[Membership]:
    return _memberships(connection, members.c.person_id.is_(None))


def _memberships(connection: Connection, which: ColumnElement[bool]) -> list[Membership]:
    query = select(faces.c.id, faces.c.photo_id, members.c.person_id, _STATED, *BOX, faces.c.time)
    rows = connection.execute(query.select_from(faces.outerjoin(members)).where(which))
    return [Membership(*row[:3], bool(row[3]), Box(*row[4:8]), row[8]) for row in rows]


def first_times(
    connection: Connection, photo_ids: Iterable[int], person_ids: Iterable[int]
) -> dict[int, float]:
    """For each of these photos that is a video, the earliest stored face of any of these people."""
    query = (
        select(faces.c.photo_id, func.min(faces.c.time)).join(members).group_by(faces.c.photo_id)
    )
    query = query.where(among(faces.c.photo_id, photo_ids), among(members.c.person_id, person_ids))
    return {photo: time for photo, time in connection.execute(query) if time is not None}


def defining_faces(
    connection: Connection, unnamed: bool
) -> list[tuple[int, int, str | None, bytes]]:
    """Each face's id, its person's id and name, and its packed signature.

    A named person is known by the faces that were given that name, if any were.
    """
    other = members.alias()
    any_stated = select(other.c.person_id).where(other.c.source > Authority.GROUPING)
    defining = people.c.name.is_not(None) & (_STATED | people.c.id.not_in(any_stated))
    query = select(faces.c.id, people.c.id, people.c.name, faces.c.signature)
    query = query.select_from(members.join(faces).join(people)).where(_COUNTS)
    return list(
        connection.execute(query.where(defining | people.c.name.is_(None) if unnamed else defining))
    )


def every_member(connection: Connection) -> list[tuple[int, bytes]]:
    """The person's id and the packed signature of each face that has a person."""
    query = "SELECT person_id, signature FROM faces CROSS JOIN members ON face_id = faces.id"
    return list(connection.exec_driver_sql(query).all())
