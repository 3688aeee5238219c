"""`Gallery.duplicates`."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, select

from facesearch import upkeep
from facesearch.context import Context, Folder, absolute, as_path
from facesearch.duplicates import holding
from facesearch.duplicates.paths import PROTECTED, Examiner
from facesearch.errors import FaceSearchError
from facesearch.indexing import refresh
from facesearch.people.arrivals import carry_over
from facesearch.results import Group, Moved, Skipped
from indexer import files, roots, schema
from indexer.walk import folder_key


@dataclass(frozen=True)
class _Removal:
    copy: Path
    keeper: Path
    entry: holding.Entry


class Duplicates:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._database = context.database

    def find(self, *folders: Folder, keep: Sequence[Folder] = ()) -> list[Group]:
        """Index what is new, and report the copies in these folders, or in the whole gallery.

        Nothing in the `keep` folders is removable. They are searched too. No file is changed.
        """
        from facesearch.duplicates.plan import find_groups

        protected = [absolute(f) for f in ([keep] if isinstance(keep, str | os.PathLike) else keep)]
        searched = [*map(absolute, folders)]
        for folder in (*searched, *protected):
            upkeep.check_folder(folder)
        known = tuple(
            map(folder_key, self._roots() if self._database.exists() or not folders else ())
        )
        wanted = [*map(folder_key, (*searched, *protected)), *(() if folders else known)]
        # A folder inside a root is refreshed with that root, whose excludes then still hold.
        owners = {
            max((r for r in known if key.startswith(r)), key=len, default=key) for key in wanted
        }
        upkeep.index(self._context, sorted(map(as_path, owners)))
        with self._database.exclusively():
            safe, prefixes = [folder_key(folder) for folder in protected], tuple(wanted)
            return find_groups(self._context, lambda path: path.startswith(prefixes), safe)

    def choose(self, group: Group, keeper: Path) -> list[Group]:
        """A group again, with each copy confirmed against another of its files as the keeper."""
        from facesearch.duplicates.plan import find_groups

        paths = {os.fsencode(path) for path in (group.keep, *(copy.path for copy in group.copies))}
        if os.fsencode(keeper) not in paths:
            raise FaceSearchError(f"{keeper} is not in that group")
        with self._database.exclusively():
            safe = [os.fsencode(copy.path) for copy in group.copies if copy.stays == PROTECTED]
            safe += [os.fsencode(group.keep)] * group.protected
            return find_groups(self._context, paths.__contains__, safe, os.fsencode(keeper))

    def write_sheet(self, groups: Sequence[Group], file: Folder) -> None:
        """Write a self-contained HTML page with each group's copies side by side."""
        from facesearch.sheets.page import write_page

        write_page(absolute(file), "copies.html", groups=groups)

    def apply(self, groups: Sequence[Group]) -> Moved:
        """Move the removable copies to a holding folder, from which `undo` brings them back."""
        done, skipped = [], []
        with self._database.exclusively():
            removals, homes = defaultdict(list), self._roots(drives=True)
            keepers = {group.keep for group in groups}
            for group in groups:
                for copy in (c for c in group.copies if c.removable and c.path not in keepers):
                    # The innermost, so that a file stays on its own drive.
                    root = max(filter(copy.path.is_relative_to, homes), default=copy.path.parent)
                    entry = holding.Entry(
                        str(copy.path.relative_to(root)), copy.digest, group.digest
                    )
                    removals[root].append(_Removal(copy.path, group.keep, entry))
            for root, wanted in removals.items():
                for removal, problem in self._hold(root, wanted):
                    if problem:
                        skipped.append(Skipped(removal.copy, problem))
                    else:
                        done.append(removal.copy)
                    self._context.progress("Moving", len(done), sum(map(len, removals.values())))
            with self._database.write() as connection:  # or an emptied root would seem offline
                files.mark_missing(connection, [os.fsencode(path) for path in done])
            self._refresh(list(removals))
        return Moved(done, skipped)

    def _hold(self, root: Path, wanted: list[_Removal]) -> Iterator[tuple[_Removal, str | None]]:
        try:
            run = holding.Run.begin(root, [removal.entry for removal in wanted])
        except OSError as error:
            refusal = f"cannot make a holding folder in {root}: {error.strerror}"
            yield from ((removal, refusal) for removal in wanted)
            return
        examiner = Examiner((), ())
        for removal in wanted:
            try:
                if not (problem := _what_changed(removal, examiner)):
                    self._pass_names(removal.entry)
                    run.hold(removal.entry)
            except OSError as error:
                problem = error.strerror or str(error)
            yield removal, problem
        run.tidy()

    def _pass_names(self, entry: holding.Entry) -> None:
        if entry.digest != entry.keeper:
            with self._database.write() as connection:
                copy, keeper = (_photo_id(connection, d) for d in (entry.digest, entry.keeper))
                if copy and keeper:
                    carry_over(connection, copy, keeper)

    def held(self, *folders: Folder) -> list[Path]:
        """Where each file that waits in a holding folder came from."""
        return [run.root / entry.path for run in self._runs(folders) for entry in run.waiting()]

    def undo(self, *folders: Folder) -> Moved:
        """Put back every held file of these folders, or of all. Nothing is overwritten."""
        done, skipped = [], []
        if folders:
            self._database.create()  # the journals are enough, if the gallery has been lost
        with self._database.exclusively():
            runs = self._runs(folders)
            for run in runs:
                for entry in _within(run, folders):
                    try:
                        run.restore(entry)
                        done.append(run.root / entry.path)
                    except OSError as error:
                        reason = f"{error.strerror}; it is still at {run.held(entry)}"
                        skipped.append(Skipped(run.root / entry.path, reason))
                run.tidy()
            self._refresh([run.root for run in runs])
        return Moved(done, skipped)

    def empty(self, *folders: Folder) -> Moved:
        """Erase held files for good, but only those whose keeper is still in the gallery."""
        done, skipped = [], []
        with self._database.exclusively():
            runs = self._runs(folders)
            self._refresh(self._roots())
            # A keeper may itself have given way to a better one in a later run.
            successors = {
                e.digest: e.keeper for r in runs for e in r.waiting() if e.digest != e.keeper
            }
            for run in runs:
                for entry in _within(run, folders):
                    try:
                        if files.read_digest(os.fsencode(run.held(entry))).hex() != entry.digest:
                            raise OSError(0, "it has changed since it was set aside")
                        if not self._survives(entry.keeper, dict(successors)):
                            raise OSError(0, "its keeper is gone, changed or offline")
                        run.held(entry).unlink()
                        done.append(run.root / entry.path)
                    except OSError as error:
                        skipped.append(Skipped(run.held(entry), error.strerror or str(error)))
                run.tidy()
        return Moved(done, skipped)

    def _survives(self, digest: str | None, successors: dict[str, str]) -> bool:
        with self._database.read() as connection:
            while digest:
                photo = _photo_id(connection, digest) or 0
                for place in files.locate(connection, [photo]).get(photo, ()):
                    if not place.offline and os.fsencode(holding.NAME) not in os.path.realpath(
                        place.path
                    ):
                        return True
                digest = successors.pop(digest, None)
        return False

    def _roots(self, drives: bool = False) -> list[Path]:
        with self._database.read() as connection:
            return [as_path(r.path) for r in roots.list_roots(connection) if r.given or drives]

    def _runs(self, folders: Sequence[Folder]) -> list[holding.Run]:
        places = {*self._roots(drives=True), *map(absolute, folders)}
        return [run for root in sorted(places) for run in holding.runs(root)]

    def _refresh(self, touched: Sequence[Path]) -> None:
        owners = [root for root in self._roots() if any(p.is_relative_to(root) for p in touched)]
        refresh(self._context, [folder_key(root) for root in owners])


def _within(run: holding.Run, folders: Sequence[Folder]) -> list[holding.Entry]:
    wanted = [absolute(folder) for folder in folders] or [run.root]
    return [e for e in run.waiting() if any(map((run.root / e.path).is_relative_to, wanted))]


def _photo_id(connection: Connection, digest: str) -> int | None:
    table = schema.photos
    return connection.scalar(select(table.c.id).where(table.c.digest == bytes.fromhex(digest)))


def _what_changed(removal: _Removal, examiner: Examiner) -> str | None:
    """Both files are read again, just before the move."""
    copy, keeper = os.fsencode(removal.copy), os.fsencode(removal.keeper)
    if files.read_digest(copy).hex() != removal.entry.digest:
        return "it has changed since it was compared"
    if not os.path.isfile(keeper) or files.read_digest(keeper).hex() != removal.entry.keeper:
        return "its keeper has changed or gone since they were compared"
    if os.path.samefile(copy, keeper):
        return "it is the same file as its keeper"
    return examiner.tie(copy)
