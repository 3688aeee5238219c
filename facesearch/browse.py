"""`Gallery.browse`: photos and faces by their ids. A video counts as a photo."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from facesearch.arrays import Floats
from facesearch.defaults import WEAK
from facesearch.indexer import browsing, catalogue, files, roots
from facesearch.indexer.database import Database
from facesearch.indexer.filter import EVERYTHING, Filter
from facesearch.indexer.walk import is_offline
from facesearch.paths import as_path
from facesearch.people.filters import sieve_for
from facesearch.people.listing import sighting
from facesearch.results import Backlog, Details, Found, Month, Sighting, Timeline
from facesearch.signatures import Signatures
from facesearch.status import folders_of


class Browse:
    def __init__(self, signatures: Signatures) -> None:
        self._signatures = signatures
        self._database: Database = signatures.database

    def timeline(self, where: Filter = EVERYTHING) -> Timeline:
        """The newest first, and then those with no date. Identical copies are one photo."""
        with self._database.read() as connection:
            rows, undated = sieve_for(connection, where).newest_first(connection)
            durations = browsing.durations(connection)
        photo_of, month_of = itemgetter(0), itemgetter(1)
        listed = [Month(month, [*map(photo_of, some)]) for month, some in groupby(rows, month_of)]
        return Timeline(listed, undated, durations)

    def details(self, photo: int) -> Details | None:
        """None if the photo is unknown, or if none of its files is left."""
        with self._database.read() as connection:
            if not (places := files.locate(connection, [photo]).get(photo)):
                return None
            stored = catalogue.read_photos(connection, [photo])[photo]
            seen = browsing.faces_of_photo(connection, photo)
        # A video holds several faces of each person, which are stored as copies of the best.
        distinct = {face.original: face for face in reversed(seen)}.values()
        faces = sorted(map(sighting, distinct), key=lambda face: (face.time or 0, face.box.x))
        found = [Found(as_path(at.path), at.taken, at.offline, None) for at in places]
        return Details(photo, stored.width, stored.height, stored.duration, found, faces)

    def locate(self, photos: Iterable[int]) -> dict[int, Found]:
        """One file of each photo that still has any: an online one if there is one."""
        with self._database.read() as connection:
            located = files.locate(connection, photos)
        return {
            photo: Found(as_path(best.path), best.taken, best.offline, None)
            for photo, places in located.items()
            for best in places[:1]
        }

    def sightings(self, face_ids: Iterable[int]) -> dict[int, Sighting]:
        with self._database.read() as connection:
            return {one.face: sighting(one) for one in browsing.faces_by_id(connection, face_ids)}

    def signatures(self, face_ids: Iterable[int]) -> Floats:
        """(n, d) of those of these faces that are known, for `Gallery.search`."""
        with self._signatures.snapshot() as connection:
            return catalogue.read_faces(connection, face_ids).signatures

    def newest_faces(self, count: int) -> list[int]:
        """The ids of the clear faces that were indexed last."""
        with self._database.read() as connection:
            return browsing.newest_faces(connection, count, WEAK)

    def missing(self) -> list[Path]:
        """The files that have gone since they were indexed."""
        with self._database.read() as connection:
            return [as_path(path) for path in browsing.missing_paths(connection)]

    def backlog(self) -> Backlog:
        """The part of `Gallery.status` that is quick enough to ask for every second."""
        if not self._database.exists():
            return Backlog([], 0, 0)
        with self._database.read() as connection:
            online = [r.path for r in roots.list_roots(connection) if not is_offline(r.path)]
            outermost = [path for path in online if sum(map(path.startswith, online)) == 1]
            pending = sum(files.count_pending(connection, path) for path in outermost)
            return Backlog(folders_of(connection), pending, catalogue.count_ungrouped(connection))
