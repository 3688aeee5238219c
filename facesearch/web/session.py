"""What the server holds between requests: the gallery, one background job, and the last report."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query, Request, Response

from facesearch.errors import BusyError, FaceSearchError
from facesearch.gallery import Gallery
from facesearch.results import Group, Person
from facesearch.text import to_json

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    total: int
    items: list[T]


@dataclass(frozen=True)
class Job:
    running: bool = False
    stage: str = ""
    done: int = 0
    total: int | None = None
    outcome: str = ""
    failed: bool = False


class Session:
    def __init__(self, db: Path | None, model: Path | None, device: str) -> None:
        self.gallery = Gallery(db, model=model, device=device, progress=self._report)
        self.job = Job()
        self.groups: list[Group] | None = None
        self.gaps: list[str] = []  # what the last search for copies could not look at
        self.report = 0  # counts changes to `groups`, so that a stale page cannot act on them
        self.stopping = threading.Event()
        self.lock = threading.RLock()
        self._people: tuple[object, list[Person]] = (None, [])
        self._people_lock = threading.Lock()

    def start(self, work: Callable[[], str]) -> Job:
        """Run a job that ends with a sentence for the user."""

        def run() -> None:
            outcome = Job(outcome="It failed; the server's log says why.", failed=True)
            try:
                outcome = Job(outcome=work())
            except (FaceSearchError, OSError) as error:
                outcome = Job(outcome=str(error), failed=True)
            finally:
                self.job = outcome

        with self.lock:
            if self.job.running:
                raise BusyError("another job is running; wait for it to finish")
            self.job = started = Job(running=True, stage="Starting")
        threading.Thread(target=run).start()
        return started

    def watch(self) -> None:
        """Keep the gallery up to date until the server stops."""
        try:
            for _ in self.gallery.watch(self.stopping):
                pass
        except (FaceSearchError, OSError) as error:
            if not self.stopping.is_set():
                log.warning("no longer watching the folders: %s", error)

    def set_groups(self, groups: list[Group] | None) -> None:
        with self.lock:
            self.groups, self.report = groups, self.report + 1

    def people(self) -> list[Person]:
        """Ranking everyone is the slow part of a page of people, so it waits for a change."""
        if (version := self.gallery.version()) is None:
            return []
        with self._people_lock:
            if version != self._people[0]:
                self._people = version, self.gallery.people.list(faces=False)
            return self._people[1]

    def _report(self, stage: str, done: int, total: int | None) -> None:
        if self.stopping.is_set():
            raise FaceSearchError("the server is stopping")
        with self.lock:
            if self.job.running:
                self.job = replace(self.job, stage=stage, done=done, total=total)


async def _state(request: Request) -> Session:
    return request.app.state.shared


async def _window(
    offset: Annotated[int, Query(ge=0)] = 0, limit: Annotated[int | None, Query(ge=1)] = None
) -> slice:
    return slice(offset, limit and offset + limit)


Shared = Annotated[Session, Depends(_state)]
Window = Annotated[slice, Depends(_window)]


def reply(value: object) -> Response:
    """The same JSON as the command line's, which copes with paths that are not text."""
    return Response(to_json(value), media_type="application/json")
