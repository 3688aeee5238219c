"""The stage that reads when photos were taken, from their headers and the files beside them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from facesearch.indexer import dates, files, roots
from facesearch.indexer.database import Connection, Database
from facesearch.indexer.records import Date, DateSource
from facesearch.indexer.walk import SEPARATOR
from facesearch.media import dates as written
from facesearch.media import formats, takeout
from facesearch.media.xmp.sidecars import sidecars_of
from facesearch.paths import as_path
from facesearch.progress import Progress, silent

_PHOTOS_AT_ONCE = 512


def read_dates(database: Database, progress: Progress = silent, after: int = 0) -> None:
    """Of the photos that are due and online, and whose ids are above `after`."""
    with database.read() as connection:
        offline, total, done = roots.offline_folders(connection), dates.count_due(connection), 0
    while True:
        with database.read() as connection:
            if not (due := dates.due(connection, after, _PHOTOS_AT_ONCE)):
                return
            online = {
                photo: here
                for photo, paths in due.items()
                if (here := [path for path in paths if not path.startswith(offline)])
            }
            possible = {path: _companions(path) for paths in online.values() for path in paths}
            present = files.present(connection, chain.from_iterable(possible.values()))
        found: dict[int, Date | None] = {}
        for photo, paths in online.items():
            beside = [other for path in paths for other in possible[path] if other in present]
            with suppress(OSError):  # It stays due, for the next run.
                found[photo] = Date.best(_dates_of(paths, beside))
        with database.write() as connection:
            dates.record(connection, found)
        after, done = max(due), done + len(due)
        progress("Reading dates", done, total)


def note_companions(connection: Connection, paths: Sequence[bytes]) -> None:
    """Make the photos due that any sidecars or Takeout files among these may describe."""
    starts = set()
    for folder, name in map(os.path.split, map(os.fsdecode, paths)):
        if formats.suffix(name) in (formats.SIDECAR, takeout.SUFFIX):
            starts.add(os.fsencode(os.path.join(folder, takeout.start_of_photo(name))))
    dates.mark_due_at(connection, starts)


def _companions(photo: bytes) -> list[bytes]:
    """Where a photo's sidecars and Takeout files may be."""
    folder, separator, name = photo.rpartition(SEPARATOR)
    names = map(os.fsencode, takeout.usual_names(os.fsdecode(name)))
    return [*sidecars_of(photo), *(folder + separator + name for name in names)]


def _dates_of(paths: Sequence[bytes], companions: Sequence[bytes]) -> Iterator[Date]:
    """The paths hold one content."""
    with open(files.open_file(paths[0])[0], "rb") as file:
        said = [(written.from_content(file), DateSource.CONTENT)]
    said += [(written.from_name(os.fsdecode(os.path.basename(p))), DateSource.NAME) for p in paths]
    for other in map(as_path, companions):
        if formats.suffix(other) == formats.SIDECAR:
            said.append((written.from_sidecar(other), DateSource.SIDECAR))
        else:
            said.append((written.from_takeout(other), DateSource.TAKEOUT))
    return (Date(taken, source) for taken, source in said if taken)
