"""Which content is at which path."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import blake3
from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    bindparam,
    exists,
    func,
    select,
    update,
)

from indexer.database import Database, among, listed
from indexer.roots import end_of, inside, offline_folders
from indexer.schema import State, files, photos
from indexer.walk import Stamp, stamp_of

ON_DISK = files.c.state < State.LOST
"""Files that the last scan found, or left alone because they were offline."""


def is_shown(photo_id: ColumnElement[int]) -> ColumnElement[bool]:
    return exists().where(files.c.photo_id == photo_id, ON_DISK)


def digest_of(read: Callable[[int], bytes], head: bytes = b"") -> bytes:
    """The hash of `head` and of all that is left to read."""
    hasher = blake3.blake3(head)
    while block := read(1 << 20):
        hasher.update(block)
    return hasher.digest()


def open_file(path: bytes) -> tuple[int, Stamp]:
    """Open a regular file. A pipe put in its place cannot make this hang."""
    flags = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    descriptor = os.open(path, os.O_RDONLY | flags)
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        os.close(descriptor)
        raise OSError(0, "cannot be listed" if stat.S_ISDIR(status.st_mode) else "not a file")
    return descriptor, stamp_of(status)


def read_digest(path: bytes) -> bytes:
    descriptor, _ = open_file(path)
    try:
        return digest_of(partial(os.read, descriptor))
    finally:
        os.close(descriptor)


@dataclass(frozen=True)
class Pending:
    path: bytes
    photo_id: int | None  # what it held before


def count_pending(connection: Connection, folder: bytes) -> int:
    query = select(func.count()).where(inside(folder), files.c.state == State.PENDING)
    return connection.execute(query).scalar_one()


def each_pending(database: Database, folder: bytes) -> Iterator[Pending]:
    start = folder
    query = select(files.c.path, files.c.photo_id).order_by(files.c.path).limit(1024)
    query = query.where(files.c.path < end_of(folder), files.c.state == State.PENDING)
    while True:
        with database.read() as connection:
            rows = connection.execute(query.where(files.c.path >= start)).all()
        if not rows:
            return
        yield from (Pending(*row) for row in rows)
        start = rows[-1].path + b"\0"


@dataclass(frozen=True)
class Reading:
    """What came of reading a file. With no stamp, the next run reads it again."""

    path: bytes
    stamp: Stamp | None
    photo_id: int | None = None
    problem: str | None = None


def record(connection: Connection, readings: Sequence[Reading]) -> None:
    change = """
        UPDATE files SET size = ?, modified = ?, changed = ?, photo_id = ?, problem = ?, state = ?
        WHERE path = ?
    """
    present, unread = int(State.PRESENT), (None, None, None)
    if rows := [(*(r.stamp or unread), r.photo_id, r.problem, present, r.path) for r in readings]:
        connection.exec_driver_sql(change, rows)


def take_over(connection: Connection, photo_id: int, placed: bool) -> bool:
    """Known content is at a new path. Drop the path that it left, and say if it left one.

    `placed` says that it has another new path, which is not recorded yet.
    """
    first = (
        "SELECT path FROM files WHERE photo_id = ? AND state BETWEEN ? AND ? ORDER BY state LIMIT 1"
    )
    if left := connection.exec_driver_sql(first, (photo_id, State.LOST, State.MISSING)).scalar():
        connection.exec_driver_sql("DELETE FROM files WHERE path = ?", (left,))
        return True
    present = photo_id, State.PRESENT, State.PRESENT
    return not placed and not connection.exec_driver_sql(first, present).scalar()


def mark_missing(connection: Connection, paths: Sequence[bytes]) -> None:
    if paths:
        gone = update(files).where(files.c.path == bindparam("which")).values(state=State.MISSING)
        connection.execute(gone, [{"which": path} for path in paths])


def settle_lost(connection: Connection) -> int:
    """Files that have not turned up by the end of a run are missing. Returns how many."""
    lost = update(files).where(files.c.state == State.LOST)
    return connection.execute(lost.values(state=State.MISSING)).rowcount


def photos_beside(connection: Connection, sidecar: bytes) -> list[Row[*tuple[Any, ...]]]:
    """The path, id, size and orientation of each photo that `a.jpg.xmp` or `a.xmp` describes."""
    stem = os.path.splitext(sidecar)[0]
    query = select(files.c.path, photos.c.id, photos.c.width, photos.c.height, photos.c.orientation)
    near = query.join(photos).where(files.c.path >= stem, files.c.path < stem + b"/", ON_DISK)
    return [r for r in connection.execute(near) if stem in (r.path, os.path.splitext(r.path)[0])]


def problems(connection: Connection) -> list[tuple[bytes, str]]:
    query = select(files.c.path, files.c.problem).where(files.c.problem.is_not(None), ON_DISK)
    return [(path, problem) for path, problem in connection.execute(query.order_by(files.c.path))]


@dataclass(frozen=True)
class Place:
    path: bytes
    offline: bool


_PLACES = select(files, photos.c.digest).join(photos).order_by(files.c.path)
_PLACES = _PLACES.where(among(photos.c.id), ON_DISK)


def locate(
    connection: Connection, photo_ids: Iterable[int], check: bool = True
) -> dict[int, list[Place]]:
    """Where these photos are now. A photo that is nowhere is left out.

    With `check`, each file is looked at, so that one deleted or overwritten since the last scan
    leaves at once.
    """
    rows = connection.execute(_PLACES, listed(photo_ids))
    offline = offline_folders(connection)
    places: dict[int, list[Place]] = {}
    links = []
    for path, size, modified, changed, _, photo_id, _, _, digest in rows:
        away = path.startswith(offline)
        if check and not away:
            try:
                status = os.lstat(path)
                if stat.S_ISLNK(status.st_mode):
                    links.append((photo_id, Place(path, False)))
                    status = os.stat(path)
                if stamp_of(status) != (size, modified, changed) and read_digest(path) != digest:
                    continue
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                away = True
        places.setdefault(photo_id, []).append(Place(path, away))
    for photo_id, link in links:  # a link and its target are one photo
        found = places.get(photo_id, [])
        if link in found and Place(os.path.realpath(link.path), False) in found:
            found.remove(link)
    return {key: sorted(found, key=lambda place: place.offline) for key, found in places.items()}


def is_unchanged(connection: Connection, path: bytes) -> bool:
    """Whether a file still holds the photo that was indexed there. Raises OSError."""
    columns = files.c.size, files.c.modified, files.c.changed, photos.c.digest
    *stamp, digest = connection.execute(
        select(*columns).join(photos).where(files.c.path == path)
    ).one()
    return stamp_of(os.stat(path)) == tuple(stamp) or read_digest(path) == digest


def any_on_disk(connection: Connection, folder: bytes) -> bool:
    return bool(connection.scalar(select(exists().where(inside(folder), ON_DISK))))


def every_path(connection: Connection) -> Iterable[bytes]:
    return connection.scalars(select(files.c.path).where(ON_DISK))
