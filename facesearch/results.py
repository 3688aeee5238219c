"""What `Gallery` returns. The command line's JSON is these, field for field."""

from dataclasses import dataclass
from pathlib import Path

from indexer.records import Box


@dataclass(frozen=True)
class IndexReport:
    """`photos`, `faces` and `skipped` count the whole gallery, and the rest this run."""

    photos: int
    faces: int
    added: int
    moved: int
    missing: int
    skipped: int
    offline: list[Path]


@dataclass(frozen=True)
class Match:
    path: Path
    box: Box
    score: float  # the Joint Bayesian log-likelihood ratio
    probability: float
    person: str | None
    offline: bool
    face_id: int


@dataclass(frozen=True)
class Result:
    """The matches of one face of a query, best first."""

    query: Path | None  # None for bytes or an array
    face: int  # its number in the photo, from 1 at the left
    box: Box
    person: str | None
    matches: list[Match]


@dataclass(frozen=True)
class Verdict:
    """Of the best pair of faces between two photos."""

    same: bool
    score: float
    probability: float
    boxes: tuple[Box, Box]


@dataclass(frozen=True)
class Folder:
    path: Path
    offline: bool
    excludes: list[str]


@dataclass(frozen=True)
class Skipped:
    path: Path
    reason: str


@dataclass(frozen=True)
class Status:
    gallery: Path
    model: str | None
    photos: int
    faces: int
    missing: int
    pending: int  # files that an unfinished `index` has yet to read
    folders: list[Folder]
    skipped: list[Skipped]


@dataclass(frozen=True)
class Erased:
    """Rows taken out of the gallery. No file is touched."""

    files: int
    photos: int
