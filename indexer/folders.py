"""Folders by what they are, and not by how their paths are spelt.

One folder can have many paths: through links and bind mounts, and on some systems in another
letter case or Unicode form.
"""

import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

type Identity = tuple[int, int] | bytes

_MOUNTS = Path("/proc/self/mountinfo")
_MOUNT_POINT_FIELD = 4


def identity_of(path: bytes | Path) -> Identity:
    """The device and inode, or the real path on a file system that has no inodes."""
    status = os.stat(path)
    return (status.st_dev, status.st_ino) if status.st_ino else os.fsencode(os.path.realpath(path))


def real_path(path: str | bytes | os.PathLike[str]) -> Path:
    """With links resolved, and spelt as the disk has it."""
    real = Path(os.fsdecode(os.path.realpath(path)))
    # On macOS any letter case and Unicode form finds a file, and realpath keeps the one given.
    return _as_listed(real) if sys.platform == "darwin" else real


def _as_listed(path: Path) -> Path:
    def key(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    found = Path(path.anchor)
    for part in path.parts[1:]:
        with suppress(OSError):
            if part not in (names := os.listdir(found)) and os.path.lexists(found / part):
                part = next((name for name in names if key(name) == key(part)), part)
        found /= part
    return found


def folders_below(tops: Iterable[Path]) -> Iterator[tuple[Path, Identity]]:
    """These folders and all in them, each once. Links are followed, unless they lead upward."""
    waiting, seen = list(tops), set[Identity]()
    while waiting:
        folder = waiting.pop()
        with suppress(OSError):
            if (identity := identity_of(folder)) in seen:
                continue
            seen.add(identity)
            yield folder, identity
            with os.scandir(folder) as entries:
                waiting += [Path(e) for e in entries if e.is_dir() and not _leads_upward(e)]


def _leads_upward(entry: os.DirEntry[str]) -> bool:
    real = os.path.realpath
    return entry.is_symlink() and Path(real(Path(entry).parent)).is_relative_to(real(entry))


def mount_points() -> set[bytes]:
    """Linux's own list. A bind mount is on its parent's device, so only this shows it."""
    if not _MOUNTS.exists():
        return set()
    points = (line.split(b" ")[_MOUNT_POINT_FIELD] for line in _MOUNTS.read_bytes().splitlines())
    return {re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), one) for one in points}
