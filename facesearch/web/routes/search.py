"""Searching by a photo, a face or a person. An upload is the request's body, and is never saved."""

import base64
from dataclasses import dataclass, field, replace
from typing import Annotated

from fastapi import APIRouter, Body, Depends, HTTPException, Request, Response
from pydantic import Field

from facesearch import Filter, NoFaceError, defaults
from facesearch.results import Box, Match, Result, Sighting
from facesearch.web import examples
from facesearch.web.examples import Example
from facesearch.web.routes.common import Id, Shared, Where, reply
from facesearch.web.session import Session

router = APIRouter(tags=["search"])
_PHOTO = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}
_PREVIEW_SIDE = 720
_DOUBTFUL = 0.02  # Less likely faces are not shown at all.


async def _body(request: Request) -> bytes:
    return await request.body()


Upload = Annotated[bytes, Depends(_body)]


@dataclass(frozen=True)
class SeenFace:
    box: Box
    signature: list[float]


@dataclass(frozen=True)
class Seen:
    width: int
    height: int
    preview: str  # a JPEG in base64
    faces: list[SeenFace]


@dataclass(frozen=True)
class Answer:
    person: str | None
    matches: list[Match]


@dataclass(frozen=True)
class Wanted:
    """One of these says whom to search for."""

    examples: list[Example] = field(default_factory=list)
    face: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    person: int | None = None


@dataclass(frozen=True)
class Hits:
    """A face for each photo, the likeliest first."""

    name: str | None
    own: list[Sighting]  # that the person who was asked for has already
    likely: list[Sighting]
    doubtful: list[Sighting]


@router.post("/query", response_model=list[Result], openapi_extra=_PHOTO)
def query(
    state: Shared,
    photo: Upload,
    where: Where,
    top: int | None = None,
    min_probability: float = defaults.MIN_PROBABILITY,
    face: int | None = None,
) -> Response:
    """As `facesearch query --json`, for the photo in the body."""
    return reply(
        state.gallery.query(photo, top=top, min_probability=min_probability, face=face, where=where)
    )


@router.post("/faces", response_model=Seen, openapi_extra=_PHOTO)
def faces(state: Shared, photo: Upload) -> Response:
    """The faces of the photo in the body, with signatures that `/search` takes."""
    found = [SeenFace(face.box, face.signature.tolist()) for face in state.gallery.faces(photo)]
    if not found:
        raise NoFaceError("no face found", "the photo")
    jpeg, width, height = state.gallery.pictures.of(photo, _PREVIEW_SIDE)
    return reply(Seen(width, height, base64.b64encode(jpeg).decode(), found))


@router.post("/search", response_model=Answer)
def search(
    state: Shared,
    signatures: Annotated[list[list[float]], Body(embed=True, min_length=1, max_length=100)],
    where: Where,
    top: int | None = None,
    min_probability: float = defaults.MIN_PROBABILITY,
) -> Response:
    """The matches of one person, given the signatures of one or more of their faces."""
    found = state.gallery.search(signatures, top=top, min_probability=min_probability, where=where)
    return reply(Answer(*found))


@router.post("/examples", openapi_extra=_PHOTO)
def add_example(state: Shared, photo: Upload) -> Example:
    """Find the faces of the photo in the body, and hold them in memory for `/hits`."""
    return examples.remember(state, photo)


@router.post("/examples/join")
def join(
    state: Shared, earlier: list[Example], new: Example, same: Annotated[bool, Body()]
) -> list[Example]:
    """The examples to search by, once a new one is added."""
    return examples.joined(state, earlier, new, same)


@router.get("/examples/{key}/{face}")
def example_crop(state: Shared, key: str, face: Id) -> Response:
    crop = examples.chosen_face(state, Example(key, 0, face)).crop
    return Response(crop, media_type="image/jpeg")


@router.post("/hits", response_model=Hits)
def hits(state: Shared, wanted: Wanted, where: Where) -> Response:
    gallery, own = state.gallery, []
    if wanted.person is not None:
        signatures = [*gallery.people.signatures(wanted.person)]
        own = _own_faces(state, wanted.person, where)
    elif wanted.face is not None:
        signatures = [*gallery.browse.signatures([wanted.face])]
    else:
        signatures = [examples.chosen_face(state, one).signature for one in wanted.examples]
    if not signatures:
        raise HTTPException(404, "There is no face to search by. It may have been forgotten.")
    name, matches = gallery.search(signatures, min_probability=_DOUBTFUL, where=where)
    seen = gallery.browse.sightings(match.face_id for match in matches)
    best: dict[int, Sighting] = {}  # by photo
    for match in sorted(matches, key=lambda match: -match.probability):
        face = seen.get(match.face_id)
        if face and (wanted.person is None or face.person != wanted.person):
            best.setdefault(face.photo, replace(face, probability=match.probability))
    for face in own:
        best.pop(face.photo, None)
    likely = [one for one in best.values() if (one.probability or 0) >= defaults.MIN_PROBABILITY]
    return reply(Hits(name, own, likely, [*best.values()][len(likely) :]))


def _own_faces(state: Session, person: int, where: Filter) -> list[Sighting]:
    faces = state.gallery.people.sightings(person)
    if where == Filter():
        return faces
    months = state.gallery.browse.timeline(replace(where, people=[*where.people, person])).months
    passing = {photo for month in months for photo in month.photos}
    return [face for face in faces if face.photo in passing]
