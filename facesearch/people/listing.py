"""Lists people, their faces, and the photos that show them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from facesearch.indexer import browsing, files, people
from facesearch.indexer.database import Connection
from facesearch.indexer.filter import Sieve
from facesearch.indexer.records import Authority
from facesearch.paths import as_path
from facesearch.results import Appearance, Found, Listing, Person, Sighting


def ranked(connection: Connection, only: int | None = None) -> list[Person]:
    """People without their faces, the most photographed first. Copies of a photo count once."""
    return [Person(*row, faces=[]) for row in people.ranked(connection, only)]


def appearances(
    connection: Connection,
    faces: Sequence[people.Membership],
    check: bool,
    chances: Mapping[int, float] | None = None,
    every_face: bool = False,
) -> dict[int | None, list[Appearance]]:
    """These faces by person, each at every path that holds it.

    They are in the order of the paths. With each face's probability, the least sure come first.
    A video gives one face of each person, the first in that order, unless `every_face`.
    """
    places, known = files.locate(connection, {face.photo for face in faces}, check), chances or {}
    placed = [(place, face) for face in faces for place in places.get(face.photo, ())]
    placed.sort(key=lambda pair: pair[0].path)
    if chances:
        placed.sort(key=lambda pair: (pair[1].confirmed, chances[pair[1].face]))
    found, listed = defaultdict(list), set()
    for place, (face, _, person, confirmed, box, time) in placed:
        if (
            key := (place.path, face if time is None or every_face or not person else -person)
        ) not in listed:
            listed.add(key)
            facts = place.offline, known.get(face), place.taken, time
            found[person].append(Appearance(face, as_path(place.path), box, confirmed, *facts))
    return found


def with_faces(
    connection: Connection,
    listed: Iterable[Person],
    check: bool,
    chances: Mapping[int, float] | None = None,
    every_face: bool = False,
) -> list[Person]:
    by_id = {person.id: person for person in listed}
    found = appearances(connection, people.of_people(connection, by_id), check, chances, every_face)
    return [Person(p.id, p.name, p.photos, found[p.id]) for p in by_id.values()]


def photos(connection: Connection, sieve: Sieve) -> Listing:
    """By date, and then those with none, by path."""
    passing, undated = sieve.photos(connection)
    located = files.locate(connection, passing)
    places = [
        (at, photo) for photo, each in located.items() for at in each if sieve.admits(at.path)
    ]
    places.sort(key=lambda pair: (pair[0].taken is None, pair[0].taken, pair[0].path))
    videos = [photo for at, photo in places if at.duration is not None]
    wanted = map(int, (*sieve.wanted.people, *sieve.wanted.any_of))
    times = people.first_times(connection, videos, wanted) if videos else {}
    found = (
        Found(as_path(at.path), at.taken, at.offline, times.get(photo)) for at, photo in places
    )
    return Listing(found, undated)


def sighting(seen: browsing.SeenFace, probability: float | None = None) -> Sighting:
    confirmed = seen.authority > Authority.GROUPING
    place = seen.face, seen.photo, seen.box, seen.taken, seen.time
    return Sighting(*place, seen.person, seen.name, confirmed, probability)


def shots(connection: Connection, person: int, chances: Mapping[int, float]) -> list[Sighting]:
    """One face for each photo that `ranked` counts, the newest first.

    Of copies, it is one that has yet to be confirmed if there is one, and else the largest.
    """
    seen = browsing.faces_of_person(connection, person)
    seen.sort(key=lambda face: (-face.authority, face.box.width))
    best = {face.shot: face for face in seen}.values()
    by_date = sorted(best, key=lambda face: (face.taken or "", -face.face), reverse=True)
    return [sighting(face, chances.get(face.face)) for face in by_date]
