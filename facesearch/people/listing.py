"""Lists people, their faces, and the photos that show them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from facesearch.indexer import files, people
from facesearch.indexer.database import Connection
from facesearch.indexer.filter import Sieve
from facesearch.paths import as_path
from facesearch.results import Appearance, Found, Listing, Person


def ranked(connection: Connection, only: int | None = None) -> list[Person]:
    """People without their faces, the most photographed first. Copies of a photo count once."""
    return [Person(*row, faces=[]) for row in people.ranked(connection, only)]


def appearances(
    connection: Connection,
    faces: Sequence[people.Membership],
    check: bool,
    chances: Mapping[int, float] | None = None,
) -> dict[int | None, list[Appearance]]:
    """These faces by person, each at every path that holds it.

    They are in the order of the paths. With each face's probability, the least sure come first.
    """
    places, known = files.locate(connection, {face.photo for face in faces}, check), chances or {}
    placed = [(place, face) for face in faces for place in places.get(face.photo, ())]
    placed.sort(key=lambda pair: pair[0].path)
    if chances:
        placed.sort(key=lambda pair: (pair[1].confirmed, chances[pair[1].face]))
    found = defaultdict(list)
    for place, (face, _, person, confirmed, box) in placed:
        path, chance = as_path(place.path), known.get(face)
        found[person].append(
            Appearance(face, path, box, confirmed, place.offline, chance, place.taken)
        )
    return found


def with_faces(
    connection: Connection,
    listed: Iterable[Person],
    check: bool,
    chances: Mapping[int, float] | None = None,
) -> list[Person]:
    by_id = {person.id: person for person in listed}
    found = appearances(connection, people.of_people(connection, by_id), check, chances)
    return [Person(p.id, p.name, p.photos, found[p.id]) for p in by_id.values()]


def photos(connection: Connection, sieve: Sieve) -> Listing:
    """By date, and then those with none, by path."""
    passing, undated = sieve.photos(connection)
    every_place = (at for found in files.locate(connection, passing).values() for at in found)
    places = [at for at in every_place if sieve.admits(at.path)]
    places.sort(key=lambda at: (at.taken is None, at.taken, at.path))
    return Listing((Found(as_path(at.path), at.taken, at.offline) for at in places), undated)
