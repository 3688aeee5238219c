"""Keeps a gallery up to date, from the system's events about its folders.

Events only say where to look, and they can be lost. So every folder is also swept now and then:
seldom while sweeps find nothing, and often once one has found what no event told of.
"""

import logging
import os
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress

import watchfiles

from facesearch.errors import BusyError
from facesearch.indexer import files, roots
from facesearch.indexer.folders import identity_of, mount_points
from facesearch.indexer.walk import SEPARATOR, folder_key, is_hidden, is_offline
from facesearch.indexing.arrivals import QUIET
from facesearch.indexing.run import Indexer
from facesearch.results import Changes

log = logging.getLogger(__name__)
logging.getLogger("watchfiles").setLevel(logging.WARNING)

TICK = 0.5  # seconds between looks at what is due
RETRY = 2.0  # seconds, for files that were left pending
# The least seconds between sweeps, and the least multiple of a sweep's own time.
OFTEN, SELDOM = (3.0, 10), (60.0, 300)
_FLOOD = 2000  # paths at once, beyond which the system may have dropped some
_NOTHING = Changes(0, 0, 0)

Layout = dict[bytes, object]
"""What is at each folder of the gallery's that is online. It changes as drives come and go."""


class Watcher:
    def __init__(self, indexer: Indexer, stop: threading.Event) -> None:
        self._indexer, self._database, self._stop = indexer, indexer.database, stop
        self._own = folder_key(self._database.folder)
        self._heard: dict[bytes, float] = {}  # the time of each path's latest event
        self._is_deaf = False
        self._sweep_at = self._retry_at = 0.0
        self._pause = float("inf")  # between sweeps
        self._seconds_to_sweep = 0.0  # when nothing has changed

    def run(self) -> Iterator[Changes]:
        """It holds the gallery only while it has something to take in."""
        while not self._stop.is_set():
            layout, self._sweep_at = self._layout(), 0
            with closing(self._events(layout)) as events:
                for paths in events:
                    if self._stop.is_set() or self._layout() != layout:
                        break
                    self._heard |= dict.fromkeys(paths, time.monotonic())
                    with suppress(BusyError):  # What is due stays due.
                        if layout and (changes := self._do_what_is_due(layout)) != _NOTHING:
                            yield changes

    def _layout(self) -> Layout:
        if not self._database.exists():
            return {}
        with self._database.read() as connection:
            folders = [root.path for root in roots.list_roots(connection)]
        mounts = (os.path.join(point, b"") for point in mount_points())
        folders += [point for point in mounts if point.startswith(tuple(folders))]
        layout: Layout = {}
        for folder in folders:
            with suppress(OSError):
                layout |= {} if is_offline(folder) else {folder: identity_of(folder)}
        return layout

    def _events(self, layout: Layout) -> Generator[list[bytes]]:
        """The paths of each tick's events. The first tick comes once the folders are watched."""
        tops = [folder for folder in layout if sum(map(folder.startswith, layout)) == 1]
        self._is_deaf = False
        try:
            for batch in _watch(tops) if tops else ():
                events = ((change, os.fsencode(path)) for change, path in batch)
                yield [path for change, path in events if self._matters(change, path, tops)]
        except (OSError, RuntimeError, UnicodeError) as error:
            log.warning("the folders cannot be watched, so they are swept instead: %s", error)
            self._is_deaf = True
        while True:
            yield []
            self._stop.wait(TICK)

    def _matters(self, change: watchfiles.Change, path: bytes, tops: list[bytes]) -> bool:
        """A root may hold the gallery's own files. Files tell of what changed in their folder."""
        below = next((path[len(top) :] for top in tops if path.startswith(top)), b"")
        hidden = any(map(is_hidden, filter(None, below.split(SEPARATOR))))
        if not below or hidden or (path + SEPARATOR).startswith(self._own):
            return False
        return change != watchfiles.Change.modified or not os.path.isdir(path)

    def _do_what_is_due(self, layout: Layout) -> Changes:
        now = time.monotonic()
        quiet = [path for path, heard in self._heard.items() if now - heard >= QUIET]
        sweeps = now >= self._sweep_at or len(quiet) > _FLOOD
        if not (sweeps or quiet or now >= self._retry_at):
            return _NOTHING
        with self._database.exclusively(patience=0, check=False):
            self._indexer.signatures.adopt()
            changes = self._sweep() if sweeps else self._indexer.update(quiet)
        for path in quiet:
            del self._heard[path]
        with self._database.read() as connection:
            pending = any(files.count_pending(connection, folder) for folder in layout)
        self._retry_at = time.monotonic() + (RETRY if pending else float("inf"))
        return changes

    def _sweep(self) -> Changes:
        is_routine, start = bool(self._sweep_at) and not self._heard, time.monotonic()
        changes = self._indexer.sweep([b""], None, patient=True)
        now = time.monotonic()
        if changes == _NOTHING:
            self._seconds_to_sweep = now - start
        often, seldom = (
            max(least, share * self._seconds_to_sweep) for least, share in (OFTEN, SELDOM)
        )
        missed = self._is_deaf or (is_routine and changes != _NOTHING)
        self._pause = often if missed else min(2 * self._pause, seldom)
        self._sweep_at = now + self._pause
        return changes


def _watch(folders: list[bytes]) -> Iterator[set[tuple[watchfiles.Change, str]]]:
    milliseconds = round(1000 * TICK)
    return watchfiles.watch(
        *map(os.fsdecode, folders),
        watch_filter=None,
        debounce=milliseconds,
        step=milliseconds // 2,
        rust_timeout=milliseconds,
        yield_on_timeout=True,
        force_polling=False,  # Sweeps do that, at a pace that suits the gallery's size.
        ignore_permission_denied=True,
    )
