"""People and corrections."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, Response

from facesearch.results import Appearance, Identity
from facesearch.text import name_key
from facesearch.web.session import Page, Shared, Window, reply

router = APIRouter(prefix="/people", tags=["people"])
Ids = Annotated[list[int], Body(embed=True, min_length=1)]


@dataclass(frozen=True)
class Tile:
    id: int
    name: str | None
    photos: int
    cover: int | None  # a face's id


@dataclass(frozen=True)
class Album(Page[Appearance]):
    id: int
    name: str | None
    suggested: int  # faces that only grouping put here


@router.get("", response_model=Page[Tile])
def everyone(state: Shared, window: Window, name: str = "") -> Response:
    """The most photographed first. `name` keeps those whose name holds it."""
    people, wanted = state.people(), name_key(name)
    if wanted:
        people = [person for person in people if person.name and wanted in name_key(person.name)]
    if not people:
        return reply(Page(0, []))
    faces = state.gallery.people.covers(person.id for person in people[window])
    return reply(
        Page(len(people), [Tile(p.id, p.name, p.photos, faces.get(p.id)) for p in people[window]])
    )


@router.post("/undo")
def undo(state: Shared) -> str:
    """Take back the latest edit, and say what it was."""
    return state.gallery.people.undo()


@router.get("/{person}", response_model=Album)
def show(state: Shared, person: int, window: Window) -> Response:
    """A person's faces, with those that are not confirmed first."""
    found = state.gallery.people.show(person)
    faces = sorted(found.faces, key=lambda face: face.confirmed)
    suggested = sum(not face.confirmed for face in faces)
    return reply(Album(len(faces), faces[window], found.id, found.name, suggested))


@router.post("/{person}/name")
def name(state: Shared, person: int, name: Annotated[str, Body(embed=True)]) -> Identity:
    """If someone has the name already, the two are merged."""
    return state.gallery.people.name(person, name)


@router.post("/{person}/merge")
def merge(state: Shared, person: int, others: Ids) -> Identity:
    return state.gallery.people.merge(person, *others)


@router.post("/{person}/reject", status_code=204)
def reject(state: Shared, person: int, faces: Ids) -> None:
    """These faces are not this person."""
    state.gallery.people.reject(person, faces)


@router.post("/{person}/confirm", status_code=204)
def confirm(state: Shared, person: int, faces: Ids) -> None:
    state.gallery.people.confirm(person, faces)


@router.delete("/{person}", status_code=204)
def forget(state: Shared, person: int) -> None:
    """Erase the person's name, signatures and crops for good."""
    state.gallery.people.forget(person)
