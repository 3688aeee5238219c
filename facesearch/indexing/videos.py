"""The stage that goes on through videos, a stretch at a time.

A video's first seconds are analysed with the photos. The rest is shared among the workers, and
each stretch is stored as it ends, so a long video resumes and takes no more memory than a short.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress

from facesearch.defaults import WEAK
from facesearch.errors import PhotoError
from facesearch.indexer import files, forgotten, videos
from facesearch.indexer.database import Connection, Database
from facesearch.indexer.records import Footage, Span
from facesearch.indexing.workers.pool import Outcome, Pool
from facesearch.media import live
from facesearch.model.folder import Model
from facesearch.progress import Progress
from facesearch.vision import cast

FIRST_SECONDS = 4.0
_SECONDS = 12.0  # in each later stretch
_STRETCHES_PER_WORKER = 2  # in flight


def reconsider_clips(database: Database) -> None:
    """A short clip counts as a video only while no photo of its name is beside it."""
    with database.write() as connection:
        changed = map(os.path.splitext, files.come_or_gone(connection))
        stems = {
            stem for stem, suffix in changed if os.fsdecode(suffix).lower() in live.STILL_SUFFIXES
        }
        files.read_namesakes_again(connection, stems, live.CLIP_SUFFIXES)


def store_footage(connection: Connection, model: Model, video: int, footage: Footage) -> None:
    """Someone who is in the cast already gains faces only if theirs are too few or all poor."""
    members = videos.cast_of(connection, video) if footage.people else []
    known = cast.identified(model, [one.signatures for one in members], footage.people)
    for faces, number in zip(footage.people, known, strict=True):
        if number is None:
            videos.add_member(connection, video, faces, None)
            continue
        member = members[number]
        room = max(cast.KEPT - len(member.signatures), member.quality < WEAK <= faces[0].quality)
        videos.add_member(connection, video, faces[:room], member.face_id)
    videos.set_progress(connection, video, footage.duration, footage.resume_at)


def finish_videos(
    database: Database, model: Model, workers: Callable[[], Pool], progress: Progress
) -> None:
    """One that cannot be read just now goes on in the next run."""
    with database.read() as connection:
        unfinished = videos.unfinished(connection)
        places = files.locate(connection, [video.id for video in unfinished])
    runs = [
        _Run(video, at[0].path)
        for video in unfinished
        if (at := places.get(video.id)) and not at[0].offline
    ]
    if not runs:
        return
    pool, total, done = workers(), sum(run.left() for run in runs), 0.0
    waiting: deque[tuple[_Run, Future[list[Outcome]]]] = deque()

    def collect() -> None:
        nonlocal done
        run, future = waiting.popleft()
        done += run.left()
        run.take(database, model, future.result()[0])
        done -= run.left()
        progress("Seconds of video", round(done), round(total))

    while runs := [run for run in runs if run.resume_at is not None]:
        for run in runs:
            for span in run.spans():
                waiting.append((run, pool.submit([span])))
                if len(waiting) > _STRETCHES_PER_WORKER * pool.count:
                    collect()
        while waiting:
            collect()


class _Run:
    """One video's way to its end."""

    def __init__(self, video: videos.Unfinished, path: bytes) -> None:
        self._video, self._path = video, path
        self.resume_at: float | None = video.resume_at  # None once this run can do no more

    def left(self) -> float:
        return 0 if self.resume_at is None else max(self._video.duration - self.resume_at, 0)

    def spans(self) -> Iterator[Span]:
        """Up to the end that its header gives, and at least one. Headers can be wrong."""
        end = 0.0
        while self.resume_at is not None and (not end or end < self._video.duration):
            start = max(end, self.resume_at)
            yield Span(os.fsdecode(self._path), start, end := start + _SECONDS)

    def take(self, database: Database, model: Model, outcome: Outcome) -> None:
        """The next stretch's outcome. Damage ends the video, with what it has given."""
        if self.resume_at is None:
            return
        with database.write() as connection:
            if (isinstance(outcome, PhotoError) and outcome.transient) or not self._is_unchanged(
                connection
            ):
                self.resume_at = None
                return
            footage = Footage(self._video.duration, None, [])
            # Someone who was forgotten could not be told from the rest.
            if not isinstance(outcome, PhotoError) and not forgotten.read_marks(
                connection, [self._video.digest]
            ):
                footage = outcome.footage or footage
            store_footage(connection, model, self._video.id, footage)
            self.resume_at = footage.resume_at

    def _is_unchanged(self, connection: Connection) -> bool:
        with suppress(OSError):
            return files.is_unchanged(connection, self._path)
        return False
