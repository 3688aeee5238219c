"""What grouping reads and keeps: which faces wait for it, and which are copies of one face."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, Integer, cast, func, select, true, union
from sqlalchemy.dialects.sqlite import insert

from facesearch.indexer.database import among, read_settings, write_settings
from facesearch.indexer.records import Array
from facesearch.indexer.schema import faces, members, rejections, twins

_ROWS_AT_ONCE = 16_384
_ENOUGH_FACES = 64
_FRAME_BITS, _FRAMES_A_SECOND = 24, 10
FRAME = faces.c.photo_id * (1 << _FRAME_BITS) + func.ifnull(
    cast(faces.c.time * _FRAMES_A_SECOND, Integer), 0
)
"""Equal for faces that are seen together: in one photo, or at one moment of a video."""


def photos_of(frames: Array) -> Array:
    return frames >> _FRAME_BITS


def group_again(connection: Connection, face_ids: Sequence[int]) -> None:
    """Have the next grouping look at these faces as if they were new."""
    if face_ids:
        waiting = read_settings(connection).get("group_again", [])
        write_settings(connection, group_again=sorted({*waiting, *face_ids}))


def grouped_up_to(connection: Connection) -> int:
    """Faces with higher ids are new."""
    return read_settings(connection).get("grouped_up_to", 0)


def waiting(connection: Connection, new: bool = True) -> list[int]:
    """The faces that are to be grouped again, and the `new` ones."""
    again = among(faces.c.id, read_settings(connection).get("group_again", []))
    parts = [again, faces.c.id > grouped_up_to(connection)] if new else [again]
    return sorted(
        {face for part in parts for face in connection.scalars(select(faces.c.id).where(part))}
    )


def mark_grouped(connection: Connection, face_ids: Sequence[int], new: bool) -> None:
    """For faces that `waiting` gave."""
    left = sorted({*waiting(connection, new=False)} - {*face_ids})
    newest = max([grouped_up_to(connection), *(face_ids if new else ())])
    write_settings(connection, grouped_up_to=newest, group_again=left)


def with_copies(connection: Connection, face_ids: Iterable[int]) -> list[int]:
    """These faces, and the same faces in other copies of their photos."""
    found = frontier = {*face_ids}
    while frontier:
        up = select(twins.c.original_id).where(among(twins.c.face_id, frontier))
        down = select(twins.c.face_id).where(among(twins.c.original_id, frontier))
        frontier = {*connection.scalars(union(up, down))} - found
        found = found | frontier
    return sorted(found)


def link_copies(connection: Connection, pairs: Sequence[tuple[int, int]]) -> None:
    """Each pair is a face and its original."""
    if rows := [{"face_id": face, "original_id": original} for face, original in pairs]:
        connection.execute(insert(twins).prefix_with("OR REPLACE"), rows)


def with_fellows(connection: Connection, face_ids: Iterable[int]) -> list[int]:
    """These faces, enough others of their people to know them by, and the copies of any."""
    ids = with_copies(connection, face_ids)
    theirs = select(members.c.person_id).distinct().where(among(members.c.face_id, ids))
    return with_copies(connection, [*ids, *known_by(connection, connection.scalars(theirs).all())])


def known_by(connection: Connection, person_ids: Iterable[int]) -> list[int]:
    """Some faces of each of these people: the confirmed first, and then the newest."""
    query = (
        "SELECT face_id FROM members WHERE person_id = ? ORDER BY source DESC, face_id DESC LIMIT ?"
    )
    ask = connection.exec_driver_sql
    return [face for person in person_ids for face in ask(query, (person, _ENOUGH_FACES)).scalars()]


@dataclass(frozen=True)
class Grouped:
    """Faces in the order of their ids."""

    ids: Array
    frames: Array
    weak: Array
    people: Array  # 0 for none
    originals: Array  # the id of the face that each is a copy of, or its own
    signatures: Array  # in half precision, as they are stored
    rejected: list[tuple[int, int]]  # a face, and a person whom it is not

    @property
    def photos(self) -> Array:
        return photos_of(self.frames)


def read_grouped(
    connection: Connection, face_ids: Sequence[int] | None, weak_below: float, width: int
) -> Grouped:
    """These faces, or all."""
    which = true() if face_ids is None else among(faces.c.id, face_ids)
    person, original = (
        func.ifnull(members.c.person_id, 0),
        func.ifnull(twins.c.original_id, faces.c.id),
    )
    query = (
        select(
            faces.c.id,
            FRAME,
            faces.c.quality < weak_below,
            person,
            original,
            faces.c.signature,
        )
        .select_from(faces.outerjoin(members).outerjoin(twins, twins.c.face_id == faces.c.id))
        .where(which)
        .order_by(faces.c.id)
    )
    size = connection.execute(select(func.count(faces.c.id)).where(which)).scalar_one()
    numbers, signatures, start = (
        np.empty((size, 5), np.int64),
        np.empty((size, width), np.float16),
        0,
    )
    for rows in connection.execute(query).partitions(_ROWS_AT_ONCE):
        *columns, packed = zip(*rows, strict=True)
        part = slice(start, start := start + len(rows))
        numbers[part] = np.array(columns).T
        signatures[part] = np.frombuffer(b"".join(packed), "<f2").reshape(-1, width)
    rejected = connection.execute(select(rejections).join(faces).where(which)).all()
    ids, frames, weak, people, originals = numbers.T
    return Grouped(ids, frames, weak > 0, people, originals, signatures, list(rejected))


def with_statements(connection: Connection, face_ids: Iterable[int]) -> set[int]:
    """Those of these faces of which more was said than grouping's guess."""
    ids = list(face_ids)
    stated = select(members.c.face_id).where(among(members.c.face_id, ids), members.c.source > 0)
    rejected = select(rejections.c.face_id).where(among(rejections.c.face_id, ids))
    return {*connection.scalars(union(stated, rejected))}
