"""Which photos a search looks in."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    UnaryExpression,
    and_,
    func,
    or_,
    select,
    true,
)
from sqlalchemy.sql.operators import custom_op

from facesearch.indexer.database import among
from facesearch.indexer.files import ON_DISK
from facesearch.indexer.roots import inside
from facesearch.indexer.schema import faces, files, members, photos
from facesearch.indexer.walk import folder_key

_SAMPLED = 256  # faces, to tell what share of a gallery passes
_AFTER_ANY_DATE = "~"
_PLUS: custom_op[Any] = custom_op("+")
_OTHER = faces.alias()
_SHOWN = select(_OTHER.c.id).where(_OTHER.c.photo_id == photos.c.id)
_HELD = select(files.c.photo_id).where(files.c.photo_id == photos.c.id, ON_DISK)


@dataclass(frozen=True)
class Filter:
    """Photos that meet every condition given. A person is a name or an id."""

    people: Sequence[int | str] = ()  # all of them are there
    any_of: Sequence[int | str] = ()
    without: Sequence[int | str] = ()
    only: bool = False  # no one is there but those of `people` and `any_of`
    folders: Sequence[str | os.PathLike[str]] = ()  # it is in one of them
    # Each is a year, a month or a day, and counts whole: 2018, "2018-06" or a date.
    taken_from: int | str | date | None = None
    taken_to: int | str | date | None = None


EVERYTHING = Filter()


@dataclass(frozen=True)
class Sieve:
    """Applies a filter whose people are ids, and whose dates are ISO 8601 text.

    Its conditions look at one photo at a time, so their cost does not grow with the gallery.
    """

    wanted: Filter

    def admits(self, path: bytes) -> bool:
        """A photo that passes may also have copies outside the folders."""
        return not self._prefixes or path.startswith(self._prefixes)

    def sift(self, connection: Connection, photo_ids: Iterable[int]) -> tuple[set[int], set[int]]:
        """Those of these photos that pass, and those that fail only for having no date."""
        query = select(photos.c.id, self._in_period).where(among(photos.c.id, photo_ids))
        rows = connection.execute(query.where(self._but_for_dates)).all()
        return {n for n, passes in rows if passes}, {n for n, passes in rows if passes is None}

    def photos(self, connection: Connection) -> tuple[dict[int, str | None], int]:
        """Each photo that passes with its date, and how many fail only for having none."""
        query = select(photos.c.id, photos.c.taken, self._in_period)
        query = query.where(self._narrowest(or_undated=True), self._but_for_dates)
        rows = connection.execute(query).all()
        undated = sum(passes is None for *_, passes in rows)
        return {photo: taken for photo, taken, passes in rows if passes}, undated

    def newest_first(self, connection: Connection) -> tuple[list[tuple[int, str | None]], int]:
        """As `photos`, but in order, and with only the month of each date, such as "2019-07"."""
        # Most photos may pass. Each is tested in the order of the ids, which is far quicker than
        # that of the dates, and those that are barred are listed and not looked for in each.
        rest = Sieve(replace(self.wanted, without=(), taken_from=None, taken_to=None))
        passing, barred = rest._passing, _photos_of(self.wanted.without)
        photo = _unindexed(photos.c.id)
        query = select(photos.c.id, func.substr(photos.c.taken, 1, len("2019-07"))).where(
            self._in_period,
            photo.in_(passing.correlate(None)),
            photo.not_in(barred.correlate(None)),
        )
        rows = connection.execute(query.order_by(photos.c.taken.desc(), photos.c.id.desc())).all()
        undated = select(func.count()).select_from(photos).where(photos.c.taken.is_(None))
        if self.wanted.taken_from is None and self.wanted.taken_to is None:
            return list(rows), 0
        return list(rows), connection.execute(undated.where(self._but_for_dates)).scalar_one()

    def face_ids(self, connection: Connection) -> list[int]:
        query = select(faces.c.id).where(faces.c.photo_id.in_(self._passing))
        return list(connection.scalars(query))

    def share_of_faces(self, connection: Connection) -> float:
        """About how many of the gallery's faces pass, from a fixed sample. It is never 0."""
        ids = self._sample(connection)
        sampled = connection.scalars(select(faces.c.photo_id).where(among(faces.c.id, ids))).all()
        passing = self.sift(connection, sampled)[0]
        return max(sum(photo in passing for photo in sampled), 1) / max(len(sampled), 1)

    @staticmethod
    def _sample(connection: Connection) -> list[int]:
        newest = connection.scalar(select(func.max(faces.c.id))) or 0
        return (1 + np.random.default_rng(0).choice(newest, min(newest, _SAMPLED), False)).tolist()

    @cached_property
    def _passing(self) -> Select[int]:
        return select(photos.c.id).where(self._narrowest(), self._in_period, self._but_for_dates)

    @cached_property
    def _prefixes(self) -> tuple[bytes, ...]:
        return tuple(folder_key(os.path.expanduser(folder)) for folder in self.wanted.folders)

    @cached_property
    def _in_period(self) -> ColumnElement[Any]:
        """Null for a photo with no date, if the filter has one."""
        first, last = self.wanted.taken_from, self.wanted.taken_to
        if first is None and last is None:
            return true()
        return photos.c.taken.between(first or "", f"{last or ''}{_AFTER_ANY_DATE}")

    @cached_property
    def _but_for_dates(self) -> ColumnElement[bool]:
        wanted = self.wanted
        folders = [inside(prefix, _unindexed(files.c.path)) for prefix in self._prefixes]
        parts: list[ColumnElement[bool]] = [_HELD.where(or_(*folders or [true()])).exists()]
        parts += [_SHOWN.where(_is_one_of([person])).exists() for person in wanted.people]
        if wanted.any_of:
            parts.append(_SHOWN.where(_is_one_of(wanted.any_of)).exists())
        if wanted.without:
            parts.append(~_SHOWN.where(_is_one_of(wanted.without)).exists())
        if wanted.only:
            parts.append(~_SHOWN.where(~_is_one_of([*wanted.people, *wanted.any_of])).exists())
        return and_(*parts)

    def _narrowest(self, or_undated: bool = False) -> ColumnElement[bool]:
        """One of the conditions, in a form that lists its photos from an index."""
        listed: Select[Any]
        if people := self.wanted.people[:1] or self.wanted.any_of:
            listed = _photos_of(people)
        elif self._prefixes:
            listed = select(files.c.photo_id).where(or_(*map(inside, self._prefixes)))
        else:
            return self._in_period | photos.c.taken.is_(None) if or_undated else self._in_period
        return photos.c.id.in_(listed.correlate(None))


def _photos_of(people: Sequence[int | str]) -> Select[int]:
    return select(faces.c.photo_id).join(members).where(members.c.person_id.in_(people))


def _is_one_of(people: Sequence[int | str]) -> ColumnElement[bool]:
    own = select(members.c.face_id).where(members.c.face_id == _OTHER.c.id)
    return own.where(_unindexed(members.c.person_id).in_(people)).exists()


def _unindexed(column: ColumnElement[Any]) -> ColumnElement[Any]:
    """So that SQLite starts from the photo, and not from all of a person's or a folder's rows."""
    return UnaryExpression(column, operator=_PLUS, type_=column.type)
