"""Which photos a search looks in."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import ColumnElement, Connection, Select, and_, func, or_, select

from facesearch.indexer.files import ON_DISK, is_shown
from facesearch.indexer.roots import inside
from facesearch.indexer.schema import faces, files, members
from facesearch.indexer.walk import folder_key


@dataclass(frozen=True)
class Filter:
    """Photos that meet every condition given. A person is a name or an id."""

    people: Sequence[int | str] = ()  # all of them are there
    any_of: Sequence[int | str] = ()
    without: Sequence[int | str] = ()
    only: bool = False  # no one is there but those of `people` and `any_of`
    folders: Sequence[str | os.PathLike[str]] = ()  # it is in one of them

    def admits(self, path: bytes) -> bool:
        """A photo that passes may also have copies outside the folders."""
        return not self.folders or path.startswith(self._prefixes)

    @cached_property
    def _prefixes(self) -> tuple[bytes, ...]:
        return tuple(folder_key(os.path.expanduser(folder)) for folder in self.folders)

    def condition(self) -> ColumnElement[bool]:
        """On a row of `faces`. The people must be given by id."""
        photo, other = faces.c.photo_id, faces.alias()

        def showing(people: Sequence[int | str]) -> Select[int]:
            return select(other.c.photo_id).join(members).where(members.c.person_id.in_(people))

        parts = [is_shown(photo), *(photo.in_(showing([person])) for person in self.people)]
        if self.any_of:
            parts.append(photo.in_(showing(self.any_of)))
        if self.without:
            parts.append(photo.not_in(showing(self.without)))
        if self.only:
            theirs = select(members.c.face_id).where(
                members.c.person_id.in_([*self.people, *self.any_of])
            )
            parts.append(
                ~select(other).where(other.c.photo_id == photo, other.c.id.not_in(theirs)).exists()
            )
        if self.folders:
            held = select(files.c.photo_id).where(ON_DISK, or_(*map(inside, self._prefixes)))
            parts.append(photo.in_(held))
        return and_(*parts)

    def count_faces(self, connection: Connection) -> int:
        """How many are searched, which sets the prior odds of a match."""
        return connection.execute(
            select(func.count(faces.c.id)).where(self.condition())
        ).scalar_one()

    def face_ids(self, connection: Connection) -> list[int]:
        return list(connection.scalars(select(faces.c.id).where(self.condition())))

    def photo_ids(self, connection: Connection) -> list[int]:
        return list(connection.scalars(select(faces.c.photo_id).distinct().where(self.condition())))


EVERYTHING = Filter()
