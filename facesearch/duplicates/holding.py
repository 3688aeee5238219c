"""The holding folders, where removed copies wait on their own drive until they are erased.

    ROOT/.facesearch-holding/RUN/journal.json   written before any move
    ROOT/.facesearch-holding/RUN/files/…        each file, at its path below ROOT

A move is one rename, so after a kill each file is in exactly one of its two places. The journal
needs no gallery, and its paths are relative, so it holds good when the root itself is moved.
"""

import json
import os
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import takewhile
from pathlib import Path

from facesearch.errors import FaceSearchError
from facesearch.indexer.folders import folders_below

NAME = ".facesearch-holding"
FORMAT = 2
_JOURNAL, _UNFINISHED = "journal.json", "journal.partial"


@dataclass(frozen=True)
class Entry:
    path: str  # below the root
    digest: str
    keeper: str  # the digest of the photo that was kept in its place
    beside: str | None = None  # for a companion, the path of the copy that it went with
    chosen: bool = False  # by the user, whatever would be lost


@dataclass(frozen=True)
class Journal:
    """What one run of `--apply` set aside."""

    root: Path
    folder: Path
    entries: list[Entry]
    proven: bool = True  # A run of format 1 moved copies without showing that they were such.

    @classmethod
    def begin(cls, root: Path, entries: Sequence[Entry]) -> Journal:
        (root / NAME).mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=root / NAME))
        with (folder / _UNFINISHED).open("w") as file:
            json.dump({"format": FORMAT, "entries": [asdict(entry) for entry in entries]}, file)
            file.flush()
            os.fsync(file.fileno())
        (folder / _UNFINISHED).rename(folder / _JOURNAL)
        return cls(root, folder, list(entries))

    def held(self, entry: Entry) -> Path:
        return self.folder / "files" / entry.path

    def hold(self, entry: Entry) -> None:
        _move(self.root / entry.path, self.held(entry))

    def restore(self, entry: Entry) -> None:
        _move(self.held(entry), self.root / entry.path)

    def waiting(self) -> list[Entry]:
        return [entry for entry in self.entries if os.path.lexists(self.held(entry))]

    def tidy(self) -> None:
        """Remove what is empty. The journal goes last, and only if no file is left."""
        top = self.folder / "files"
        for folder in sorted((one for one, _ in folders_below([top])), key=str, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        if not top.exists():
            with suppress(OSError):
                (self.folder / _JOURNAL).unlink()
                self.folder.rmdir()
        sweep(self.root)


def sweep(root: Path) -> None:
    """Clear away runs that were killed before their journal was whole, and so moved nothing."""
    for unfinished in (root / NAME).glob(f"*/{_UNFINISHED}"):
        with suppress(OSError):
            unfinished.unlink()
    for folder in (*(root / NAME).glob("*"), root / NAME):
        with suppress(OSError):
            folder.rmdir()


def runs(root: Path) -> list[Path]:
    """The folders of the runs that hold files of a root, the newest first."""
    return [file.parent for file in sorted((root / NAME).glob(f"*/{_JOURNAL}"), reverse=True)]


def time_of(run: Path) -> float:
    return (run / _JOURNAL).stat().st_mtime


def read(root: Path, run: Path) -> Journal:
    try:
        written = json.loads((run / _JOURNAL).read_bytes())
        if written["format"] not in range(1, FORMAT + 1):
            raise ValueError("it is from a newer release")
        entries = [Entry(**entry) for entry in written["entries"]]
        journal = Journal(root, run, entries, proven=written["format"] > 1)
        inside = run.resolve() / "files"
        if run.resolve().parent != root.resolve() / NAME or not all(
            journal.held(entry).resolve().is_relative_to(inside) for entry in entries
        ):
            raise ValueError("it names a file outside its folder")
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError) as error:
        raise FaceSearchError(f"cannot use {run / _JOURNAL}: it is damaged") from error
    except (ValueError, OSError) as error:
        raise FaceSearchError(f"cannot use {run / _JOURNAL}: {error}") from error
    return journal


def _move(source: Path, target: Path) -> None:
    # Path.mkdir recurses once for each missing folder, which fails on a deep path.
    for folder in reversed([*takewhile(lambda above: not above.is_dir(), target.parents)]):
        folder.mkdir(exist_ok=True)
    if os.path.lexists(target):
        raise FileExistsError(0, "another file is in its place")
    source.rename(target)
