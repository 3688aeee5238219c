"""`Gallery.duplicates`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from facesearch import checks, upkeep
from facesearch.errors import FaceSearchError
from facesearch.indexer import roots
from facesearch.indexer.walk import folder_key
from facesearch.indexing.run import Indexer
from facesearch.paths import PathLike, absolute, as_path
from facesearch.results import Group, Groups, HeldRun, Moved

if TYPE_CHECKING:
    from facesearch.duplicates.review import Review

_LEFT_BY_CHOICE = "you chose to leave it"


class Duplicates:
    def __init__(self, indexer: Indexer) -> None:
        self._indexer = indexer
        self._database, self._signatures = indexer.database, indexer.signatures

    def find(self, *folders: PathLike, keep: Sequence[PathLike] = ()) -> Groups:
        """Index what is new, and report the copies in these folders, or in the whole gallery.

        Nothing in the `keep` folders is removable. They are searched too. No file is changed.
        """
        from facesearch.duplicates.plan import find_groups

        protected = [*map(absolute, checks.listed("a folder", keep, str | os.PathLike, "a path"))]
        searched = [*map(absolute, folders)]
        for folder in (*searched, *protected):
            upkeep.check_folder(folder)
        known: list[bytes] = []
        if self._database.exists() or not folders:
            with self._database.read() as connection:
                known = [root.path for root in roots.list_roots(connection) if root.given]
        wanted = (*map(folder_key, (*searched, *protected)), *(() if folders else known))
        # A folder inside a root is refreshed with that root, whose excludes then still hold.
        owners = {
            max((r for r in known if key.startswith(r)), key=len, default=key) for key in wanted
        }
        upkeep.index(self._indexer, sorted(map(as_path, owners)))
        with self._database.exclusively():
            return find_groups(
                self._signatures,
                self._indexer.progress,
                lambda path: path.startswith(wanted),
                protected,
            )

    def review(self) -> Review:
        """Search the whole gallery, and give each file one fate, with the user's saved choices."""
        from facesearch.duplicates.review import Review

        return Review(self._database, self.find())

    def choose(self, group: Group, keeper: PathLike) -> list[Group]:
        """A group again, with each copy confirmed against another of its files as the keeper."""
        from facesearch.duplicates.paths import PROTECTED
        from facesearch.duplicates.plan import find_groups

        paths = {os.fsencode(path) for path in (group.keep, *(copy.path for copy in group.copies))}
        if os.fsencode(keeper) not in paths:
            raise FaceSearchError(f"{keeper} is not in that group")
        with self._database.exclusively():
            safe = [copy.path for copy in group.copies if copy.stays == PROTECTED]
            safe += [group.keep] * group.protected
            return find_groups(
                self._signatures, self._indexer.progress, paths.__contains__, safe, Path(keeper)
            )

    def decide(self, group: Group, copy: PathLike, *, remove: bool) -> Group:
        """The group, with one copy to be removed or left because the user says so.

        That overrules a doubt or a loss, but not something else's need for the file.
        """
        old = next((one for one in group.copies if one.path == Path(copy)), None)
        if old is None:
            raise FaceSearchError(f"{copy} is not a copy in that group")
        if remove and old.pinned:
            raise FaceSearchError(f"{copy} cannot be removed: {old.stays}")
        if remove == old.removable:
            return group
        new = replace(old, removable=remove, stays=None if remove else _LEFT_BY_CHOICE, chosen=True)
        frees = max(group.frees + (old.size if remove else -old.size), 0)
        return replace(group, copies=[new if c is old else c for c in group.copies], frees=frees)

    def write_sheet(self, groups: Sequence[Group], file: PathLike) -> None:
        """Write a self-contained HTML page with each group's copies side by side."""
        from facesearch.export.sheets.page import write_page

        gaps = groups.gaps() if isinstance(groups, Groups) else []
        write_page(absolute(file), "copies.html", groups=groups, gaps=gaps)

    def apply(self, groups: Sequence[Group]) -> Moved:
        """Move the removable copies to a holding folder, from which `undo` brings them back."""
        from facesearch.duplicates.removal import set_aside

        groups = checks.listed("a group", groups, Group, "one from `find`")
        with self._database.exclusively():
            return set_aside(self._indexer, groups)

    def held(self, *folders: PathLike) -> list[Path]:
        """Where each file that waits in a holding folder came from."""
        from facesearch.duplicates.held import Held

        return Held(self._indexer, folders).origins()

    def runs(self) -> list[HeldRun]:
        """What is held, by the `apply` that moved it. `undo` and `empty` take a run's folder."""
        from facesearch.duplicates.held import Held

        return Held(self._indexer, ()).runs()

    def undo(self, *folders: PathLike, run: PathLike | None = None) -> Moved:
        """Put back every held file of these folders, or of all. Nothing is overwritten."""
        from facesearch.duplicates.held import Held

        if folders:
            self._database.create()  # the journals are enough, if the gallery has been lost
        with self._database.exclusively():
            return Held(self._indexer, folders, run).restore()

    def empty(self, *folders: PathLike, run: PathLike | None = None) -> Moved:
        """Erase held files for good, but only those whose keeper is still in the gallery."""
        from facesearch.duplicates.held import Held

        with self._database.exclusively():
            return Held(self._indexer, folders, run).erase()
