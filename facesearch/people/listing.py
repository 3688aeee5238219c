"""Lists people, their faces, and the photos that show them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from facesearch.indexer import files, people
from facesearch.indexer.database import Connection
from facesearch.indexer.filter import Filter
from facesearch.paths import as_path
from facesearch.results import Appearance, Person


def ranked(connection: Connection, only: int | None = None) -> list[Person]:
    """People without their faces, the most photographed first. Copies of a photo count once."""
    return [Person(*row, faces=[]) for row in people.ranked(connection, only)]


def appearances(
    connection: Connection, faces: Sequence[people.Membership], check: bool
) -> dict[int | None, list[Appearance]]:
    """These faces by person, each at every path that holds it, in the order of the paths."""
    places = files.locate(connection, {face.photo for face in faces}, check)
    placed = [(place, face) for face in faces for place in places.get(face.photo, ())]
    found = defaultdict(list)
    for place, face in sorted(placed, key=lambda pair: pair[0].path):
        path = as_path(place.path)
        found[face.person].append(
            Appearance(face.face, path, face.box, face.confirmed, place.offline)
        )
    return found


def with_faces(connection: Connection, listed: Iterable[Person], check: bool) -> list[Person]:
    by_id = {person.id: person for person in listed}
    found = appearances(connection, people.of_people(connection, by_id), check)
    return [Person(p.id, p.name, p.photos, found[p.id]) for p in by_id.values()]


def photos(connection: Connection, wanted: Filter) -> list[Path]:
    places = files.locate(connection, wanted.photo_ids(connection))
    paths = (place.path for found in places.values() for place in found)
    return [as_path(path) for path in sorted(filter(wanted.admits, paths))]
