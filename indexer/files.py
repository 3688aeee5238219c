"""Which content is at which path."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import blake3
from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    delete,
    exists,
    func,
    literal_column,
    select,
    update,
)

from facesearch.indexer.database import Database, among, listed
from facesearch.indexer.records import ANALYSIS
from facesearch.indexer.roots import end_of, inside, offline_folders
from facesearch.indexer.schema import FileState, faces, files, photos
from facesearch.indexer.walk import Stamp, is_placeholder, stamp_of

ON_DISK = files.c.state < FileState.LOST
"""Files that the last scan found, or left alone because they were offline."""
_PHOTO_FILES = select(files.c.path, files.c.photo_id).where(ON_DISK, files.c.photo_id.is_not(None))
_PATHS_AT_ONCE = 900
_STILL_FILES = _PHOTO_FILES.join(photos).where(photos.c.duration.is_(None))
UNSETTLED = files.c.state > literal_column("0")  # spelt as in the index of such files
IN_THE_CLOUD = "it is only in the cloud, and reading it would download it"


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
    if is_placeholder(os.stat(path)):
        raise OSError(0, IN_THE_CLOUD)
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
    videos: bool = True  # are wanted in its root


def count_pending(connection: Connection, folder: bytes) -> int:
    query = select(func.count()).where(
        inside(folder), UNSETTLED, files.c.state == FileState.PENDING
    )
    return connection.execute(query).scalar_one()


def each_pending(database: Database, folder: bytes) -> Iterator[Pending]:
    start = folder
    query = select(files.c.path, files.c.photo_id).order_by(files.c.path).limit(1024)
    query = query.where(
        files.c.path < end_of(folder), UNSETTLED, files.c.state == FileState.PENDING
    )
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
    present, unread = int(FileState.PRESENT), (None, None, None)
    if rows := [(*(r.stamp or unread), r.photo_id, r.problem, present, r.path) for r in readings]:
        connection.exec_driver_sql(change, rows)


def take_over(connection: Connection, photo_id: int, placed: bool) -> bool:
    """Known content is at a new path. Drop the path that it left, and say if it left one.

    `placed` says that it has another new path, which is not recorded yet.
    """
    first = (
        "SELECT path FROM files WHERE photo_id = ? AND state BETWEEN ? AND ? ORDER BY state LIMIT 1"
    )
    if left := connection.exec_driver_sql(
        first, (photo_id, FileState.LOST, FileState.MISSING)
    ).scalar():
        connection.exec_driver_sql("DELETE FROM files WHERE path = ?", (left,))
        return True
    present = photo_id, FileState.PRESENT, FileState.PRESENT
    return not placed and not connection.exec_driver_sql(first, present).scalar()


def mark_missing(connection: Connection, paths: Sequence[bytes]) -> None:
    _set_state(connection, paths, FileState.MISSING)


def settle_lost(connection: Connection) -> int:
    """Files that have not turned up by the end of a run are missing. Returns how many."""
    lost = update(files).where(UNSETTLED, files.c.state == FileState.LOST)
    return connection.execute(lost.values(state=FileState.MISSING)).rowcount


def photos_beside(connection: Connection, sidecar: bytes) -> dict[bytes, int]:
    """By path, the id of each photo that `a.jpg.xmp` or `a.xmp` describes."""
    stem = os.path.splitext(sidecar)[0]
    near = _STILL_FILES.where(files.c.path >= stem, files.c.path < stem + b"/")
    rows = connection.execute(near)
    return {path: photo for path, photo in rows if stem in (path, os.path.splitext(path)[0])}


def present(connection: Connection, paths: Iterable[bytes]) -> dict[bytes, int | None]:
    """Those of these paths at which the last scan found a file, each with its photo's id."""
    found, rest = dict[bytes, int | None](), iter(paths)
    while some := tuple(islice(rest, _PATHS_AT_ONCE)):
        query = f"SELECT path, photo_id FROM files WHERE path IN ({','.join('?' * len(some))})"
        found.update(
            connection.exec_driver_sql(f"{query} AND state < {FileState.LOST:d}", some).all()
        )
    return found


def photo_files(connection: Connection, folder: bytes | None = None) -> Iterator[tuple[bytes, int]]:
    """The path and photo of each file, in the order of the paths. With no folder, of those that
    have a face and are no videos."""
    with_a_face = exists().where(faces.c.photo_id == files.c.photo_id)
    query = _PHOTO_FILES.where(inside(folder)) if folder else _STILL_FILES.where(with_a_face)
    return iter(connection.execute(query.order_by(files.c.path)).all())


