"""The gallery's folders, its state, and the background job."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Response

from facesearch.results import Backlog, LastEdit, Skipped, Status
from facesearch.text import count
from facesearch.web import wording
from facesearch.web.folders import Listed, list_folder
from facesearch.web.jobs import Activity, Outcome
from facesearch.web.routes.common import OptionalText, Shared, Text, reply
from facesearch.web.session import Session

router = APIRouter(tags=["library"])
_NEWEST_FACES = 24


@dataclass(frozen=True)
class Pulse:
    version: str  # changes whenever anything that the page shows may have
    backlog: Backlog
    activity: Activity | None
    newest_faces: list[int]  # while files are being read
    outcomes: list[Outcome]
    last_edit: LastEdit | None
    last_edit_in_words: str | None


@dataclass(frozen=True)
class Library:
    photos: int
    videos: int
    faces: int
    watching: bool
    missing: list[Path]  # but for those that wait in a holding folder
    skipped: list[Skipped]
    unplaced: list[Skipped]


@router.get("/pulse", response_model=Pulse)
def pulse(state: Shared) -> Response:
    """What is going on. The page asks for it about once a second."""
    gallery, jobs = state.gallery, state.jobs
    activity, outcomes = jobs.job, [*jobs.outcomes.values()]
    version, backlog = gallery.version(), gallery.browse.backlog()
    is_behind = _is_behind(backlog)
    if not activity and is_behind and jobs.is_watching:
        activity = jobs.watched
    faces = gallery.browse.newest_faces(_NEWEST_FACES) if activity and is_behind else []
    edit = None if version is None else gallery.people.last_edit()
    offline = [number for number, folder in enumerate(backlog.folders) if folder.offline]
    stamp = f"{version} {state.revision} {offline}"
    words = wording.edit(edit.summary) if edit else None
    return reply(Pulse(stamp, backlog, activity, faces, outcomes, edit, words))


@router.delete("/outcomes/{outcome}", status_code=204)
def dismiss(state: Shared, outcome: int) -> None:
    state.jobs.outcomes.pop(outcome, None)


@router.post("/stop", status_code=204)
def stop(state: Shared) -> None:
    """The watcher would go on with files that wait, so then it is stopped too."""
    state.jobs.stop(watcher_too=_is_behind(state.gallery.browse.backlog()))


@router.get("/status", response_model=Status)
def status(state: Shared) -> Response:
    """As `facesearch status --json`."""
    return reply(state.gallery.status())


@router.get("/library", response_model=Library)
def library(state: Shared) -> Response:
    now = state.status()
    skipped, unplaced = (
        [Skipped(one.path, wording.clause(one.reason)) for one in listed]
        for listed in (now.skipped, now.unplaced)
    )
    held = {path for run in state.gallery.duplicates.runs() for path in run.files}
    missing = [path for path in state.gallery.browse.missing() if path not in held]
    counts = now.photos, now.videos, now.faces
    return reply(Library(*counts, state.jobs.is_watching, missing, skipped, unplaced))


@router.post("/folders/list", response_model=Listed)
def folders(path: OptionalText = None) -> Response:
    """The folders in a folder. It is a POST since an address cannot hold every path."""
    return reply(list_folder(path))


@router.post("/index", status_code=204)
def index(state: Shared, folder: OptionalText = None) -> None:
    """Start reading a new folder, or refreshing all."""
    folders = [] if folder is None else [folder]
    state.jobs.start("Reading your photos", lambda: _index(state, *folders), can_stop=True)


@router.post("/folders/excludes", status_code=204)
def set_excludes(state: Shared, folder: Text, excludes: Annotated[list[str], Body()]) -> None:
    """Replace what a folder leaves out, and start reading it again."""
    state.jobs.start(
        "Reading your photos", lambda: _index(state, folder, excludes=excludes), can_stop=True
    )


@router.post("/folders/remove", status_code=204)
def remove(state: Shared, folder: Text) -> None:
    """Start taking a folder out. If it is inside another, that one excludes it from now on."""

    def work() -> Outcome:
        erased = state.gallery.remove(folder)
        state.set_review(None)
        return Outcome(f"Took {count(erased.files, 'file')} out of the library. None was deleted.")

    state.jobs.start("Taking the folder out", work)


@router.post("/prune", status_code=204)
def prune(state: Shared) -> None:
    """Start erasing what the gallery knows of files that have gone."""

    def work() -> Outcome:
        state.gallery.prune()
        return Outcome("Cleared the missing files from the library.")

    state.jobs.start("Clearing missing files", work)


def _is_behind(backlog: Backlog) -> bool:
    return bool(backlog.pending or backlog.ungrouped)


def _index(state: Session, *folders: str, excludes: list[str] | None = None) -> Outcome:
    """It counts files, as the Library view does."""
    before = state.gallery.status()
    report = state.gallery.index(
        *folders, exclude=excludes or (), reset_excludes=excludes is not None
    )
    change = report.photos + report.videos - before.photos - before.videos
    text = f"The library has {count(report.photos, 'photo file')}"
    if report.videos:
        text += f" and {count(report.videos, 'video')}"
    if change and before.photos + before.videos:
        text += f": {abs(change):,} {'more' if change > 0 else 'fewer'} than before"
    text += "."
    if report.skipped:
        text += f" {count(report.skipped, 'file')} could not be read; Library says why."
    return Outcome(text)
