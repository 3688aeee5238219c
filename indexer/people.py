"""Which faces are whose."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, delete, exists, func, intersect, select, update
from sqlalchemy.dialects.sqlite import insert

from indexer.catalogue import last_id, unpack
from indexer.database import among, listed
from indexer.records import Array
from indexer.schema import Source, enrolled, faces, members, people, rejections


def add_people(connection: Connection, count: int) -> range:
    """New people with no names, and their ids."""
    first = last_id(connection, people) + 1
    ids = range(first, first + count)
    if ids:
        connection.execute(insert(people), [{"id": person} for person in ids])
    return ids


def person_with_key(connection: Connection, key: str) -> int | None:
    return connection.scalar(select(people.c.id).where(people.c.key == key))


def set_name(connection: Connection, person: int, name: str | None, key: str | None) -> None:
    connection.execute(update(people).where(people.c.id == person).values(name=name, key=key))


def assign(connection: Connection, pairs: Iterable[tuple[int, int]], source: Source) -> None:
    """Give each face to its person, unless that goes against a higher source.

    Grouping never moves a face that has a person.
    """
    rows = [{"face": face, "person": person, "source": int(source)} for face, person in pairs]
    if not rows:
        return
    if source == Source.USER:
        undo = "DELETE FROM rejections WHERE face_id = :face AND person_id = :person"
        connection.exec_driver_sql(undo, rows)
    connection.exec_driver_sql(
        """
        INSERT INTO members SELECT :face, id, :source FROM people
        WHERE id = :person
          AND NOT EXISTS (SELECT 1 FROM rejections WHERE face_id = :face AND person_id = :person)
        ON CONFLICT DO UPDATE SET person_id = excluded.person_id, source = excluded.source
        WHERE excluded.source >= max(source, 1)
        """,
        rows,
    )


def confirm_all(connection: Connection, person: int) -> None:
    theirs = update(members).where(members.c.person_id == person)
    connection.execute(theirs.values(source=Source.USER))


def reject(connection: Connection, face_ids: Sequence[int], person: int) -> None:
    theirs = among(members.c.face_id, face_ids) & (members.c.person_id == person)
    connection.execute(delete(members).where(theirs))
    rows = [{"face_id": face, "person_id": person} for face in face_ids]
    connection.execute(insert(rejections).on_conflict_do_nothing(), rows)


def merge(connection: Connection, person: int, into: int) -> None:
    for table in (members, rejections, enrolled):
        moved = update(table).where(table.c.person_id == person).values(person_id=into)
        connection.execute(moved.prefix_with("OR IGNORE"))
    connection.execute(delete(people).where(people.c.id == person))
    theirs = select(members.c.face_id).where(members.c.person_id == into)
    undone = (rejections.c.person_id == into) & rejections.c.face_id.in_(theirs)
    connection.execute(delete(rejections).where(undone))


def dissolve_guesses(connection: Connection, face_ids: Sequence[int]) -> list[int]:
    """Undo the unnamed groups of these faces that no one has corrected. Returns their faces."""
    groups = select(members.c.person_id).where(among(members.c.face_id, face_ids))
    stated = exists().where(members.c.person_id == people.c.id, members.c.source > Source.GROUPING)
    corrected = exists().where(rejections.c.person_id == people.c.id)
    query = select(people.c.id).where(people.c.id.in_(groups), people.c.name.is_(None))
    ids = connection.scalars(query.where(~stated, ~corrected)).all()
    freed = connection.scalars(select(members.c.face_id).where(among(members.c.person_id, ids)))
    freed_ids = list(freed)
    connection.execute(delete(people).where(among(people.c.id, ids)))
    return freed_ids


def copy_statements(connection: Connection, face: int, onto: int) -> None:
    """What was said of one face now holds for another."""
    own = connection.scalar(select(members.c.source).where(members.c.face_id == onto))
    if own == Source.USER:
        return
    rejected = select(rejections.c.person_id).where(rejections.c.face_id == face)
    for person in connection.scalars(rejected).all():
        reject(connection, [onto], person)
    row = connection.execute(select(members).where(members.c.face_id == face)).first()
    if row and (own is None or row.source > own):
        assign(connection, [(onto, row.person_id)], Source(row.source))


def drop_empty(connection: Connection) -> None:
    """Erase people of whom nothing is left to say, so that no name lingers."""
    empty = select(people.c.id).where(~exists().where(members.c.person_id == people.c.id))
    empty = empty.where(~exists().where(rejections.c.person_id == people.c.id))
    connection.execute(delete(enrolled).where(enrolled.c.person_id.in_(empty)))
    connection.execute(delete(people).where(people.c.id.in_(empty)))


_PEOPLE_OF = select(members.c.face_id, people.c.id, people.c.name).join(people)
_PEOPLE_OF = _PEOPLE_OF.where(among(members.c.face_id))


def people_of(connection: Connection, face_ids: Iterable[int]) -> dict[int, tuple[int, str | None]]:
    """The person's id and name, for each face that has one."""
    rows = connection.execute(_PEOPLE_OF, listed(face_ids))
    return {face: (person, name) for face, person, name in rows}


def count_people(connection: Connection, named: bool = False) -> int:
    return connection.execute(
        select(func.count(people.c.key if named else people.c.id))
    ).scalar_one()


def surest_signatures(connection: Connection, person: int, count: int) -> Array:
    """(n, d) of a person's faces: the confirmed first, and then the newest."""
    query = select(faces.c.signature).join(members).where(members.c.person_id == person)
    query = query.order_by(members.c.source.desc(), members.c.face_id.desc()).limit(count)
    return unpack(connection.scalars(query).all())


def photos_together(connection: Connection, a: int, b: int) -> int:
    shown = select(faces.c.photo_id).join(members)
    both = intersect(*(shown.where(members.c.person_id == person) for person in (a, b)))
    return connection.execute(select(func.count()).select_from(both.subquery())).scalar_one()
