"""The one writer of who a face is. An edit of the user's records what it replaced, for `undo`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, exists, select, update
from sqlalchemy.dialects.sqlite import insert

from facesearch.indexer import groups, references
from facesearch.indexer.catalogue import last_id
from facesearch.indexer.database import among
from facesearch.indexer.people import person_with_key
from facesearch.indexer.records import Authority
from facesearch.indexer.schema import edits, enrolled, faces, members, people, rejections

_ASSIGN = """
    INSERT INTO members SELECT faces.id, people.id, :authority FROM people, faces
    WHERE people.id = :person AND faces.id = :face
      AND NOT EXISTS (SELECT 1 FROM rejections WHERE face_id = :face AND person_id = :person)
    ON CONFLICT DO UPDATE SET person_id = excluded.person_id, source = excluded.source
    WHERE excluded.source >= max(source, 1)
"""


class Edit:
    """Changes within one transaction. Each face and person is noted before it is first changed."""

    def __init__(self, connection: Connection, undoable: bool) -> None:
        self.connection = connection
        self.summary = ""  # what was done, in words for the user
        self._undoable = undoable
        self._faces: dict[int, dict[str, Any]] = {}
        self._people: dict[int, dict[str, Any] | None] = {}  # None for one that this edit made

    def add_people(self, count: int) -> range:
        """New people with no names, and their ids."""
        first = last_id(self.connection, people) + 1
        ids = range(first, first + count)
        if ids:
            self._note_people(ids)
            self.connection.execute(insert(people), [{"id": person} for person in ids])
        return ids

    def set_name(self, person: int, name: str | None, key: str | None) -> None:
        self._update(person, name=name, key=key)

    def set_hidden(self, person: int, hidden: bool) -> None:
        self._update(person, hidden=hidden)

    def assign(self, pairs: Iterable[tuple[int, int]], authority: Authority) -> None:
        """Give each face to its person, unless that goes against a higher authority.

        Grouping never moves a face that has a person.
        """
        rows = [{"face": f, "person": p, "authority": int(authority)} for f, p in pairs]
        if not rows:
            return
        self._note_faces(row["face"] for row in rows)
        if authority == Authority.USER:
            lift = "DELETE FROM rejections WHERE face_id = :face AND person_id = :person"
            self.connection.exec_driver_sql(lift, rows)
        self.connection.exec_driver_sql(_ASSIGN, rows)

    def reject(self, face_ids: Sequence[int], person: int) -> None:
        """These faces are not this person. Any that were theirs are grouped again."""
        self._note_faces(face_ids)
        self._release(among(members.c.face_id, face_ids) & (members.c.person_id == person))
        rows = [{"face_id": face, "person_id": person} for face in face_ids]
        self.connection.execute(insert(rejections).on_conflict_do_nothing(), rows)

    def withdraw(self, face_ids: Sequence[int]) -> None:
        """Take back what files said of these faces, and group them again."""
        self._release(among(members.c.face_id, face_ids) & (members.c.source == Authority.FILES))

    def merge(self, person: int, into: int) -> None:
        """Each face keeps the authority that it had. They stay hidden only if both were."""
        shown = exists().where(people.c.id == person, ~people.c.hidden)
        if self.connection.scalar(select(shown)):
            self.set_hidden(into, False)
        for table in (members, rejections):
            theirs = select(table.c.face_id).where(table.c.person_id == person)
            self._note_faces(self.connection.scalars(theirs).all())
        self._note_people([person])
        self._update(into, corrected=True)
        for table in (members, rejections, enrolled):
            moved = update(table).where(table.c.person_id == person).values(person_id=into)
            self.connection.execute(moved.prefix_with("OR IGNORE"))
        self.connection.execute(delete(people).where(people.c.id == person))
        theirs = select(members.c.face_id).where(members.c.person_id == into)
        overruled = (rejections.c.person_id == into) & rejections.c.face_id.in_(theirs)
        self.connection.execute(delete(rejections).where(overruled))

    def dissolve_guesses(self, face_ids: Sequence[int]) -> None:
        """Undo the unnamed groups of these faces that no one has corrected."""
        theirs = select(members.c.person_id).where(among(members.c.face_id, face_ids))
        stated = exists().where(members.c.person_id == people.c.id, members.c.source > 0)
        rejected = exists().where(rejections.c.person_id == people.c.id)
        query = select(people.c.id).where(people.c.id.in_(theirs), people.c.name.is_(None))
        if ids := self.connection.scalars(
            query.where(~people.c.corrected, ~people.c.hidden, ~stated, ~rejected)
        ).all():
            self._release(among(members.c.person_id, ids))

    def inherit(self, face: int, source: int) -> None:
        """What was said of one face now holds for its copy, unless more was said of that."""
        own = self.connection.scalar(select(members.c.source).where(members.c.face_id == face))
        if own == Authority.USER:
            return
        rejected = select(rejections.c.person_id).where(rejections.c.face_id == source)
        for person in self.connection.scalars(rejected).all():
            self.reject([face], person)
        row = self.connection.execute(select(members).where(members.c.face_id == source)).first()
        if row and (own is None or row.source > own):
            self.assign([(face, row.person_id)], Authority(row.source))

    def erase(self, person: int, face_ids: Sequence[int]) -> None:
        """A person and these faces go for good, and so does the record of every edit."""
        self.connection.execute(delete(faces).where(among(faces.c.id, face_ids)))
        self.connection.execute(delete(people).where(people.c.id == person))
        purge_history(self.connection)

    def undo(self) -> str | None:
        """Put back what the latest recorded edit replaced. Returns its summary, if there is one."""
        latest = self.connection.execute(select(edits).order_by(edits.c.id.desc())).first()
        if latest is None:
            return None
        self.connection.execute(delete(edits).where(edits.c.id == latest.id))
        before = {int(person): row for person, row in latest.before["people"].items()}
        earlier = {person: row for person, row in before.items() if row}
        self.connection.execute(update(people).where(among(people.c.id, earlier)).values(key=None))
        self._restore_people(earlier)
        self._restore_faces({int(face): was for face, was in latest.before["faces"].items()})
        # Grouping may have added to a person whom the edit made. Files may have, too.
        made = [person for person, row in before.items() if row is None]
        self._release(among(members.c.person_id, made) & (members.c.source == Authority.GROUPING))
        drop_empty(self.connection)
        return latest.summary

    def _restore_people(self, rows: dict[int, dict[str, Any]]) -> None:
        for person, row in rows.items():
            self.connection.execute(insert(people).values(id=person).on_conflict_do_nothing())
            if row["key"] and (namesake := person_with_key(self.connection, row["key"])):
                self.merge(namesake, person)  # whom a file has named since
            self._update(person, **{column: row[column] for column in row.keys() - {"folders"}})
            for folder in map(bytes.fromhex, row["folders"]):
                link = insert(enrolled).values(folder=folder, person_id=person, contents=b"")
                self.connection.execute(
                    link.on_conflict_do_update(["folder"], set_={"person_id": person})
                )

    def _restore_faces(self, states: dict[int, dict[str, Any]]) -> None:
        present = self.connection.scalars(select(faces.c.id).where(among(faces.c.id, states))).all()
        for table in (members, rejections):
            self.connection.execute(delete(table).where(among(table.c.face_id, present)))
        for face in present:
            for person in states[face]["rejected"]:
                self.connection.execute(insert(rejections).values(face_id=face, person_id=person))
        for authority in Authority:
            theirs = (face for face in present if states[face]["authority"] == authority)
            self.assign(((face, states[face]["person"]) for face in theirs), authority)

    def _update(self, person: int, **values: object) -> None:
        self._note_people([person])
        self.connection.execute(update(people).where(people.c.id == person).values(**values))

    def _release(self, which: ColumnElement[bool]) -> None:
        ids = self.connection.scalars(select(members.c.face_id).where(which)).all()
        self._note_faces(ids)
        self.connection.execute(delete(members).where(which))
        groups.group_again(self.connection, ids)

    def _note_faces(self, face_ids: Iterable[int]) -> None:
        if not self._undoable or not (new := {*face_ids} - self._faces.keys()):
            return
        self._faces |= {face: {"person": None, "authority": None, "rejected": []} for face in new}
        held = self.connection.execute(select(members).where(among(members.c.face_id, new))).all()
        for face, person, authority in held:
            self._faces[face] |= {"person": person, "authority": authority}
        query = select(rejections).where(among(rejections.c.face_id, new))
        for face, person in (rejected := self.connection.execute(query).all()):
            self._faces[face]["rejected"].append(person)
        self._note_people(row.person_id for row in (*held, *rejected))

    def _note_people(self, person_ids: Iterable[int]) -> None:
        if not self._undoable or not (new := {*person_ids} - self._people.keys()):
            return
        rows = self.connection.execute(select(people).where(among(people.c.id, new)))
        found = {row.id: {**row._asdict(), "folders": []} for row in rows}
        for row in self.connection.execute(
            select(enrolled).where(among(enrolled.c.person_id, new))
        ):
            found[row.person_id]["folders"].append(row.folder.hex())
        self._people |= {person: found.get(person) for person in new}

    def _record(self) -> None:
        before = {"faces": self._faces, "people": self._people}
        self.connection.execute(insert(edits).values(summary=self.summary, before=before))


@contextmanager
def edit(connection: Connection, undoable: bool = False) -> Iterator[Edit]:
    """The user's edits are `undoable`. Indexing's are not, and it tidies once, at its end."""
    yield (changes := Edit(connection, undoable))
    if undoable:
        changes._record()
        drop_empty(connection)


def drop_empty(connection: Connection) -> bool:
    """Erase people of whom nothing is left to say. Returns whether any had a name."""
    references.erase_unused(connection)
    empty = select(people.c.id).where(~exists().where(members.c.person_id == people.c.id))
    empty = empty.where(~exists().where(rejections.c.person_id == people.c.id))
    connection.execute(delete(enrolled).where(enrolled.c.person_id.in_(empty)))
    gone = delete(people).where(people.c.id.in_(empty)).returning(people.c.name)
    return any(connection.scalars(gone).all())


def purge_history(connection: Connection) -> None:
    """The record holds names, so it must go when one is erased for good."""
    connection.execute(delete(edits))
