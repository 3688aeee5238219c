"""The parameters that several routes take, and how they answer."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Body, Depends, Path, Query, Request, Response
from pydantic import Field

from facesearch import Filter
from facesearch.text import to_json
from facesearch.web.session import Session

_Texts = Annotated[list[str] | None, Query()]
_TOO_LARGE_FOR_SQLITE = 2**63


@dataclass(frozen=True)
class Page[T]:
    total: int
    items: list[T]


async def _state(request: Request) -> Session:
    return request.app.state.shared


async def _window(
    offset: Annotated[int, Query(ge=0)] = 0, limit: Annotated[int | None, Query(ge=1)] = None
) -> slice:
    return slice(offset, limit and offset + limit)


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


Shared = Annotated[Session, Depends(_state)]
Window = Annotated[slice, Depends(_window)]
Where = Annotated[Filter, Depends(_filter)]
Id = Annotated[int, Path(ge=0, lt=_TOO_LARGE_FOR_SQLITE)]
Ids = Annotated[
    list[Annotated[int, Field(ge=0, lt=_TOO_LARGE_FOR_SQLITE)]], Body(embed=True, min_length=1)
]
Text = Annotated[str, Body(embed=True)]
OptionalText = Annotated[str | None, Body(embed=True)]


def reply(value: object) -> Response:
    """The same JSON as the command line's, which copes with paths that are not text."""
    return Response(to_json(value), media_type="application/json")
