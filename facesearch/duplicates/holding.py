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
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from facesearch.errors import FaceSearchError

NAME = ".facesearch-holding"


@dataclass(frozen=True)
class Entry:
    path: str  # below the root
    digest: str
    keeper: str  # the digest of the photo that was kept in its place


@dataclass(frozen=True)
class Run:
    root: Path
    folder: Path
    entries: list[Entry]

    @classmethod
    def begin(cls, root: Path, entries: Sequence[Entry]) -> "Run":
        (root / NAME).mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=root / NAME))
        with (folder / "journal.partial").open("w") as file:
            json.dump({"format": 1, "entries": [asdict(entry) for entry in entries]}, file)
            file.flush()
            os.fsync(file.fileno())
        (folder / "journal.partial").rename(folder / "journal.json")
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
        for folder, _, _ in os.walk(self.folder / "files", topdown=False):
            with suppress(OSError):
                os.rmdir(folder)
        if not (self.folder / "files").exists():
            with suppress(OSError):
                (self.folder / "journal.json").unlink()
                self.folder.rmdir()
                self.folder.parent.rmdir()


def runs(root: Path) -> Iterator[Run]:
    """The runs that hold files of a root, the newest first."""
    for journal in sorted((root / NAME).glob("*/journal.json"), reverse=True):
        try:
            written = json.loads(journal.read_bytes())
            run = Run(root, journal.parent, [Entry(**entry) for entry in written["entries"]])
            inside = journal.parent.resolve() / "files"
            if written["format"] != 1:
                raise ValueError("it is from a newer release")
            if journal.parent.resolve().parent != root.resolve() / NAME or not all(
                run.held(entry).resolve().is_relative_to(inside) for entry in run.entries
            ):
                raise ValueError("it names a file outside its folder")
        except (ValueError, KeyError, TypeError) as error:
            raise FaceSearchError(f"cannot use {journal}: {error}") from error
        yield run


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if os.path.lexists(target):
        raise FileExistsError(0, "another file is in its place")
    source.rename(target)
