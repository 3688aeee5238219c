"""Searching by example. An upload is the request's body, and is held in memory only."""

import base64
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Query, Request, Response

from facesearch import Filter, defaults
from facesearch.errors import NoFaceError
from facesearch.results import Box, Match, Result
from facesearch.web.session import Shared, reply

router = APIRouter(tags=["search"])
_PHOTO = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}
_Texts = Annotated[list[str] | None, Query()]


async def _body(request: Request) -> bytes:
    return await request.body()


async def _filter(
    people: _Texts = None,
    any_of: _Texts = None,
    without: _Texts = None,
    only: bool = False,
    folder: _Texts = None,
    taken_from: str | None = None,
    taken_to: str | None = None,
) -> Filter:
    who = tuple(people or ()), tuple(any_of or ()), tuple(without or ())
    return Filter(*who, only, tuple(folder or ()), taken_from, taken_to)


Upload = Annotated[bytes, Depends(_body)]
Where = Annotated[Filter, Depends(_filter)]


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
    jpeg, width, height = state.gallery.pictures.of(photo, 720)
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
    return reply(
        Answer(
            *state.gallery.search(signatures, top=top, min_probability=min_probability, where=where)
        )
    )
