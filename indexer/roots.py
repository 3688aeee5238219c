"""The folders that a gallery follows."""

import glob
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    delete,
    exists,
    func,
    select,
    union_all,
    update,
)
from sqlalchemy.dialects.sqlite import insert

from facesearch.indexer.errors import GalleryError
from facesearch.indexer.schema import FileState, files, roots
from facesearch.indexer.walk import SEPARATOR, is_offline

_EVERY_ROOT = select(roots).order_by(roots.c.path)


@dataclass(frozen=True)
class Root:
    path: bytes
    given: bool
    excludes: list[str]
    seen: float
    names_from_folders: bool
    videos: bool


def end_of(folder: bytes) -> bytes:
    """The first path that sorts after everything in a folder."""
    return folder[:-1] + bytes([folder[-1] + 1])


def inside(folder: bytes, path: ColumnElement[Any] = files.c.path) -> ColumnElement[bool]:
    return (path >= folder) & (path < end_of(folder))


def list_roots(connection: Connection) -> list[Root]:
    return [Root(*row) for row in connection.execute(_EVERY_ROOT)]


def offline_folders(connection: Connection) -> tuple[bytes, ...]:
    return tuple(root.path for root in list_roots(connection) if is_offline(root.path))


def add_root(connection: Connection, folder: bytes, excludes: Sequence[str], reset: bool) -> None:
    """Follow a folder. Its excludes add up from run to run, unless `reset`."""
    earlier = connection.scalar(select(roots.c.excludes).where(roots.c.path == folder))
    values = {"given": True, "excludes": sorted({*excludes, *([] if reset else earlier or [])})}
    row = insert(roots).values(path=folder, seen=time.time(), **values)
    connection.execute(row.on_conflict_do_update(index_elements=["path"], set_=values))


def take_names_from(connection: Connection, folder: bytes) -> None:
    connection.execute(update(roots).where(roots.c.path == folder).values(names_from_folders=True))


def take_videos_from(connection: Connection, folder: bytes, wanted: bool) -> bool:
    """Returns whether that is a change."""
    change = update(roots).where(roots.c.path == folder, roots.c.videos != wanted)
    return bool(connection.execute(change.values(videos=wanted)).rowcount)


def owner_of(path: bytes, every_root: Sequence[Root]) -> Root | None:
    """The innermost root that the user gave."""
    above = (root for root in every_root if root.given and path.startswith(root.path))
    return max(above, key=lambda root: len(root.path), default=None)


def mark_seen(connection: Connection, folders: Sequence[bytes]) -> None:
    """Note that these roots, or drives below them, are online now."""
    row = insert(roots).values(given=False, excludes=[], seen=time.time())
    row = row.on_conflict_do_update(index_elements=["path"], set_={"seen": row.excluded.seen})
    connection.execute(row, [{"path": folder} for folder in folders])


def drop_folder(connection: Connection, folder: bytes) -> None:
    """Stop following a folder, and keep it out of any root that holds it."""
    related = [r for r in list_roots(connection) if r.path.startswith(folder)]
    above = [
        r
        for r in list_roots(connection)
        if r.given and r.path != folder and folder.startswith(r.path)
    ]
    if not related and not ((above and os.path.isdir(folder)) or holds_files(connection, folder)):
        raise GalleryError(f"{os.fsdecode(folder.rstrip(SEPARATOR))} is not in the gallery")
    for root in above:
        add_root(connection, root.path, [glob.escape(os.fsdecode(folder[:-1]))], reset=False)
    connection.execute(delete(roots).where(inside(folder, roots.c.path)))
    connection.execute(delete(files).where(inside(folder)))


def holds_files(connection: Connection, folder: bytes) -> bool:
    return bool(connection.scalar(select(exists().where(inside(folder)))))


def _count(connection: Connection, rows: Select[Any]) -> int:
    return connection.execute(select(func.count()).select_from(rows.subquery())).scalar_one()


def follow_moved_roots(connection: Connection) -> int:
    """Let go of the paths in offline folders that have moved. Returns how many.

    A folder has moved if most of its photos appeared elsewhere after it went offline. The rest
    of its photos stay, and so do those of an unplugged drive that merely has copies elsewhere.
    A root itself is still followed: it may be a memory card, which will be back with new photos.
    """
    moved, other = 0, files.alias()
    for root in list_roots(connection):
        if not is_offline(root.path):
            continue
        held = inside(root.path) & files.c.photo_id.is_not(None)
        newer = select(other.c.photo_id).where(
            other.c.state == FileState.PRESENT, other.c.found > root.seen
        )
        outside = other.c.path < root.path, other.c.path >= end_of(root.path)
        reappeared = files.c.photo_id.in_(union_all(*map(newer.where, outside)))
        paths = select(files.c.path).where(held, files.c.state < FileState.LOST)
        elsewhere = _count(connection, paths.where(reappeared))
        # An unplugged archive may be huge, and is counted only as far as the answer needs.
        total = _count(connection, paths.limit(2 * elsewhere + 1))
        if 2 * elsewhere > total:
            moved += elsewhere
            gone = reappeared | files.c.photo_id.is_(None)
            connection.execute(delete(files).where(inside(root.path), gone))
        if elsewhere == total and not root.given:
            connection.execute(delete(roots).where(roots.c.path == root.path))
    return moved
