"""The half of `Gallery.people` that changes who is who. All but forgetting can be undone."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from facesearch import checks
from facesearch.errors import PersonError
from facesearch.indexer import catalogue, groups, people
from facesearch.indexer.database import Connection
from facesearch.indexer.edit import Edit, edit
from facesearch.indexer.records import Authority
from facesearch.media.decode import Given
from facesearch.people import forgetting, names
from facesearch.people.names import Who
from facesearch.people.regroup import group_new_faces, group_waiting_faces
from facesearch.progress import Progress
from facesearch.results import Identity, LastEdit, Result
from facesearch.signatures import Signatures
from facesearch.text import count, name_key


class Edits:
    def __init__(
        self, signatures: Signatures, query: Callable[..., list[Result]], progress: Progress
    ) -> None:
        self._database = signatures.database
        self._signatures = signatures
        self._query = query
        self._progress = progress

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
        matched = list(dict.fromkeys(match.face_id for match in results[0].matches))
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
            ids = list(dict.fromkeys(names.resolve(connection, w) for w in (into, *others)))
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
