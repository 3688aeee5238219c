"""`Gallery.people`."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO

from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.sqlite import insert

from facesearch.context import Context
from facesearch.errors import PersonError
from facesearch.people import listing, names
from facesearch.people.names import Who
from facesearch.people.regroup import group_again, regroup
from facesearch.results import Exported, Identity, Misfiled, Person, Result, SamePerson
from facesearch.upkeep import scrub
from facesearch.vision.decode import Source as Picture
from indexer import catalogue, people, schema
from indexer.database import among
from indexer.schema import Source, faces, members, photos


class People:
    """A person is given by id or by name. New faces are grouped before anything is answered."""

    def __init__(self, context: Context, query: Callable[..., builtins.list[Result]]) -> None:
        self._context = context
        self._query = query

    @contextmanager
    def _read(self) -> Iterator[Connection]:
        regroup(self._context)
        with self._context.database.read() as connection:
            yield connection

    @contextmanager
    def _write(self) -> Iterator[Connection]:
        with self._context.database.write() as connection:
            yield connection
            people.drop_empty(connection)

    def list(self, *, faces: bool = True) -> builtins.list[Person]:
        """Everyone, the most photographed first, as of the last `index`."""
        with self._read() as connection:
            everyone = listing.ranked(connection)
            return listing.with_faces(connection, everyone, check=False) if faces else everyone

    def show(self, who: Who) -> Person:
        with self._read() as connection:
            person = names.resolve(connection, who)
            found = listing.ranked(connection, person)
            unseen = Person(person, _identity(connection, person).name, 0, [])
            return listing.with_faces(connection, found, check=True)[0] if found else unseen

    def find(self, *who: Who) -> builtins.list[Path]:
        """The photos that show all of these people."""
        if not who:
            raise PersonError("name at least one person")
        with self._read() as connection:
            return listing.photos_of_all(
                connection, [names.resolve(connection, one) for one in who]
            )

    def name(self, who: Who, name: str) -> Identity:
        """Name or rename a person. If someone has that name, the two are merged."""
        with self._write() as connection:
            return _name(connection, names.resolve(connection, who), names.checked(name))

    def name_from(self, photo: Picture, name: str, *, face: int | None = None) -> Identity:
        """Name the person in an example photo, which need not be in the gallery."""
        name = names.checked(name)
        regroup(self._context)
        results = self._query(photo, face=face)
        if len(results) > 1:
            raise PersonError(f"the photo has {len(results)} faces; say which, from 1 at the left")
        matched = builtins.list(dict.fromkeys(match.face_id for match in results[0].matches))
        if not matched:
            raise PersonError("that face matches no one in the gallery; index its photo first")
        with self._write() as connection:
            person, earlier = people.people_of(connection, matched[:1]).get(matched[0], (0, None))
            if earlier and names.key_of(earlier) != names.key_of(name):
                raise PersonError(f"that face is already {earlier}; rename or split that person")
            person = person or names.person_called(connection, name)
            people.assign(connection, [(matched[0], person)], Source.USER)
            people.assign(connection, [(other, person) for other in matched[1:]], Source.GROUPING)
            group_again(connection, matched[:1])
            return _name(connection, person, name, confirm=False)

    def merge(self, into: Who, *others: Who) -> Identity:
        """Make several people one. The first name among them is kept."""
        with self._write() as connection:
            ids = builtins.list(
                dict.fromkeys(names.resolve(connection, w) for w in (into, *others))
            )
            if len(ids) < 2:
                raise PersonError("merging needs two different people")
            name = next(filter(None, (_identity(connection, person).name for person in ids)), None)
            for person in ids[1:]:
                people.merge(connection, person, ids[0])
            people.confirm_all(connection, ids[0])
            people.set_name(connection, ids[0], name, name and names.key_of(name))
            return Identity(ids[0], name)

    def split(self, who: Who, face_ids: Sequence[int], *, name: str | None = None) -> Identity:
        """Move some of a person's faces to a new person, or to the one with this name."""
        with self._write() as connection:
            person = _owner(connection, who, face_ids)
            if name is None:
                (other,) = people.add_people(connection, 1)
            else:
                other = names.person_called(connection, names.checked(name))
            people.reject(connection, face_ids, person)
            people.assign(connection, [(face, other) for face in face_ids], Source.USER)
            return _identity(connection, other)

    def reject(self, who: Who, face_ids: Sequence[int]) -> None:
        """Say that these faces are not this person, without saying who they are."""
        with self._write() as connection:
            people.reject(connection, face_ids, _owner(connection, who, face_ids))

    def confirm(self, who: Who, face_ids: Sequence[int]) -> None:
        """Say that grouping was right about these faces."""
        with self._write() as connection:
            person = _owner(connection, who, face_ids)
            people.assign(connection, [(face, person) for face in face_ids], Source.USER)

    def duplicates(self, *, unnamed: bool = False) -> builtins.list[SamePerson | Misfiled]:
        """Names that hold one person, and faces that look misfiled, the most certain first."""
        from facesearch.people.audit import audit

        if unnamed:
            regroup(self._context)
        with self._context.signatures() as connection:
            return audit(self._context.model, connection, unnamed)

    def forget(self, who: Who) -> int:
        """Erase a person and their faces for good. Returns the number of faces."""
        with self._context.database.exclusively():
            regroup(self._context)
            with self._write() as connection:
                person = names.resolve(connection, who)
                theirs = select(members.c.face_id).where(members.c.person_id == person)
                ids = connection.scalars(theirs).all()
                x = (faces.c.x + faces.c.width / 2.0) / photos.c.width
                y = (faces.c.y + faces.c.height / 2.0) / photos.c.height
                places = select(photos.c.digest, x, y).join(faces).where(among(faces.c.id, ids))
                marks = insert(schema.forgotten).from_select(["digest", "x", "y"], places)
                connection.execute(marks.on_conflict_do_nothing())
                connection.execute(delete(faces).where(among(faces.c.id, ids)))
                connection.execute(delete(schema.people).where(schema.people.c.id == person))
                catalogue.new_epoch(connection)
            scrub(self._context)
        return len(ids)

    def export(self, out: TextIO, format: Literal["csv", "json"] = "csv") -> None:
        """Write a row for each named face."""
        from facesearch.people.export import write_csv, write_json

        with self._read() as connection:
            (write_json if format == "json" else write_csv)(connection, out)

    def export_sidecars(self) -> Exported:
        """Write the names into XMP files beside the photos. No photo is changed."""
        from facesearch.people.export import write_sidecars

        gallery_id = self._context.database.id()
        with self._read() as connection:
            return write_sidecars(connection, gallery_id)


def _identity(connection: Connection, person: int) -> Identity:
    name = connection.scalar(select(schema.people.c.name).where(schema.people.c.id == person))
    return Identity(person, name)


def _name(connection: Connection, person: int, name: str, confirm: bool = True) -> Identity:
    if confirm:
        people.confirm_all(connection, person)
    namesake = people.person_with_key(connection, names.key_of(name))
    if namesake and namesake != person:
        people.merge(connection, person, namesake)
        return _identity(connection, namesake)
    people.set_name(connection, person, name, names.key_of(name))
    return Identity(person, name)


def _owner(connection: Connection, who: Who, face_ids: Sequence[int]) -> int:
    person, owners = names.resolve(connection, who), people.people_of(connection, face_ids)
    if not face_ids:
        raise PersonError("give at least one face id")
    for face in face_ids:
        if face not in owners or owners[face][0] != person:
            raise PersonError(f"face {face} is not one of {who}'s; `people show` lists them")
    return person