def read_again(connection: Connection, paths: Iterable[bytes]) -> None:
    """Make these files pending, if the gallery has them."""
    _set_state(connection, paths, FileState.PENDING, files.c.state == FileState.PRESENT)


def come_or_gone(connection: Connection) -> list[bytes]:
    """The paths that a scan has found new, changed or lost."""
    states = files.c.state.in_([FileState.PENDING, FileState.LOST])
    return list(connection.scalars(select(files.c.path).where(UNSETTLED, states)))


def read_namesakes_again(
    connection: Connection, stems: Iterable[bytes], suffixes: Sequence[str]
) -> None:
    """Make the files pending whose paths are one of these stems and suffixes, in any case."""
    change = f"""
        UPDATE files SET size = NULL, state = {FileState.PENDING:d}
        WHERE path > ?1 AND path < ?2 AND +state = {FileState.PRESENT:d}
          AND lower(CAST(substr(path, length(?1)) AS TEXT)) IN ({", ".join(map(repr, suffixes))})
    """
    if rows := [(stem + b".", stem + b"/") for stem in stems]:
        connection.exec_driver_sql(change, rows)


def read_all_but_photos_again(connection: Connection, folder: bytes) -> None:
    """With no stamp, each is read by the next run that finds it."""
    still = exists().where(photos.c.id == files.c.photo_id, photos.c.duration.is_(None))
    connection.execute(update(files).where(inside(folder), ~still).values(size=None))


def mark_outdated(connection: Connection, folder: bytes) -> None:
    """Make the online files pending whose photos had an older analysis."""
    outdated = select(photos.c.id).where(photos.c.analysis < ANALYSIS)
    query = select(files.c.path).where(files.c.photo_id.in_(outdated))
    offline, paths = offline_folders(connection), connection.scalars(query).all()
    read_again(connection, (p for p in paths if p.startswith(folder) and not p.startswith(offline)))


def _set_state(
    connection: Connection, paths: Iterable[bytes], state: FileState, *only: ColumnElement[bool]
) -> None:
    if rows := [{"which": path} for path in paths]:
        change = update(files).where(files.c.path == bindparam("which"), *only)
        connection.execute(change.values(state=state), rows)


def erase_missing(connection: Connection) -> int:
    return connection.execute(delete(files).where(~ON_DISK)).rowcount


def count_photo_files(connection: Connection) -> int:
    return connection.execute(select(func.count(files.c.photo_id))).scalar_one()


class Listed(NamedTuple):
    path: bytes
    photo_id: int | None  # None while it is pending, and for anything else
    problem: str | None


def every_file(connection: Connection) -> list[Listed]:
    rows = connection.execute(
        select(files.c.path, files.c.photo_id, files.c.state, files.c.problem).where(ON_DISK)
    )
    return [Listed(path, None if state else photo, problem) for path, photo, state, problem in rows]


def problems(connection: Connection) -> list[tuple[bytes, str]]:
    query = select(files.c.path, files.c.problem).where(files.c.problem.is_not(None), ON_DISK)
    return [(path, problem) for path, problem in connection.execute(query.order_by(files.c.path))]


@dataclass(frozen=True)
class Place:
    path: bytes
    offline: bool
    taken: str | None  # of its photo
    duration: float | None  # of a video


_PLACES = (
    select(files, photos.c.digest, photos.c.taken, photos.c.duration)
    .join(photos)
    .order_by(files.c.path)
)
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
    for path, size, modified, changed, _, photo_id, _, _, digest, *facts in rows:
        away = path.startswith(offline)
        if check and not away:
            try:
                status = os.lstat(path)
                if stat.S_ISLNK(status.st_mode):
                    links.append((photo_id, Place(path, False, *facts)))
                    status = os.stat(path)
                if stamp_of(status) != (size, modified, changed) and read_digest(path) != digest:
                    continue
            except FileNotFoundError, NotADirectoryError:
                continue
            except OSError:
                away = True
        places.setdefault(photo_id, []).append(Place(path, away, *facts))
    for photo_id, link in links:  # a link and its target are one photo
        found = places.get(photo_id, [])
        if link in found and replace(link, path=os.path.realpath(link.path)) in found:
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
