"""The files that hold a photo: which to keep, and what depends on each being where it is."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from facesearch.duplicates.companions import Keeper, Neighbours, describe
from facesearch.indexer.folders import Identity, folders_below, identity_of
from facesearch.indexer.libraries import CATALOG, Libraries
from facesearch.media import formats, takeout
from facesearch.paths import as_path

PROTECTED = "it is in a protected folder"
_NAMED_AS_A_COPY = re.compile(r"\bcopy\b|[_ ]copy|\(\d+\)", re.IGNORECASE)
_SAFE_ATTRIBUTES = ("user.xdg.origin.", "user.xdg.referrer.", "user.DOSATTRIB")


@dataclass(frozen=True)
class File:
    path: Path
    digest: str
    size: int
    modified: float
    identity: Identity  # equal for hard links, and for a symlink and its target
    place: tuple[Identity, str]  # its folder and name: equal for two paths to one entry
    links: int
    is_symlink: bool
    is_link_target: bool
    protected: bool
    managed: bool  # by another program
    exported: bool  # from Google Photos
    companions: tuple[Path, ...]
    pin: str | None  # why it cannot be moved, whatever it holds

    def seniority(self) -> tuple[object, ...]:
        """A sort key, lowest for the file that is best kept.

        An export is made to be thrown away, and a managed library may give up its originals to
        the cloud, so a file in the user's own folders comes before both.
        """
        standing = self.is_symlink, not self.protected, self.exported, self.managed
        copied = bool(_NAMED_AS_A_COPY.search(self.path.name))
        name = os.fsencode(self.path)
        return *standing, not self.is_link_target, copied, self.modified, len(name), name

    def merit(self) -> str:
        return self.pin or "it is the oldest of those not named as copies"

    def loss(self, kept: File, keeper: Keeper) -> str | None:
        """What would be lost with this file that is not in its own bytes."""
        if not _attributes(self.path) <= _attributes(kept.path):
            return "it has file attributes, such as tags, that the keeper lacks"
        for companion in filter(keeper.lacks, self.companions):
            return f"it has {describe(companion)} beside it that the keeper lacks"
        return None


class Examiner:
    """Looks at files and their surroundings. Each folder is read once."""

    def __init__(self, protected: Sequence[Path], every_path: Iterable[bytes]) -> None:
        """`protected` are folders or files. `every_path` is searched for links and catalogs."""
        self._protected = {identity for _, identity in folders_below(protected)}
        self._link_targets: set[Identity] = set()
        catalogs = []
        for path in every_path:
            if path.lower().endswith(CATALOG.encode()):
                catalogs.append(as_path(path))
            if os.path.islink(path):
                with suppress(OSError):
                    self._link_targets.add(identity_of(path))
        self._libraries = Libraries(catalogs)
        self._folder_identity = cache(identity_of)
        self._neighbours = lru_cache(maxsize=256)(Neighbours)

    def examine(self, path: Path, digest: str) -> File:
        """Raises OSError if it, or its folder, cannot be looked at."""
        folder, status, identity = path.parent, path.stat(), identity_of(path)
        home, is_symlink = self._folder_identity(folder), path.is_symlink()
        companions = tuple(self._neighbours(folder).companions(path.name))
        protected = home in self._protected or identity in self._protected
        program = self._libraries.user(folder)
        if protected:
            pin: str | None = PROTECTED
        elif program:
            pin = f"it is in a library that {program} manages"
        else:
            pin = self._link(path, "it") or self._bond(path, companions)
        return File(
            path=path,
            digest=digest,
            size=status.st_size,
            modified=status.st_mtime,
            identity=identity,
            place=(home, path.name),
            links=status.st_nlink,
            is_symlink=is_symlink,
            is_link_target=identity in self._link_targets,
            protected=protected,
            managed=bool(program),
            exported=any(map(_is_takeout_json, companions)) or takeout.is_export(folder),
            companions=companions,
            pin=pin,
        )

    def _link(self, path: Path, words: str) -> str | None:
        if path.is_symlink():
            return f"{words} is a link"
        return f"a link points to {words}" if identity_of(path) in self._link_targets else None

    def _bond(self, path: Path, companions: Sequence[Path]) -> str | None:
        """Why a photo and its companions cannot leave together."""
        neighbours = self._neighbours(path.parent)
        if neighbours.is_needed_by_another(path, path.name):
            return "it has its developed photo beside it"
        for companion in companions:
            if formats.suffix(companion) in formats.RAW_SUFFIXES:
                return "it has a RAW file beside it"
            if neighbours.is_needed_by_another(companion, path.name):
                return f"it shares {describe(companion)} with another photo"
            if link := self._link(companion, companion.name):
                return link
        return None


def _is_takeout_json(file: Path) -> bool:
    return formats.suffix(file) == ".json" and file.is_file() and takeout.read(file) is not None


def _attributes(path: Path) -> set[tuple[str, bytes]]:
    """The extended attributes in which Linux's file managers keep tags, ratings and comments."""
    if not hasattr(os, "listxattr"):
        return set()
    with suppress(OSError):  # Not every file system has them.
        names = (n for n in os.listxattr(path) if n.startswith("user."))
        return {(n, os.getxattr(path, n)) for n in names if not n.startswith(_SAFE_ATTRIBUTES)}
    return set()
