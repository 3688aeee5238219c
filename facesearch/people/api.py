"""`Gallery.people`."""

import builtins
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING

from facesearch import checks
from facesearch.arrays import Floats
from facesearch.defaults import MIN_PROBABILITY
from facesearch.errors import PersonError
from facesearch.indexer import catalogue, groups, people
from facesearch.indexer.database import Connection
from facesearch.indexer.filter import EVERYTHING, Filter
from facesearch.media.decode import Given
from facesearch.paths import PathLike, absolute
from facesearch.people import listing, names, sureness
from facesearch.people.edits import Edits
from facesearch.people.filters import sieve_for
from facesearch.people.names import Who
from facesearch.progress import Progress
from facesearch.results import (
    Copied,
    Delivered,
    Enrolled,
    Exported,
    Listing,
    Misfiled,
    Overlap,
    Person,
    Question,
    Result,
    SamePerson,
    Sighting,
    Summary,
)
from facesearch.signatures import Signatures
from facesearch.text import name_key
from facesearch.vision.recogniser import Recogniser

if TYPE_CHECKING:
    from typing import Literal, TextIO

    from facesearch.people.questions import Questions

_MOST_ON_A_SHEET = 24  # faces of each of several people


class People(Edits):
    """A person is given by id or by name. What is said of a face holds for its copies too."""

    def __init__(
        self,
        signatures: Signatures,
        recogniser: Recogniser,
        query: Callable[..., builtins.list[Result]],
        copy: Callable[[Mapping[Path, Collection[Path]], bool], builtins.list[Copied]],
        progress: Progress,
    ) -> None:
        super().__init__(signatures, query, progress)
        self._recogniser = recogniser
        self._copy = copy

    def list(self, *, faces: bool = True) -> builtins.list[Person]:
        """Everyone, the most photographed first, as of the last `index`."""
        with self._database.read() as connection:
            everyone = listing.ranked(connection)
            return self._with_faces(connection, everyone, check=False) if faces else everyone

    def show(self, who: Who) -> Person:
        with self._database.read() as connection:
            person = names.resolve(connection, who)
            found = listing.ranked(connection, person)
            unseen = Person(person, people.name_of(connection, person), 0, [])
            return self._with_faces(connection, found, check=True)[0] if found else unseen

    def _with_faces(
        self, connection: Connection, listed: Sequence[Person], check: bool
    ) -> builtins.list[Person]:
        model = self._signatures.model_if_current(connection)
        chances = sureness.chances(model, connection, [p.id for p in listed]) if model else None
        return listing.with_faces(connection, listed, check, chances)

    def write_sheet(self, listed: Sequence[Person], file: PathLike) -> None:
        """Write a self-contained HTML page of these people's faces, with their numbers."""
        from facesearch.export.sheets.page import stored_faces, write_page

        listed = checks.listed("a person", listed, Person, "one from `list` or `show`")
        with self._database.read() as connection:
            face = stored_faces(lambda n: catalogue.read_crops(connection, [n]).get(n))
            most = _MOST_ON_A_SHEET if len(listed) > 1 else None
            write_page(absolute(file), "people.html", people=listed, most=most, stored_face=face)

    def ungrouped(self) -> int:
        """How many faces `index` has yet to group."""
        with self._database.read() as connection:
            return catalogue.count_ungrouped(connection)

    def summaries(self, who: Who | None = None) -> builtins.list[Summary]:
        """Everyone, or one person, without their faces. The most photographed come first."""
        with self._database.read() as connection:
            only = None if who is None else names.resolve(connection, who)
            return [Summary(*row) for row in people.summaries(connection, only)]

    def called(self, name: str) -> int | None:
        """The id of the person with whom `name` would merge someone."""
        with self._database.read() as connection:
            return people.person_with_key(connection, name_key(names.checked(name)))

    def sightings(self, who: Who) -> builtins.list[Sighting]:
        """A person's face in each of their photos, the newest first. Copies count once."""
        with self._database.read() as connection:
            person = names.resolve(connection, who)
            model = self._signatures.model_if_current(connection)
            chances = sureness.chances(model, connection, [person]) if model else {}
            return listing.shots(connection, person, chances)

    def signatures(self, who: Who) -> Floats:
        """(n, d) of some of a person's surest faces, for `Gallery.search`."""
        with self._signatures.snapshot() as connection:
            person = names.resolve(connection, who)
            return catalogue.read_faces(
                connection, groups.known_by(connection, [person])
            ).signatures

    def questions(self, everyone: Sequence[Summary] | None = None) -> builtins.list[Question]:
        """What is worth asking the user, the most useful first. `everyone` is `summaries()`."""
        return self._questions.open(self.summaries() if everyone is None else everyone)

    @cached_property
    def _questions(self) -> Questions:
        from facesearch.people.questions import Questions

        return Questions(self._signatures)

    def find(self, *who: Who, where: Filter = EVERYTHING) -> builtins.list[Path]:
        """The photos that show all of these people, and pass the filter, by date."""
        return [photo.path for photo in self.photos(*who, where=where)]

    def photos(self, *who: Who, where: Filter = EVERYTHING) -> Listing:
        """As `find`, with each photo's date."""
        if not who and where == EVERYTHING:
            raise PersonError("name at least one person, a date or a folder")
        with self._database.read() as connection:
            return listing.photos(connection, sieve_for(connection, where, who))

    def add(self, name: str, *photos: Given, face: int | None = None) -> Enrolled:
        """Enrol a person from reference photos. They need not be in the gallery yet."""
        if not photos:
            raise PersonError("give at least one photo")
        checks.check_type("face", face, Integral | None, "a whole number")
        return self._add({names.checked(name): photos}, face)

    def add_from(self, source: PathLike) -> Enrolled:
        """Enrol everyone in a folder of `Name.jpg`, a folder for each person, or a CSV file."""
        from facesearch.people import guest_list

        return self._add(guest_list.read(absolute(source)), None)

    def _add(self, photos: Mapping[str, Sequence[Given]], face: int | None) -> Enrolled:
        from facesearch.people.references import add

        return add(self._signatures, self._recogniser.analyser, photos, face, self._progress)

    def duplicates(
        self, *, unnamed: bool = False, min_probability: float = MIN_PROBABILITY
    ) -> builtins.list[SamePerson | Misfiled]:
        """Names that hold one person, and faces that look misfiled, the most certain first."""
        from facesearch.people.audit import audit

        checks.check_probability(min_probability)
        with self._signatures.snapshot() as connection:
            return audit(self._signatures.model, connection, unnamed, min_probability)

    def between(
        self, first: PathLike, second: PathLike, *, min_probability: float = MIN_PROBABILITY
    ) -> builtins.list[Overlap]:
        """The people who are in both of two folders, the most certain first."""
        from facesearch.people.overlap import overlaps

        checks.check_probability(min_probability)
        folders = absolute(first), absolute(second)
        with self._signatures.snapshot() as connection:
            return overlaps(self._signatures.model, connection, folders, min_probability)

    def export(
        self,
        out: TextIO | PathLike,
        format: Literal["csv", "json"] = "csv",
        *,
        unknown: bool = False,
    ) -> None:
        """Write a row for each named face, or for `unknown` ones too, to a stream or new file."""
        from facesearch.export.names import write_table

        with self._database.read() as connection:
            write_table(connection, out, format, unknown)

    def export_sidecars(self) -> Exported:
        """Write the names into XMP files beside the photos. No photo is changed."""
        from facesearch.export.names import write_sidecars

        gallery_id = self._database.id()
        with self._database.read() as connection:
            return write_sidecars(connection, gallery_id)

    def export_folders(
        self, folder: PathLike, *, where: Filter = EVERYTHING, link: bool = False
    ) -> Delivered:
        """Copy each named person's photos into a subfolder with their name."""
        from facesearch.export.portable import portable

        folder, wanted, not_found = absolute(folder), {}, []
        with self._database.read() as connection:
            for person, name in sorted(people.named(connection).values(), key=lambda one: one[1]):
                if theirs := listing.photos(connection, sieve_for(connection, where, [person])):
                    wanted[folder / portable(name)] = [photo.path for photo in theirs]
                else:
                    not_found.append(name)
        if not wanted and not not_found:
            raise PersonError("no one has a name yet; `people add` and `people name` give names")
        copied = self._copy(wanted, link)
        added = [path for each in copied for path in each.added]
        skipped = dict.fromkeys(one for each in copied for one in each.skipped)
        return Delivered(added, sum(c.present for c in copied), [*skipped], len(wanted), not_found)

    def export_signatures(self, file: PathLike) -> int:
        """Write every face's signature, path, box and name to a new .npz file. Returns how many."""
        from facesearch.export.faces import write_signatures

        with self._signatures.snapshot() as connection:
            return write_signatures(connection, self._signatures.model, absolute(file))

    def export_crops(self, folder: PathLike) -> int:
        """Write every face's aligned crop into a new folder. Returns how many."""
        from facesearch.export.faces import write_crops

        with self._database.read() as connection:
            return write_crops(connection, absolute(folder))
