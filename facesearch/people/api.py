"""`Gallery.people`."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from facesearch.errors import PersonError
from facesearch.indexer import catalogue, groups, people
from facesearch.indexer.database import Connection
from facesearch.indexer.edit import Edit, edit
from facesearch.indexer.filter import EVERYTHING, Filter
from facesearch.indexer.records import Authority
from facesearch.media.decode import Source
from facesearch.people import forgetting, listing, names
from facesearch.people.names import Who
from facesearch.people.regroup import group_new_faces, group_released_faces
from facesearch.progress import Progress
from facesearch.results import Exported, Identity, Misfiled, Person, Result, SamePerson
from facesearch.signatures import Signatures
from facesearch.text import count, name_key

if TYPE_CHECKING:
    from typing import Literal, TextIO


class People:
    """A person is given by id or by name. What is said of a face holds for its copies too."""

    def __init__(
        self,
        signatures: Signatures,
        query: Callable[..., builtins.list[Result]],
        progress: Progress,
    ) -> None:
        self._database = signatures.database
        self._signatures = signatures
        self._query = query
        self._progress = progress

    def list(self, *, faces: bool = True) -> builtins.list[Person]:
        """Everyone, the most photographed first, as of the last `index`."""
        with self._database.read() as connection:
            everyone = listing.ranked(connection)
            return listing.with_faces(connection, everyone, check=False) if faces else everyone

    def show(self, who: Who) -> Person:
        with self._database.read() as connection:
            person = names.resolve(connection, who)
            found = listing.ranked(connection, person)
            unseen = Person(person, people.name_of(connection, person), 0, [])
            return listing.with_faces(connection, found, check=True)[0] if found else unseen

    def ungrouped(self) -> int:
        """How many faces `index` has yet to group."""
        with self._database.read() as connection:
            return catalogue.count_faces(connection, after=groups.grouped_up_to(connection))

    def covers(self, ids: Iterable[int]) -> dict[int, int]:
        """The id of each person's clearest face."""
        with self._database.read() as connection:
            return people.covers(connection, ids)

    def find(self, *who: Who, where: Filter = EVERYTHING) -> builtins.list[Path]:
        """The photos that show all of these people, and pass the filter."""
        with self._database.read() as connection:
            where = names.with_ids(connection, where)
            where = replace(
                where, people=[*where.people, *(names.resolve(connection, w) for w in who)]
            )
            if not (where.people or where.any_of):
                raise PersonError("name at least one person")
            return listing.photos(connection, where)

    def duplicates(self, *, unnamed: bool = False) -> builtins.list[SamePerson | Misfiled]:
        """Names that hold one person, and faces that look misfiled, the most certain first."""
        from facesearch.people.audit import audit

        with self._signatures.snapshot() as connection:
            return audit(self._signatures.model, connection, unnamed)

    def export(self, out: TextIO, format: Literal["csv", "json"] = "csv") -> None:
        """Write a row for each named face."""
        from facesearch.export.names import write_csv, write_json

        with self._database.read() as connection:
            (write_json if format == "json" else write_csv)(connection, out)

    def export_sidecars(self) -> Exported:
        """Write the names into XMP files beside the photos. No photo is changed."""
        from facesearch.export.names import write_sidecars

        gallery_id = self._database.id()
        with self._database.read() as connection:
            return write_sidecars(connection, gallery_id)

    @contextmanager
    def _edit(self, regroups: bool = False) -> Iterator[Edit]:
        """If it `regroups`, faces that it takes from a person are grouped again, elsewhere."""
        if regroups:
            with self._signatures.snapshot():  # which first follows a change of model
                pass
        with self._database.write() as connection, edit(connection, undoable=True) as changes:
            yield changes
            if regroups:
                group_released_faces(changes, self._signatures)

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

    def name_from(self, photo: Source, name: str, *, face: int | None = None) -> Identity:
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
        with self._edit() as changes:
            person = _owner(changes, who, face_ids, "moving {faces} from {person}")
            if name is None:
                (other,) = changes.add_people(1)
            else:
                other = names.person_called(changes, names.checked(name))
            changes.reject(groups.with_copies(changes.connection, face_ids), person)
            _confirm(changes, other, face_ids)
            return Identity(other, people.name_of(changes.connection, other))

    def reject(self, who: Who, face_ids: Sequence[int]) -> None:
        """Say that these faces are not this person, without saying who they are."""
        with self._edit(regroups=True) as changes:
            person = _owner(changes, who, face_ids, "rejecting {faces} from {person}")
            changes.reject(groups.with_copies(changes.connection, face_ids), person)

    def confirm(self, who: Who, face_ids: Sequence[int]) -> None:
        """Say that grouping was right about these faces."""
        with self._edit() as changes:
            person = _owner(changes, who, face_ids, "confirming {faces} as {person}")
            _confirm(changes, person, face_ids)

    def undo(self) -> str:
        """Take back the latest edit that has not been taken back. Returns what it was."""
        with self._database.write() as connection, edit(connection) as changes:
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
    if not face_ids:
        raise PersonError("give at least one face id")
    for face in face_ids:
        if face not in owners or owners[face][0] != person:
            raise PersonError(f"face {face} is not one of {who}'s; `people show` lists them")
    changes.summary = summary.format(
        faces=count(len(face_ids), "face"), person=_label(connection, person)
    )
    return person
