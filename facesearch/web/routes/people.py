"""People and corrections. Each edit answers with what `/people/undo` needs to take it back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Response

from facesearch.results import Identity, LastEdit, Question, Sighting, Summary
from facesearch.text import count, name_key
from facesearch.web import wording
from facesearch.web.jobs import Outcome
from facesearch.web.routes.common import Id, Ids, OptionalText, Page, Shared, Text, Window, reply
from facesearch.web.session import Session

router = APIRouter(tags=["people"])
_ALIKE = 0.5  # A face this likely to be someone's makes its group worth offering with them.


@dataclass(frozen=True)
class Album:
    person: Summary
    faces: list[Sighting]


@dataclass(frozen=True)
class Edited:
    edit: LastEdit | None


def _edit(state: Session, change: Callable[[], object]) -> Edited:
    with state.editing:
        change()
        return Edited(state.gallery.people.last_edit())


@router.get("/people", response_model=Page[Summary])
def everyone(state: Shared, window: Window, name: str = "") -> Response:
    """The most photographed first. `name` keeps those whose name holds it."""
    people = state.people()
    if wanted := name_key(name):
        people = [person for person in people if person.name and wanted in name_key(person.name)]
    return reply(Page(len(people), people[window]))


@router.get("/questions", response_model=Page[Question])
def questions(state: Shared, window: Window) -> Response:
    """The review queue, the most useful first."""
    found = state.gallery.people.questions(state.people())
    return reply(Page(len(found), found[window]))


@router.post("/people/namesake")
def namesake(state: Shared, name: Text) -> Summary | None:
    """Who has this name already."""
    people = state.gallery.people
    return people.summaries(person)[0] if (person := people.called(name)) else None


@router.post("/people/undo")
def undo(state: Shared, edit: LastEdit) -> str:
    """Take back this edit if it is the latest, and say what it was."""
    return wording.edit(state.gallery.people.undo(only=edit))


@router.post("/people/merge")
def merge(state: Shared, people: Ids) -> Edited:
    """Into the first, whose name is kept if they have one."""
    return _edit(state, lambda: state.gallery.people.merge(*people))


@router.post("/people/apart")
def apart(state: Shared, people: Annotated[tuple[int, int], Body(embed=True)]) -> Edited:
    """These two are not one person."""
    return _edit(state, lambda: state.gallery.people.keep_apart(*people))


@router.post("/people/hide")
def hide(state: Shared, people: Ids, hidden: Annotated[bool, Body()]) -> Edited:
    return _edit(state, lambda: state.gallery.people.hide(*people, hidden=hidden))


@router.post("/people/forget", status_code=204)
def forget(state: Shared, people: Ids) -> None:
    """Start erasing these people's names, signatures and crops for good."""

    def work() -> Outcome:
        erased = sum(map(state.gallery.people.forget, people))
        return Outcome(f"Forgot {count(erased, 'face')}. No photo was changed.")

    state.jobs.start("Forgetting", work)


@router.post("/faces/assign")
def assign(state: Shared, faces: Ids, name: OptionalText = None) -> Edited:
    """Give faces to the person with this name, or with no name to a new person."""
    return _edit(state, lambda: state.gallery.people.assign(faces, name))


@router.get("/people/{person}", response_model=Album)
def show(state: Shared, person: Id) -> Response:
    if not (found := state.gallery.people.summaries(person)):
        raise HTTPException(404, "This person has no photos any more.")
    return reply(Album(found[0], state.gallery.people.sightings(person)))


@router.get("/people/{person}/alike", response_model=list[Summary])
def alike(state: Shared, person: Id) -> Response:
    """The other groups that may be this person."""
    gallery = state.gallery
    if not len(signatures := gallery.people.signatures(person)):
        return reply([])
    _, matches = gallery.search(signatures, min_probability=_ALIKE)
    seen = gallery.browse.sightings(match.face_id for match in matches)
    others = {face.person for face in seen.values()} - {person}
    return reply([other for other in state.people() if other.id in others])


@router.post("/people/{person}/name")
def name(state: Shared, person: Id, name: Text) -> Edited:
    """An empty name takes theirs off. Someone else's is refused, since that would merge them."""
    people = state.gallery.people

    def change() -> Identity:
        if not name.strip():
            return people.unname(person)
        if people.called(name) not in (None, person):
            raise HTTPException(409, "Someone else has just been given that name. Try again.")
        return people.name(person, name)

    return _edit(state, change)


@router.post("/people/{person}/reject")
def reject(state: Shared, person: Id, faces: Ids) -> Edited:
    """These faces are not this person."""
    return _edit(state, lambda: state.gallery.people.reject(person, faces))


@router.post("/people/{person}/confirm")
def confirm(state: Shared, person: Id, faces: Ids) -> Edited:
    return _edit(state, lambda: state.gallery.people.confirm(person, faces))
