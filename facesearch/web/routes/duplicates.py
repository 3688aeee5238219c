"""Reviewing copies. A request that acts names the revision that the page showed, and no other."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Body, HTTPException, Response

from facesearch.results import CopySet, HeldRun
from facesearch.text import count
from facesearch.web import wording
from facesearch.web.jobs import Outcome
from facesearch.web.routes.common import Shared, Text, Window, reply
from facesearch.web.session import Session

if TYPE_CHECKING:
    from facesearch.gallery import Review

router = APIRouter(prefix="/duplicates", tags=["duplicates"])
Revision = Annotated[int, Body(embed=True)]
Positions = Annotated[list[int], Body()]


@dataclass(frozen=True)
class Report:
    revision: int
    numbers: list[int]  # of every set
    sets: list[CopySet]  # those that were asked for
    moves: int  # files, in every set
    companions: int  # that go with them
    frees: int
    gaps: list[str]  # what the search could not look at


@dataclass(frozen=True)
class Comparison:
    revision: int
    set: CopySet
    holdings: list[list[str]]


@router.get("", response_model=Report | None)
def report(state: Shared, window: Window) -> Response:
    """Null until there has been a search."""
    with state.reviewing:
        if (review := state.review) is None:
            return reply(None)
        sets = review.sets()
        going = [file for one in sets for file in one.files if file.moves]
        return reply(
            Report(
                revision=state.revision,
                numbers=[one.number for one in sets],
                sets=[review.inspect(one.number) for one in sets[window]],
                moves=len(going),
                companions=sum(len(file.companions) for file in going),
                frees=sum(one.frees for one in sets),
                gaps=[*map(wording.clause, review.gaps)],
            )
        )


@router.post("/find", status_code=204)
def find(state: Shared) -> None:
    """Start a search of the whole gallery."""

    def work() -> Outcome:
        state.set_review(review := state.gallery.duplicates.review())
        return Outcome(f"Found {count(len(review.sets()), 'set')} of copies.")

    state.jobs.start("Looking for copies", work, can_stop=True)


@router.get("/sets/{number}", response_model=Comparison)
def compare(state: Shared, number: int) -> Response:
    with state.reviewing:
        review = _shown(state, state.revision)
        return reply(Comparison(state.revision, review.inspect(number), review.holdings(number)))


@router.post("/sets/{number}/try", response_model=CopySet)
def try_keeping(state: Shared, number: int, revision: Revision, keep: Positions) -> Response:
    """The set as it would be with only these files kept, and what that would give up."""
    with state.reviewing:
        return reply(_shown(state, revision).inspect(number, keep))


@router.post("/sets/{number}/keep", status_code=204)
def keep(state: Shared, number: int, revision: Revision, keep: Positions) -> None:
    with state.reviewing:
        review = _shown(state, revision)
        review.keep(number, keep)
        state.set_review(review)


@router.post("/apply", status_code=204)
def apply(state: Shared, revision: Revision, numbers: Positions) -> None:
    """Start moving to a holding folder the files of these sets that are to go."""

    def work() -> Outcome:
        with state.reviewing:  # No choice can change between the plan and the end of the move.
            review = _shown(state, revision)
            plan = review.plan(numbers)
            moved = state.gallery.duplicates.apply(plan)
            review.drop(moved.files)
            state.set_review(review)
        copies = len({*moved.files} & {copy.path for group in plan for copy in group.copies})
        text = f"Moved {count(copies, 'copy', 'copies')}"
        if companions := len(moved.files) - copies:
            text += f" and {count(companions, 'companion file')}"
        return Outcome(f"{text} to the holding folder.", moved.skipped)

    _shown(state, revision)
    state.jobs.start("Moving copies", work)


@router.get("/held", response_model=list[HeldRun])
def held(state: Shared) -> Response:
    return reply(state.gallery.duplicates.runs())


@router.post("/held/restore", status_code=204)
def restore(state: Shared, run: Text) -> None:
    """Start putting back the files of one run."""

    def work() -> Outcome:
        moved = state.gallery.duplicates.undo(run=run)
        state.set_review(None)
        return Outcome(f"Put back {count(len(moved.files), 'file')}.", moved.skipped)

    state.jobs.start("Putting files back", work)


@router.post("/held/erase", status_code=204)
def erase(state: Shared, run: Text) -> None:
    """Start erasing the files of one run for good."""

    def work() -> Outcome:
        moved = state.gallery.duplicates.empty(run=run)
        state.set_review(state.review)  # so that the page looks again
        return Outcome(f"Erased {count(len(moved.files), 'file')}.", moved.skipped)

    state.jobs.start("Erasing held files", work)


def _shown(state: Session, revision: int) -> Review:
    if state.review is None or revision != state.revision:
        raise HTTPException(409, "The list of copies has changed. Look at it again.")
    return state.review
