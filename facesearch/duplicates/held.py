"""The files that wait in holding folders: puts them back, or erases them."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from facesearch.duplicates import holding
from facesearch.duplicates.companions import Keeper, Neighbours
from facesearch.duplicates.compare import compare
from facesearch.duplicates.version import Version
from facesearch.errors import FaceSearchError, PhotoError
from facesearch.indexer import catalogue, files, roots
from facesearch.indexer.folders import folders_below, identity_of
from facesearch.indexer.libraries import Libraries
from facesearch.indexer.walk import is_offline
from facesearch.indexing.run import Indexer
from facesearch.paths import PathLike, absolute, as_path
from facesearch.results import HeldRun, Moved, Skipped

_OFFLINE = "it is offline, so anything held there was not looked at"


class Held:
    """What is held of these folders, or of the whole gallery. With `run`, only of that run."""

    def __init__(
        self, indexer: Indexer, folders: Sequence[PathLike], run: PathLike | None = None
    ) -> None:
        self._only = None if run is None else Path(run)
        self._indexer = indexer
        self._folders = [absolute(folder) for folder in folders]
        self._neighbours = lru_cache(maxsize=256)(Neighbours)
        self._libraries = Libraries()
        with indexer.database.read() as connection:
            known = roots.list_roots(connection)
            self._roots = [as_path(root.path) for root in known]
            filled = [as_path(r.path) for r in known if files.any_on_disk(connection, r.path)]
        away = [root for root in filled if is_offline(os.fsencode(root))]
        away += [root for root in self._roots if not os.path.isdir(root)]
        self._unseen = [Skipped(root, _OFFLINE) for root in sorted({*away}) if self._overlaps(root)]
        # A folder's holding is at the top of its root or drive, which the gallery may not know.
        places = [*self._roots, *(above for folder in self._folders for above in folder.parents)]
        places += [folder for folder, _ in folders_below(self._folders)]
        homes = {identity_of(p): p for p in reversed(places) if os.path.isdir(p / holding.NAME)}
        self._homes = sorted(homes.values())
        self._runs: list[holding.Journal] = []
        self._damaged: dict[Path, FaceSearchError] = {}
        for home in self._homes:
            for folder in holding.runs(home):
                try:
                    self._runs.append(holding.read(home, folder))
                except FaceSearchError as error:
                    self._damaged[folder] = error
        if self._only:
            self._unseen = []
            if self._only not in (*self._damaged, *(one.folder for one in self._runs)):
                raise FaceSearchError(f"nothing is held in {self._only} now")

    def _is_wanted(self, path: Path) -> bool:
        return not self._folders or any(map(path.is_relative_to, self._folders))

    def _overlaps(self, root: Path) -> bool:
        return self._is_wanted(root) or any(f.is_relative_to(root) for f in self._folders)

    def _entries(self) -> Iterator[tuple[holding.Journal, holding.Entry]]:
        for folder, error in self._damaged.items():
            if self._only in (None, folder):
                raise error
        for run in (one for one in self._runs if self._only in (None, one.folder)):
            yield from ((run, e) for e in run.waiting() if self._is_wanted(run.root / e.path))

    def runs(self) -> list[HeldRun]:
        """The newest first. A damaged journal does not hide the others."""
        found = [HeldRun(at, holding.time_of(at), [], 0, str(e)) for at, e in self._damaged.items()]
        for run in self._runs:
            if waiting := run.waiting():
                origins = [run.root / entry.path for entry in waiting]
                size = sum(run.held(entry).lstat().st_size for entry in waiting)
                found.append(HeldRun(run.folder, holding.time_of(run.folder), origins, size))
        return sorted(found, key=lambda run: -run.time)

    def origins(self) -> list[Path]:
        return [run.root / entry.path for run, entry in self._entries()]

    def restore(self) -> Moved:
        moved = Moved([], [*self._unseen])
        for run, entry in self._entries():
            try:
                run.restore(entry)
                moved.files.append(run.root / entry.path)
            except OSError as error:
                reason = f"{error.strerror}; it is still at {run.held(entry)}"
                moved.skipped.append(Skipped(run.root / entry.path, reason))
        self._tidy()
        self._indexer.refresh_around([run.root for run in self._runs])
        return moved

    def erase(self) -> Moved:
        """A photo and its companions go together, or all stay."""
        self._indexer.refresh_around(self._roots)
        moved, sets = Moved([], [*self._unseen]), dict[tuple[Path, str], list[holding.Entry]]()
        _ = self._successors  # before any is erased
        runs = {run.folder: run for run in self._runs}
        for run, entry in self._entries():
            sets.setdefault((run.folder, entry.beside or entry.path), []).append(entry)
        for (folder, _photo), entries in sets.items():
            run, entry = runs[folder], entries[0]
            try:
                for entry in entries:
                    if reason := self._why_spared(run, entry):
                        raise OSError(0, reason)
                for entry in entries:
                    run.held(entry).unlink()
                    moved.files.append(run.root / entry.path)
            except OSError as error:
                moved.skipped.append(Skipped(run.held(entry), error.strerror or str(error)))
        self._tidy()
        return moved

    def _tidy(self) -> None:
        for run in self._runs:
            run.tidy()
        for home in self._homes:
            holding.sweep(home)

    def _why_spared(self, run: holding.Journal, entry: holding.Entry) -> str | None:
        held = run.held(entry)
        if files.read_digest(os.fsencode(held)).hex() != entry.digest:
            return "it has changed since it was set aside"
        if not (keepers := self._keepers(entry.keeper)):
            return "its keeper is gone, changed or offline"
        if program := self._libraries.user((run.root / entry.path).parent):
            return f"it is from a library that {program} manages"
        if entry.chosen:
            return None
        if entry.beside:
            holdings = (Keeper(k, self._neighbours(k.parent).companions(k.name)) for k in keepers)
            lacking = all(keeper.lacks(held) for keeper in holdings)
            return "it says something that its keeper now lacks" if lacking else None
        return None if run.proven or entry.digest == entry.keeper else _doubt(held, keepers[0])

    @cached_property
    def _successors(self) -> dict[str, str]:
        """A keeper may itself have given way to a better one in a later run."""
        entries = (entry for run in self._runs for entry in run.waiting() if not entry.beside)
        return {entry.digest: entry.keeper for entry in entries if entry.digest != entry.keeper}

    def _keepers(self, digest: str | None) -> list[Path]:
        """The files that hold a keeper now, or else whatever it gave way to."""
        seen = set()
        with self._indexer.database.read() as connection:
            while digest and digest not in seen:
                seen.add(digest)
                ids = catalogue.known_photos(connection, [bytes.fromhex(digest)]).values()
                places = [at for found in files.locate(connection, ids).values() for at in found]
                paths = [as_path(place.path) for place in places if not place.offline]
                if paths := [path for path in paths if holding.NAME not in path.resolve().parts]:
                    return paths
                digest = self._successors.get(digest)
        return []


def _doubt(copy: Path, keeper: Path) -> str | None:
    try:
        kept, held = (Version(path.read_bytes(), np.eye(3), []) for path in (keeper, copy))
        return compare(kept, held, np.eye(3)).stays[1]
    except PhotoError as error:
        return error.reason
