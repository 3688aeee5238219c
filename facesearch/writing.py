"""Writes a file among the user's own, so that a kill or a full disk leaves the old one whole."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import blake3

from facesearch.errors import FaceSearchError
from facesearch.indexer.libraries import Libraries

PRIVATE, SHARED = 0o600, 0o666


def check_unmanaged(file: Path, libraries: Libraries | None = None) -> None:
    """Raise OSError if the file would be in another program's library."""
    if program := (libraries or Libraries()).owner(file.absolute().parent):
        raise PermissionError(errno.EPERM, f"it is in a library that {program} manages", str(file))


@contextmanager
def new_file(file: Path) -> Iterator[None]:
    """Around the writing of a file that may replace nothing. A fault becomes one clear line."""
    try:
        check_unmanaged(file)
        if os.path.lexists(file):
            raise FaceSearchError(f"{file} exists; choose another name")
        yield
    except OSError as error:
        raise FaceSearchError(f"cannot write {file}: {error.strerror}") from error


@contextmanager
def replacing(file: Path, mode: int) -> Iterator[BinaryIO]:
    """A stream whose content takes the file's place when it is complete.

    An existing file keeps its owner, permissions and extended attributes. A new one has `mode`.
    """
    file = Path(os.path.realpath(file))
    if file.exists() and not os.access(file, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only", str(file))
    # Named after the file, so that the next write clears what a kill left.
    partial = file.with_name(f".facesearch-{blake3.blake3(os.fsencode(file.name)).hexdigest(8)}")
    partial.unlink(missing_ok=True)
    try:
        with open(partial, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as stream:
            if file.exists():
                _copy_access(file, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def appearing(folder: Path) -> Iterator[Path]:
    """A draft that becomes this new or empty folder when it is complete."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as beside:
        (draft := Path(beside, "draft")).mkdir()
        yield draft
        if folder.exists():
            folder.rmdir()
        draft.rename(folder)


def _copy_access(source: Path, target: Path) -> None:
    wanted, own = source.stat(), target.stat()
    if (wanted.st_uid, wanted.st_gid) != (own.st_uid, own.st_gid):
        shutil.chown(target, wanted.st_uid, wanted.st_gid)
    shutil.copystat(source, target)
