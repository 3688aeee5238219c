"""Copies or links photos into a folder. Nothing there is ever replaced."""

import errno
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from facesearch.errors import FaceSearchError
from facesearch.export.portable import FreeNames
from facesearch.indexer import files
from facesearch.results import Copied, Skipped
from facesearch.writing import check_unmanaged

_PARTIAL = ".facesearch-partial"


class Original(NamedTuple):
    path: Path
    digest: bytes


class _Unreadable(Exception):
    """A fault of one photo, which does not stop the others."""


def deliver(
    photos: Iterable[Original], folder: Path, link: bool, tick: Callable[[], None]
) -> Copied:
    """A photo whose content is in the folder already, under any name, is not added again."""
    added, present, skipped = [], 0, []
    try:
        target = _Target(folder)
        for photo in photos:
            try:
                if target.holds(photo):
                    present += 1
                else:
                    added.append(target.link(photo) if link else target.copy(photo))
            except _Unreadable as fault:
                skipped.append(Skipped(photo.path, str(fault)))
            tick()
    except OSError as error:
        raise FaceSearchError(f"cannot write to {folder}: {error.strerror}") from error
    return Copied(added, present, skipped)


class _Target:
    def __init__(self, folder: Path) -> None:
        check_unmanaged(folder / _PARTIAL)
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._names = FreeNames(os.listdir(folder), lambda name: os.path.lexists(folder / name))
        self._unread: defaultdict[int, list[Path]] = defaultdict(list)  # by size
        self._digests: set[bytes] = set()
        for file in folder.iterdir():
            if file.name != _PARTIAL and file.is_file():
                self._unread[file.stat().st_size].append(file)

    def holds(self, photo: Original) -> bool:
        """Only files of its size are read."""
        try:
            size = photo.path.stat().st_size
        except OSError as error:
            raise _Unreadable(error.strerror) from error
        for file in self._unread.pop(size, ()):
            with suppress(OSError):
                self._digests.add(files.read_digest(os.fsencode(file)))
        return photo.digest in self._digests

    def link(self, photo: Original) -> Path:
        place = self._free_name(photo)
        try:
            place.symlink_to(photo.path)
        except OSError as error:
            if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL):
                raise
            raise OSError(error.errno, "it cannot hold links, so copy the photos") from error
        return place

    def copy(self, photo: Original) -> Path:
        """It gets its name only once it is whole, and is known to be what was indexed."""
        partial = self._folder / _PARTIAL
        partial.unlink(missing_ok=True)
        try:
            _write_copy(photo, partial)
            return partial.rename(self._free_name(photo))
        finally:
            partial.unlink(missing_ok=True)

    def _free_name(self, photo: Original) -> Path:
        return self._folder / self._names.take(photo.path.name)


def _write_copy(photo: Original, file: Path) -> None:
    try:
        descriptor, _ = files.open_file(os.fsencode(photo.path))
    except OSError as error:
        raise _Unreadable(error.strerror) from error
    with open(descriptor, "rb") as source, file.open("xb") as out:
        times = os.fstat(descriptor)

        def passed_on(size: int) -> bytes:
            try:
                block = source.read(size)
            except OSError as error:
                raise _Unreadable(error.strerror) from error
            out.write(block)
            return block

        try:
            digest = files.digest_of(passed_on)
            out.flush()
        except OSError as error:
            if error.errno != errno.EFBIG:
                raise
            raise _Unreadable("it is too large for that drive") from error
        os.fsync(out.fileno())  # since a stick is soon pulled out
    if digest != photo.digest:
        raise _Unreadable("it has changed; run `facesearch index` first")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
