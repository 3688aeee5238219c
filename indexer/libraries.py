"""Other programs' photo libraries. Their originals are read, but nothing in them is changed."""

import os
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import cache
from pathlib import Path

from facesearch.indexer.folders import Identity, identity_of

CATALOG = ".lrcat"
# By how a folder's name ends, in lower case: the program whose package it is.
_PACKAGES = {
    ".photoslibrary": "Apple Photos",
    ".photolibrary": "iPhoto",
    ".migratedphotolibrary": "iPhoto",
    "iphoto library": "iPhoto",
    ".aplibrary": "Aperture",
    ".migratedaplibrary": "Aperture",
    ".lrlibrary": "Lightroom",
    ".lrdata": "Lightroom",
    ".cocatalog": "Capture One",
}
_SESSION = ".cosessiondb"
_ENDINGS = "|".join(map(re.escape, _PACKAGES))
# A package's originals are in `originals` or `Masters`: at its top, or below an account's id.
_PREVIEWS = re.compile(
    os.fsencode(
        rf"(\.lrdata|[/\\]CaptureOne[/\\]Cache"
        rf"|({_ENDINGS})([/\\][0-9a-f]{{32}})?[/\\](?!(originals|masters|[0-9a-f]{{32}})$)[^/\\]+)$"
    ),
    re.IGNORECASE,
)
_CATALOGUED_FOLDERS = """
    SELECT root.absolutePath, root.relativePathFromCatalog, folder.pathFromRoot
    FROM AgLibraryFolder AS folder
    JOIN AgLibraryRootFolder AS root ON root.id_local = folder.rootFolder
"""


def holds_previews(folder: bytes) -> bool:
    """Whether a folder is one of a library's own, with thumbnails and the like."""
    return bool(_PREVIEWS.search(folder))


class Libraries:
    """Says which program manages a folder. Each folder is looked at once."""

    def __init__(self, catalogs: Iterable[Path] = ()) -> None:
        """`catalogs` are Lightroom's, beside those that are found above a folder."""
        self._catalogs = list(catalogs)
        self._names = cache(_telling_names)
        self._catalogued = cache(_catalogued_folders)
        self.owner = cache(self._owner)
        self.user = cache(self._user)

    def _owner(self, folder: Path) -> str | None:
        """The program whose package or session holds this folder."""
        for place in _and_above(folder):
            for ending, program in _PACKAGES.items():
                if place.name.lower().endswith(ending):
                    return program
            if any(name.lower().endswith(_SESSION) for name in self._names(place)):
                return "Capture One"
        return None

    def _user(self, folder: Path) -> str | None:
        """The program that owns this folder, or that expects its photos to stay where they are."""
        if program := self.owner(folder):
            return program
        if "CaptureOne" in self._names(folder):
            return "Capture One"
        above = _and_above(folder)
        nearby = [
            place / name
            for place in (*above, *(one / "Lightroom" for one in above))
            for name in self._names(place)
            if name.lower().endswith(CATALOG)
        ]
        for catalog in {*self._catalogs, *nearby}:
            catalogued = self._catalogued(catalog)
            # One that cannot be read is taken to use everything beside and below it.
            if catalog.parent in above if catalogued is None else identity_of(folder) in catalogued:
                return "Lightroom"
        return None


def _and_above(folder: Path) -> list[Path]:
    real = Path(os.path.realpath(folder))
    return list(dict.fromkeys([folder, *folder.parents, real, *real.parents]))


def _telling_names(folder: Path) -> list[str]:
    try:
        names = os.listdir(folder)
    except OSError:
        return []
    return [n for n in names if n == "CaptureOne" or n.lower().endswith((CATALOG, _SESSION))]


def _catalogued_folders(catalog: Path) -> set[Identity] | None:
    """The folders that a Lightroom Classic catalog has photos in. None if it cannot be read."""
    try:  # As immutable, SQLite takes no lock and makes no file beside it.
        with closing(sqlite3.connect(f"{catalog.as_uri()}?immutable=1", uri=True)) as connection:
            rows = connection.execute(_CATALOGUED_FOLDERS).fetchall()
    except sqlite3.Error:
        return None
    roots = ((root, below) for *both, below in rows for root in both if root is not None)
    places = (catalog.parent / root / below for root, below in roots)
    return {identity_of(place) for place in places if os.path.isdir(place)}
