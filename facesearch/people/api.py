"""`Gallery.people`."""

import builtins
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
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
from facesearch.indexer.edit import Edit, edit
from facesearch.indexer.filter import EVERYTHING, Filter
from facesearch.indexer.records import Authority
from facesearch.media.decode import Given
from facesearch.paths import PathLike, absolute
from facesearch.people import forgetting, listing, names, sureness
from facesearch.people.filters import sieve_for
from facesearch.people.names import Who
from facesearch.people.regroup import group_new_faces, group_waiting_faces
from facesearch.progress import Progress
from facesearch.results import (
    Copied,
    Delivered,
    Enrolled,
    Exported,
    Identity,
    LastEdit,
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
from facesearch.text import count, name_key
from facesearch.vision.recogniser import Recogniser

if TYPE_CHECKING:
    from typing import Literal, TextIO

    from facesearch.people.questions import Questions

_MOST_ON_A_SHEET = 24  # faces of each of several people


class People:
    """A person is given by id or by name. What is said of a face holds for its copies too."""

    def __init__(
        self,
        signatures: Signatures,
        recogniser: Recogniser,
        query: Callable[..., builtins.list[Result]],
        copy: Callable[[Mapping[Path, Collection[Path]], bool], builtins.list[Copied]],
        progress: Progress,
    ) -> None:
        self._database = signatures.database
        self._signatures = signatures
        self._recogniser = recogniser
        self._query = query
        self._copy = copy
        self._progress = progress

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

    @contextmanager
    def _edit(self, regroups: bool = False) -> Iterator[Edit]:
        """If it `regroups`, faces that it takes from a person are grouped again, elsewhere."""
        if regroups:
            with self._signatures.snapshot():  # which first follows a change of model
                pass
        with self._database.write() as connection, edit(connection, undoable=True) as changes:
            yield changes
            if regroups:
                group_waiting_faces(changes, self._signatures)

    def name(self, who: Who, name: str) -> Identity:
        """Name or rename a person. If someone has that name, the two are merged."""
        with self._edit() as changes:
            return _name(changes, names.resolve(changes.connection, who), names.checked(name))

    def unname(self, who: Who) -> Identity:
        """Take a person's name off. Their faces stay together."""
        with self._edit() as changes:
            person = names.resolve(changes.connection, who)
            changes.summary = f"taking the name off {_label(changes.connection, person)}"
            changes.set_name(person, None, None)
            return Identity(person, None)

    def name_from(self, photo: Given, name: str, *, face: int | None = None) -> Identity:
        """Name the person in an example photo, which need not be in the gallery.

        That confirms the one face that matches it best.
        """
        name, results = names.checked(name), self._query(photo, face=face)
        if len(results) > 1:
            raise PersonError(f"the photo has {len(results)} faces; say which, from 1 at the left")
        matched = builtins.list(dict.fromkeys(match.face_id for match in results[0].matches))
        if not matched:
            raise PersonError("that face matches no one in the gallery; index its photo first")
        with self._edit() as changes:
            owners = people.people_of(changes.connection, matched[:1])
            person, earlier = owners.get(matched[0], (0, None))
            if earlier and name_key(earlier) != name_key(name):
                raise PersonError(f"that face is already {earlier}; rename or split that person")
            person = person or names.person_called(changes, name)
            _confirm(changes, person, matched[:1])
            others = groups.with_copies(changes.connection, matched[1:])
            changes.assign([(other, person) for other in others], Authority.GROUPING)
            return _name(changes, person, name)

    def merge(self, into: Who, *others: Who) -> Identity:
        """Make several people one. The first name among them is kept."""
        with self._edit() as changes:
            connection = changes.connection
            ids = builtins.list(
                dict.fromkeys(names.resolve(connection, w) for w in (into, *others))
            )
            if len(ids) < 2:
                raise PersonError("merging needs two different people")
            changes.summary = f"merging {' and '.join(_label(connection, one) for one in ids)}"
            name = next(filter(None, (people.name_of(connection, person) for person in ids)), None)
            for person in ids[1:]:
                changes.merge(person, ids[0])
            changes.set_name(ids[0], name, name and name_key(name))
            return Identity(ids[0], name)

    def split(self, who: Who, face_ids: Sequence[int], *, name: str | None = None) -> Identity:
        """Move some of a person's faces to a new person, or to the one with this name."""
        face_ids = checks.face_ids(face_ids)
        with self._edit() as changes:
            _owner(changes, who, face_ids, "moving {faces} from {person}")
            return _move(changes, face_ids, name)

    def reject(self, who: Who, face_ids: Sequence[int]) -> None:
        """Say that these faces are not this person, without saying who they are."""
        face_ids = checks.face_ids(face_ids)
        with self._edit(regroups=True) as changes:
            person = _owner(changes, who, face_ids, "rejecting {faces} from {person}")
            changes.reject(groups.with_copies(changes.connection, face_ids), person)

    def confirm(self, who: Who, face_ids: Sequence[int]) -> None:
        """Say that grouping was right about these faces."""
        face_ids = checks.face_ids(face_ids)
        with self._edit() as changes:
            person = _owner(changes, who, face_ids, "confirming {faces} as {person}")
            _confirm(changes, person, face_ids)

    def assign(self, face_ids: Sequence[int], name: str | None = None) -> Identity:
        """Give any faces, with a person or with none, to the one with this name or to a new one."""
        face_ids = checks.face_ids(face_ids)
        with self._edit() as changes:
            connection = changes.connection
            if len(catalogue.read_faces(connection, face_ids).ids) < len({*face_ids}):
                raise PersonError("no face has that id")
            moved = _move(changes, face_ids, name)
            changes.summary = (
                f"giving {count(len(face_ids), 'face')} to {_label(connection, moved.id)}"
            )
            return moved

    def keep_apart(self, first: Who, second: Who) -> None:
        """Say that two people are not one, so that they are no longer proposed as such."""
        with self._edit() as changes:
            connection = changes.connection
            a, b = (names.resolve(connection, who) for who in (first, second))
            if a == b:
                raise PersonError("telling apart needs two different people")
            changes.summary = f"telling {_label(connection, a)} from {_label(connection, b)}"
            # It is recorded as a correction: the clearest face of each is not the other.
            for person, other in ((a, b), (b, a)):
                for *_, cover in people.summaries(connection, person):
                    if cover:
                        changes.reject(groups.with_copies(connection, [cover]), other)

    def hide(self, *who: Who, hidden: bool = True) -> None:
        """Mark people as strangers, or unmark them. Their faces stay, and are still found."""
        if not who:
            raise PersonError("say who is to be hidden")
        with self._edit() as changes:
            ids = [names.resolve(changes.connection, one) for one in who]
            whom = count(len(ids), "person", "people")
            changes.summary = f"{'hiding' if hidden else 'showing'} {whom}"
            for person in ids:
                changes.set_hidden(person, hidden)

    def last_edit(self) -> LastEdit | None:
        """What `undo` would take back."""
        with self._database.read() as connection:
            return LastEdit(*latest) if (latest := people.last_edit(connection)) else None

    def undo(self, only: LastEdit | None = None) -> str:
        """Take back the latest edit that has not been taken back. Returns what it was.

        With `only`, it refuses to take back any other.
        """
        with self._database.write() as connection, edit(connection) as changes:
            if only and people.last_edit(connection) != (only.number, only.summary):
                raise PersonError("that is no longer the latest edit, so nothing was undone")
            if (summary := changes.undo()) is None:
                raise PersonError("there is no edit to undo")
            return summary

    def forget(self, who: Who) -> int:
        """Erase a person and their faces for good, with the record of edits. Returns how many."""
        with self._database.exclusively():
            group_new_faces(self._signatures, self._progress)  # any that a stopped run left
            with self._database.write() as connection, edit(connection) as changes:
                erased = forgetting.forget(changes, names.resolve(connection, who))
            self._signatures.scrub()
        return erased


def _label(connection: Connection, person: int) -> str:
    return people.name_of(connection, person) or f"#{person}"


def _confirm(changes: Edit, person: int, face_ids: Sequence[int]) -> None:
    copies = groups.with_copies(changes.connection, face_ids)
    changes.assign([(face, person) for face in copies], Authority.USER)


def _move(changes: Edit, face_ids: Sequence[int], name: str | None) -> Identity:
    """To the person with this name, or to a new one. Those who had the faces are told apart."""
    connection = changes.connection
    if name is None:
        (target,) = changes.add_people(1)
    else:
        target = names.person_called(changes, names.checked(name))
    owners = {face: owner for face, (owner, _) in people.people_of(connection, face_ids).items()}
    for owner in {*owners.values()} - {target}:
        theirs = [face for face in owners if owners[face] == owner]
        changes.reject(groups.with_copies(connection, theirs), owner)
    _confirm(changes, target, face_ids)
    return Identity(target, people.name_of(connection, target))


def _name(changes: Edit, person: int, name: str) -> Identity:
    changes.summary = f"naming {_label(changes.connection, person)} as {name}"
    namesake = people.person_with_key(changes.connection, name_key(name))
    if namesake and namesake != person:
        changes.merge(person, namesake)
        return Identity(namesake, people.name_of(changes.connection, namesake))
    changes.set_name(person, name, name_key(name))
    return Identity(person, name)


def _owner(changes: Edit, who: Who, face_ids: Sequence[int], summary: str) -> int:
    """The person whose faces these must be."""
    connection = changes.connection
    person, owners = names.resolve(connection, who), people.people_of(connection, face_ids)
    for face in face_ids:
        if face not in owners or owners[face][0] != person:
            raise PersonError(f"face {face} is not one of {who}'s; `people show` lists them")
    changes.summary = summary.format(
        faces=count(len(face_ids), "face"), person=_label(connection, person)
    )
    return person
