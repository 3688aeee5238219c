"""The files that hold a photo: which to keep, and which must stay whatever their content."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from facesearch.vision import formats

PROTECTED = "it is in a protected folder"
_COMPANIONS = {
    **dict.fromkeys((".xmp", ".aae", ".json", ".pp3", ".dop", ".on1", ".txt", ".wav"), "a sidecar"),
    **dict.fromkeys((".mov", ".mp4", ".mp"), "a live video"),
    **dict.fromkeys(formats.RAW_SUFFIXES, "a RAW file"),
}
_NAMED_AS_A_COPY = re.compile(rb"(\bcopy\b|[_ ]copy|\(\d+\))[^/\\]*$", re.IGNORECASE)


@dataclass(frozen=True)
class File:
    path: bytes
    digest: str
    size: int
    modified: float
    identity: tuple[int, int] | bytes  # equal for hard links, and for a symlink and its target
    links: int
    is_symlink: bool
    protected: bool
    tie: str | None  # why it must stay where it is

    def seniority(self) -> tuple[object, ...]:
        """A sort key, lowest for the file that is best kept."""
        copied = bool(_NAMED_AS_A_COPY.search(self.path))
        order = copied, self.modified, len(self.path), self.path
        return self.is_symlink, not self.protected, not self.tie, *order

    def merit(self) -> str:
        if self.protected:
            return PROTECTED
        return self.tie or "it is the oldest of those not named as copies"


class Examiner:
    def __init__(self, protected: Sequence[bytes], every_path: Iterable[bytes]) -> None:
        """`every_path` is searched for symlinks, whose targets must stay."""
        self._protected = tuple(protected)
        self._linked = {os.path.realpath(path) for path in every_path if os.path.islink(path)}
        self._siblings = lru_cache(maxsize=256)(_by_stem)

    def examine(self, path: bytes, digest: str) -> File | None:
        """None if it has gone."""
        try:
            status, real = os.stat(path), os.path.realpath(path)
            tie = self.tie(path)
        except OSError:
            return None
        protected = path.startswith(self._protected) or real.startswith(self._protected)
        identity = (status.st_dev, status.st_ino) if status.st_ino else real
        sizes = status.st_size, status.st_mtime
        return File(
            path, digest, *sizes, identity, status.st_nlink, os.path.islink(path), protected, tie
        )

    def tie(self, path: bytes) -> str | None:
        if os.path.islink(path):
            return "it is a link"
        if os.path.realpath(path) in self._linked:
            return "a link points to it"
        folder, name = os.path.split(path)
        stem, is_raw = (
            os.path.splitext(name.lower())[0],
            formats.suffix(name) in formats.RAW_SUFFIXES,
        )
        for other in self._siblings(folder)[name.lower().partition(b".")[0]]:
            if other != name and (
                os.path.splitext(other.lower())[0] == stem
                or other.lower().startswith(name.lower() + b".")
            ):
                if companion := _COMPANIONS.get(formats.suffix(other)):
                    return f"it has {companion} beside it"
                if is_raw and formats.suffix(other) in formats.PHOTO_SUFFIXES:
                    return "it has its developed photo beside it"
        return None


def _by_stem(folder: bytes) -> defaultdict[bytes, list[bytes]]:
    names = defaultdict(list)
    for name in os.listdir(folder):
        names[name.lower().partition(b".")[0]].append(name)
    return names
