"""What `Gallery` returns. The command line's JSON is these, field for field."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from facesearch.indexer.records import Box
from facesearch.text import count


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
    unplaced: int  # names in the whole gallery that no face could be given
    videos: int = 0  # in the whole gallery


@dataclass(frozen=True)
class Changes:
    """What a watcher took in at one time."""

    added: int
    moved: int
    missing: int


@dataclass(frozen=True)
class Match:
    path: Path
    box: Box
    score: float  # the Joint Bayesian log-likelihood ratio
    probability: float
    person: str | None
    offline: bool
    face_id: int
    taken: str | None = None  # ISO 8601 in local time, as exact as is known
    time: float | None = None  # seconds into a video


@dataclass(frozen=True)
class Result:
    """The matches of one face of a query, best first."""

    query: Path | None  # None for bytes or an array
    face: int  # its number in the photo, from 1 at the left
    box: Box
    person: str | None
    matches: list[Match]
    undated: int = 0  # matching photos that a filter left out for having no date
    time: float | None = None  # of the face, if the query is a video


@dataclass(frozen=True)
class Found:
    """A photo at one path."""

    path: Path
    taken: str | None
    offline: bool
    time: float | None  # in a video, of a face of someone who was asked for


class Listing(list[Found]):
    """The photos that pass a filter, and how many it left out for having no date."""

    def __init__(self, found: Iterable[Found], undated: int) -> None:
        super().__init__(found)
        self.undated = undated


@dataclass(frozen=True)
class Comparison:
    """Of two faces."""

    same: bool
    score: float
    probability: float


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
    unplaced: list[Skipped]  # names in files and folders that no face could be given
    ungrouped: int  # faces that an unfinished `index` has yet to group
    device: str  # where the networks run in long jobs
    videos: int = 0


@dataclass(frozen=True)
class Erased:
    """Rows taken out of the gallery. No file is touched."""

    files: int
    photos: int


@dataclass(frozen=True)
class Appearance:
    """A face at one path. Identical copies of a photo share the face's id."""

    id: int
    path: Path
    box: Box
    confirmed: bool  # by the user, a folder's name or XMP, and not only by grouping
    offline: bool
    probability: float | None = None  # that it is this person's, judged by their other faces
    taken: str | None = None
    time: float | None = None  # seconds into a video


@dataclass(frozen=True)
class Person:
    id: int
    name: str | None
    photos: int  # copies count once
    faces: list[Appearance]


@dataclass(frozen=True)
class Identity:
    id: int
    name: str | None


@dataclass(frozen=True)
class SamePerson:
    people: tuple[Identity, Identity]
    probability: float
    kind: str = "same person"


@dataclass(frozen=True)
class Misfiled:
    face: Appearance
    filed_under: Identity
    looks_like: Identity | None
    probability: float
    kind: str = "misfiled"


@dataclass(frozen=True)
class Overlap:
    """Someone who is in both of two folders, with their photos in each."""

    people: tuple[Identity | None, Identity | None]  # None for a face that is in no group
    photos: tuple[list[Path], list[Path]]
    probability: float
    kind: str = "in both"


@dataclass(frozen=True)
class Remark:
    """On a reference photo that is poor."""

    name: str
    photo: str | None
    reason: str
    used: bool


@dataclass(frozen=True)
class Enrolled:
    people: list[Person]  # without their faces
    remarks: list[Remark]


@dataclass(frozen=True)
class Copied:
    """Photos that were copied or linked to a folder."""

    added: list[Path]  # there
    present: int  # that were there already
    skipped: list[Skipped]


@dataclass(frozen=True)
class Delivered(Copied):
    """Into a folder for each person."""

    people: int
    not_found: list[str]


@dataclass(frozen=True)
class Imported:
    """A model folder that was made from another maker's model."""

    folder: Path
    width: int
    channels: str  # "RGB" or "BGR"
    pixels: str  # the range that they are scaled to
    people: int  # on whom its scores were fitted
    faces: int


@dataclass(frozen=True)
class Exported:
    sidecars: int
    skipped: list[Skipped]


