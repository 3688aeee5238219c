"""Lists people, their faces, and the photos that show them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, func, intersect, select, true

from facesearch.context import as_path
from facesearch.results import Appearance, Box, Person
from indexer import catalogue, files
from indexer.database import among
from indexer.schema import Source, faces, members, people, twins


def ranked(connection: Connection, only: int | None = None) -> list[Person]:
    """People without their faces, the most photographed first. Copies of a photo count once."""
    count = func.count(func.coalesce(twins.c.original_id, faces.c.id).distinct())
    query = (
        select(people.c.id, people.c.name, count)
        .select_from(members.join(people).join(faces))
        .outerjoin(twins, twins.c.face_id == faces.c.id)
        .where(files.is_shown(faces.c.photo_id), true() if only is None else people.c.id == only)
        .group_by(people.c.id)
        .order_by(count.desc(), people.c.id)
    )
    return [Person(person, name, photos, []) for person, name, photos in connection.execute(query)]


def appearances(
    connection: Connection, which: ColumnElement[bool], check: bool
) -> dict[int | None, list[Appearance]]:
    """The chosen faces by person, each at every path that holds it, in the order of the paths."""
    query = select(
        faces.c.id, faces.c.photo_id, members.c.person_id, members.c.source, *catalogue.BOX
    )
    rows = connection.execute(query.select_from(faces.outerjoin(members)).where(which)).all()
    places = files.locate(connection, {row.photo_id for row in rows}, check)
    placed = [(place, row) for row in rows for place in places.get(row.photo_id, ())]
    found = defaultdict(list)
    for place, (face, _, person, source, *box) in sorted(placed, key=lambda pair: pair[0].path):
        stated = bool(source and source > Source.GROUPING)
        found[person].append(
            Appearance(face, as_path(place.path), Box(*box), stated, place.offline)
        )
    return found


def with_faces(connection: Connection, listed: Iterable[Person], check: bool) -> list[Person]:
    by_id = {person.id: person for person in listed}
    found = appearances(connection, among(members.c.person_id, by_id), check)
    return [Person(p.id, p.name, p.photos, found[p.id]) for p in by_id.values()]


def covers(connection: Connection, person_ids: Iterable[int]) -> dict[int, int]:
    """The id of each person's clearest face."""
    clarity = func.max(faces.c.quality * func.min(faces.c.width, 200))
    query = (
        select(members.c.person_id, faces.c.id, clarity).join(faces).group_by(members.c.person_id)
    )
    rows = connection.execute(query.where(among(members.c.person_id, person_ids)))
    return {person: face for person, face, _ in rows}


def photos_of_all(connection: Connection, person_ids: Sequence[int]) -> list[Path]:
    shown = select(faces.c.photo_id).join(members)
    query = intersect(*(shown.where(members.c.person_id == person) for person in person_ids))
    places = files.locate(connection, connection.scalars(query).all())
    return [as_path(path) for path in sorted(at.path for found in places.values() for at in found)]
