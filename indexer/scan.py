"""Compares a root on disk with the catalogue, a page at a time, and marks what differs."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from sqlalchemy import Connection, bindparam, delete, update
from sqlalchemy.dialects.sqlite import insert

from facesearch.indexer.database import Database
from facesearch.indexer.roots import Root, end_of, mark_seen
from facesearch.indexer.schema import FileState, files
from facesearch.indexer.walk import SEPARATOR, Entry, Walk, folder_key, is_offline

PAGE = 4096
_ROWS = (
    "SELECT path, size, modified, changed, state FROM files "
    f"WHERE path >= ? AND path < ? ORDER BY path LIMIT {PAGE}"
)
_THIS_FILE = files.c.path == bindparam("which")


def scan(database: Database, root: Root, every_root: Sequence[Root]) -> Iterator[int]:
    """Mark new and changed files pending, and absent ones lost. Yields counts of files seen."""
    if is_offline(root.path):
        return
    walk, spared = _prepare(database, root, every_root)
    entries, start = iter(walk), root.path
    while start < end_of(root.path):
        page = {entry[0]: entry for entry in islice(entries, PAGE)}
        seen = len(page)
        end = next(reversed(page)) + b"\0" if seen == PAGE else end_of(root.path)
        with database.write() as connection:
            _compare(connection, page, start, end, (*spared, *walk.unlisted))
            mark_seen(connection, [root.path, *walk.drives])
        start = end
        yield seen


def scan_paths(
    database: Database, root: Root, every_root: Sequence[Root], paths: Iterable[bytes]
) -> bool:
    """As `scan`, for only these files and folders of a root.

    Returns False if it met a new drive or link, which only a whole scan can judge.
    """
    if is_offline(root.path):
        return True
    walk, spared = _prepare(database, root, every_root)
    known = {other.path for other in every_root}
    for path in paths:
        found = {entry[0]: entry for entry in walk.toward(path, known)}
        own = {path: found.pop(path)} if path in found else {}
        folder, kept = path + SEPARATOR, (*spared, *walk.unlisted)
        with database.write() as connection:
            _compare(connection, own, path, path + b"\0", kept)
            _compare(connection, found, folder, end_of(folder), kept)
    return known.issuperset(walk.drives)


def _prepare(
    database: Database, root: Root, every_root: Sequence[Root]
) -> tuple[Walk, list[bytes]]:
    """A root's walk, and the folders in it whose rows are to be left as they are."""
    others = [other for other in every_root if other.path != root.path]
    below = [other for other in others if other.path.startswith(root.path)]
    spared = [other.path for other in below if other.given or is_offline(other.path)]
    elsewhere = {folder_key(database.folder), *(other.path for other in others if other.given)}
    return Walk(root.path, root.excludes, elsewhere), spared


def _compare(
    connection: Connection,
    page: dict[bytes, Entry],
    start: bytes,
    end: bytes,
    spared: tuple[bytes, ...],
) -> None:
    """Reconcile the rows from `start` up to `end` with the files that are on disk there."""
    while rows := connection.exec_driver_sql(_ROWS, (start, end)).all():
        changes: dict[FileState, list[bytes]] = {state: [] for state in FileState}
        for path, size, modified, changed, state in rows:
            entry = page.pop(path, None)
            if entry == (path, size, modified, changed):
                if state:
                    changes[FileState.PRESENT].append(path)
            elif entry:
                changes[FileState.PENDING].append(path)
            elif state < FileState.LOST and not (path.startswith(spared) and path not in spared):
                changes[FileState.LOST].append(path)
        for state, paths in changes.items():
            if which := [{"which": path} for path in paths]:
                connection.execute(update(files).where(_THIS_FILE).values(state=state), which)
                if state == FileState.LOST:
                    unneeded = delete(files).where(_THIS_FILE, files.c.photo_id.is_(None))
                    connection.execute(unneeded, which)
        if len(rows) < PAGE:
            break
        start = rows[-1][0] + b"\0"
    if page:
        new = insert(files).values(state=FileState.PENDING, found=time.time())
        connection.execute(new, [{"path": path} for path in page])