@dataclass(frozen=True)
class Copy:
    path: Path
    kind: str  # "identical", "resaved" or "edited"
    removable: bool
    size: int
    stays: str | None  # why it is not removable
    digest: str  # of the content that was compared
    pinned: bool  # something else needs it there, so it cannot be chosen for removal
    companions: list[Path]  # which go wherever it does
    chosen: bool = False  # the user decided its fate


@dataclass(frozen=True)
class Group:
    keep: Path
    size: int
    why: str  # it was chosen
    copies: list[Copy]
    frees: int  # bytes, once the removable copies are erased
    digest: str
    protected: bool  # the keeper is in a folder to keep


class Groups(list[Group]):
    """The groups that a search found, and what it could not look at."""

    def __init__(self) -> None:
        self.offline: list[Path] = []
        self.skipped: list[Skipped] = []  # files that indexing could not read
        self.failed: list[Skipped] = []  # files that could not be compared just now

    def gaps(self) -> list[str]:
        """Sentences that say what was left out."""
        gaps = [f"{folder} is offline, and was not searched" for folder in self.offline]
        gaps += [f"{one.path} was not compared: {one.reason}" for one in self.failed]
        if self.skipped:
            gaps.append(
                f"{count(len(self.skipped), 'file')} could not be read; the status says why"
            )
        return gaps


@dataclass(frozen=True)
class Moved:
    files: list[Path]  # each at its place among the photos
    skipped: list[Skipped]


@dataclass(frozen=True)
class Fate:
    """One file of a set of copies, and what is to happen to it."""

    path: Path
    photo: int  # its id
    size: int
    width: int
    height: int
    taken: str | None
    modified: float  # seconds since 1970
    kind: str  # "best", or how it differs from the best: "identical", "resaved" or "edited"
    moves: bool
    chosen: bool  # that is not what the search proposed
    pinned: bool  # it cannot be moved
    reason: str | None  # why the search would keep it
    companions: list[Path]
    problem: str | None = None  # it has gone or changed since the search
    loss: str | None = None  # what the user's choice to move it gives up


@dataclass(frozen=True)
class CopySet:
    """Every version of one photo, each file once."""

    number: int
    files: list[Fate]
    frees: int  # bytes


@dataclass(frozen=True)
class HeldRun:
    """What one `apply` moved to one holding folder, and is still there."""

    folder: Path
    time: float  # seconds since 1970
    files: list[Path]  # where each came from
    size: int  # bytes
    problem: str | None = None  # why its journal cannot be used


@dataclass(frozen=True)
class Month:
    month: str | None  # such as "2019-07", or only a year. None for photos with no date.
    photos: list[int]  # ids


@dataclass(frozen=True)
class Timeline:
    months: list[Month]
    undated: int  # photos that a filter left out for having no date
    durations: dict[int, float]  # of the gallery's videos, by id


@dataclass(frozen=True)
class Sighting:
    """A face in a photo, whichever files hold that."""

    face: int
    photo: int
    box: Box
    taken: str | None
    time: float | None  # seconds into a video
    person: int | None
    name: str | None
    confirmed: bool
    probability: float | None  # that it is the person who was asked for


@dataclass(frozen=True)
class Details:
    """Of one photo or video."""

    id: int
    width: int
    height: int
    duration: float | None
    files: list[Found]  # the online ones first
    faces: list[Sighting]


@dataclass(frozen=True)
class Backlog:
    folders: list[Folder]
    pending: int  # files in online folders that have yet to be read
    ungrouped: int  # faces


@dataclass(frozen=True)
class Summary:
    """A person, without their faces."""

    id: int
    name: str | None
    photos: int  # copies count once
    hidden: bool
    suggested: int  # of those photos, the ones that only grouping gave them
    cover: int | None  # the id of their clearest face


@dataclass(frozen=True)
class Question:
    """Are two people the "same", is a "face" this person's, or what is this person's "name"?"""

    kind: str
    people: list[Summary]
    face: int | None = None


@dataclass(frozen=True)
class LastEdit:
    number: int
    summary: str
