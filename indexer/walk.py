"""Lists the files below a folder in the order of their paths' bytes, as the catalogue does."""

import fnmatch
import os
import re
import stat
import sys
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from facesearch.indexer.folders import mount_points, real_path
from facesearch.indexer.libraries import holds_previews

type Stamp = tuple[int, float, float]
"""Size, modification time and change time. The last gives away an edit that kept the others."""
type Entry = tuple[bytes, int, float, float]
"""A path and its stamp."""

SEPARATOR = os.fsencode(os.sep)
_UNREADABLE = (-1, 0.0, 0.0)
_WINDOWS_RECALL = 0x1000 | 0x40000 | 0x400000  # offline, recall on open, recall on data access
_MACOS_DATALESS = 0x40000000
_SYSTEM_NAMES = frozenset(
    b"@eadir|@recycle|@recently-snapshot|@__thumb|#recycle|#snapshot|$recycle.bin|recycler|"
    b"lost+found|system volume information|__macosx|thumbs.db|desktop.ini|trash".split(b"|")
)


def stamp_of(status: os.stat_result) -> Stamp:
    # Windows has no change time: `stat` gives the time of creation there, and `fstat` another.
    return status.st_size, status.st_mtime, 0.0 if sys.platform == "win32" else status.st_ctime


def is_placeholder(status: os.stat_result) -> bool:
    """Whether a file's content is only in OneDrive, iCloud or the like."""
    on_windows = getattr(status, "st_file_attributes", 0) & _WINDOWS_RECALL
    return bool(on_windows or getattr(status, "st_flags", 0) & _MACOS_DATALESS)


def folder_key(folder: str | bytes | os.PathLike[str]) -> bytes:
    """A folder's real path with a separator at its end: the prefix of everything in it."""
    return os.path.join(os.fsencode(real_path(folder)), b"")


def is_hidden(name: bytes) -> bool:
    return name[0] == ord(".") or name.lower() in _SYSTEM_NAMES


def is_offline(folder: bytes) -> bool:
    """Whether a folder is absent, unreadable or empty, as the place of an unplugged drive is."""
    try:
        with os.scandir(folder) as entries:
            return all(is_hidden(entry.name) for entry in entries)
    except OSError:
        return True


class _Named(NamedTuple):
    """Stands for a folder's entry whose name is known, so that the folder need not be listed."""

    name: bytes
    path: bytes

    def stat(self) -> os.stat_result:
        return os.stat(self.path)

    def is_symlink(self) -> bool:
        return os.path.islink(self.path)


type _Listed = os.DirEntry[bytes] | _Named


def _entries(folder: bytes, only: bytes) -> list[_Listed]:
    if not only:
        with os.scandir(folder) as listing:
            return list(listing)
    with suppress(FileNotFoundError):
        os.lstat(folder + only)
        return [_Named(only, folder + only)]
    return []


class Walk:
    """The regular files of one root. What cannot be examined is listed with a size of −1."""

    def __init__(self, root: bytes, excludes: Sequence[str], elsewhere: Collection[bytes]) -> None:
        """`elsewhere` are folders that this walk must leave to others."""
        self.unlisted: list[bytes] = []
        self.drives: list[bytes] = []  # mount points, and links to folders
        self._root = root
        self._elsewhere = elsewhere
        self._covered = [root, *elsewhere]
        self._excluded = _matcher(root, excludes) if excludes else None
        self._mounts = mount_points()

    def __iter__(self) -> Iterator[Entry]:
        return self._descend(self._list)

    def toward(self, path: bytes, drives: Collection[bytes]) -> Iterator[Entry]:
        """The file or the folder's files at this path, on these drives. Nothing above is listed."""
        self._covered = [self._root, *self._elsewhere]

        def listed(folder: bytes) -> Iterator[Entry | bytes]:
            if folder in self.drives and folder not in drives:
                return iter(())
            return self._list(folder, path[len(folder) :].partition(SEPARATOR)[0])

        return (entry for entry in self._descend(listed) if entry[0].startswith(path))

    def _descend(self, listed: Callable[[bytes], Iterator[Entry | bytes]]) -> Iterator[Entry]:
        levels = [listed(self._root)]
        while levels:
            for entry in levels[-1]:
                if isinstance(entry, bytes):
                    levels.append(listed(entry))
                    break
                yield entry
            else:
                levels.pop()

    def _list(self, folder: bytes, only: bytes = b"") -> Iterator[Entry | bytes]:
        found: dict[bytes, Entry | bytes] = {}
        folders: dict[bytes, _Listed] = {}
        try:
            device, entries = os.stat(folder).st_dev, _entries(folder, only)
        except OSError:
            self.unlisted.append(folder)
            return iter([(folder, *_UNREADABLE)])
        for entry in entries:
            path = entry.path
            if is_hidden(entry.name) or (self._excluded and self._excluded.match(_composed(path))):
                continue
            try:
                status = entry.stat()
            except OSError:
                self.unlisted.append(path + SEPARATOR)
                found[path] = (path, *_UNREADABLE)
                continue
            if stat.S_ISREG(status.st_mode):
                found[path] = (path, *stamp_of(status))
            elif stat.S_ISDIR(status.st_mode):
                folders[path + SEPARATOR] = entry
        for path, entry in sorted(folders.items()):  # of two links to one folder, the first wins
            if self._enters(entry, folder):
                found[path] = path
                mounted = entry.path in self._mounts or entry.stat().st_dev not in (device, 0)
                if mounted or entry.is_symlink():
                    self.drives.append(path)
        return map(found.__getitem__, sorted(found))

    def _enters(self, entry: _Listed, parent: bytes) -> bool:
        if entry.path + SEPARATOR in self._elsewhere or holds_previews(entry.path):
            return False
        if not entry.is_symlink():
            return True
        target = folder_key(entry.path)
        loops = folder_key(parent).startswith(target) or self._root.startswith(target)
        if loops or target.startswith(tuple(self._covered)):
            return False
        self._covered.append(target)
        return True


def _composed(path: str | bytes) -> str:
    """A Mac may store `é` as two characters, where a keyboard gives one."""
    return unicodedata.normalize("NFC", os.fsdecode(path))


def _matcher(root: bytes, globs: Sequence[str]) -> re.Pattern[str]:
    """A glob matches the end of a path below the root, or the whole path if it is absolute."""
    below = re.escape(_composed(root)) + f"(?s:.*{re.escape(os.sep)})?"
    patterns = []
    for glob in map(os.path.normpath, globs):
        glob = _composed(glob).removeprefix(f"**{os.sep}")
        patterns.append(("" if os.path.isabs(glob) else below) + fnmatch.translate(glob))
    return re.compile("|".join(patterns))
