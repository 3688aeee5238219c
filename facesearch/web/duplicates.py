"""Reviewing copies. What is applied is the report that the page showed, and no other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Response

from facesearch.results import Group, Moved
from facesearch.text import count, printable
from facesearch.web.session import Job, Page, Session, Shared, Window, reply

router = APIRouter(prefix="/duplicates", tags=["duplicates"])
Number = Annotated[int, Body(embed=True, ge=0)]


@dataclass(frozen=True)
class Report(Page[Group]):
    report: int | None  # its number, or None before a search
    removable: int
    frees: int
    held: int  # files that wait in holding folders
    gaps: list[str]  # what the search could not look at


@router.get("", response_model=Report)
def report(state: Shared, window: Window) -> Response:
    with state.lock:
        groups, number = state.groups or [], None if state.groups is None else state.report
    removable = sum(copy.removable for group in groups for copy in group.copies)
    held = 0 if state.gallery.version() is None else len(state.gallery.duplicates.held())
    frees = sum(group.frees for group in groups)
    return reply(Report(len(groups), groups[window], number, removable, frees, held, state.gaps))


@router.post("/find")
def find(state: Shared) -> Job:
    """Start a search of the whole gallery. `/job` tells how it goes."""

    def work() -> str:
        groups = state.gallery.duplicates.find()
        state.gaps = [*map(printable, groups.gaps())]
        state.set_groups(groups)
        return f"Found {count(len(groups), 'group')} of copies."

    return state.start(work)


@router.post("/keeper", status_code=204)
def keeper(state: Shared, report: Number, group: Number, member: Number) -> None:
    """Make a copy its group's keeper. Both are given by position."""
    with state.lock:
        groups = _shown(state, report)
        chosen = state.gallery.duplicates.choose(*_copy(groups, group, member))
        state.set_groups([*groups[:group], *chosen, *groups[group + 1 :]])


@router.post("/fate", status_code=204)
def fate(
    state: Shared, report: Number, group: Number, member: Number, remove: Annotated[bool, Body()]
) -> None:
    """Have one copy moved though it would stay, or left though it would go."""
    with state.lock:
        groups = _shown(state, report)
        decided = state.gallery.duplicates.decide(*_copy(groups, group, member), remove=remove)
        state.set_groups([*groups[:group], decided, *groups[group + 1 :]])


@router.post("/apply")
def apply(state: Shared, report: Number) -> Job:
    """Start moving the removable copies to a holding folder."""
    groups = _shown(state, report)

    def work() -> str:
        state.set_groups(None)
        return _summary("Moved {} to the holding folder.", state.gallery.duplicates.apply(groups))

    return state.start(work)


@router.post("/undo")
def undo(state: Shared) -> Job:
    """Start putting back everything in the holding folders."""

    def work() -> str:
        state.set_groups(None)
        return _summary("Restored {}.", state.gallery.duplicates.undo())

    return state.start(work)


def _shown(state: Session, report: int) -> list[Group]:
    with state.lock:
        if state.groups is None or report != state.report:
            raise HTTPException(409, "the report has changed; look at it again")
        return state.groups


def _copy(groups: list[Group], group: int, member: int) -> tuple[Group, Path]:
    if group >= len(groups) or member >= len(groups[group].copies):
        raise HTTPException(404, "no such copy")
    return groups[group], groups[group].copies[member].path


def _summary(sentence: str, moved: Moved) -> str:
    left = [f"Left {skipped.path}: {skipped.reason}." for skipped in moved.skipped]
    more = [f"Left {len(left) - 5:,} more."] if len(left) > 5 else []
    return " ".join([sentence.format(count(len(moved.files), "file")), *left[:5], *more])
