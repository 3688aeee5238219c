"""Reads pending files: hashes them, has the workers analyse new content, and stores it in order."""

import os
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field

from sqlalchemy import Connection

from facesearch.context import Context
from facesearch.errors import PhotoError
from facesearch.examine import Examined, examine
from facesearch.people import arrivals
from facesearch.vision import formats
from facesearch.vision.pool import Outcome, Pool
from facesearch.vision.workers import Workers
from indexer import catalogue, files
from indexer.records import Photo
from indexer.walk import Stamp, stamp_of

_COMMIT_SECONDS = 1.0


@dataclass
class _Content:
    """One digest, shared by the files in flight that hold it."""

    digest: bytes
    photo_id: int | None = None
    outcome: Outcome | None = None


@dataclass
class _File:
    pending: files.Pending
    stamp: Stamp | None
    content: _Content | None = None
    problem: str | None = None


@dataclass
class _Batch:
    files: list[_File]
    analysed: list[_File] = field(default_factory=list)
    outcomes: Future[list[Outcome]] | None = None


class Reader:
    """Commits about once a second, so a run that is stopped loses no more than that."""

    def __init__(self, context: Context, cluster: str | None = None) -> None:
        self._context = context
        self._cluster = cluster
        self._database = context.database
        self._in_flight: dict[bytes, _Content] = {}
        self._tally: Counter[str] = Counter()

    def read(self, folders: Sequence[bytes]) -> Counter[str]:
        """Returns how many files were "added" and "moved". Sidecars are left pending."""
        with self._database.read() as connection:
            counts = {folder: files.count_pending(connection, folder) for folder in folders}
        folders, total = [folder for folder in folders if counts[folder]], sum(counts.values())
        pending = (
            one
            for folder in folders
            for one in files.each_pending(self._database, folder)
            if formats.suffix(one.path) != formats.SIDECAR
        )
        finished: list[_File] = []
        done, committed = 0, time.monotonic()
        with closing(self._pool(folders)) as workers:
            for batch in self._analysed(pending, total, workers):
                finished += batch
                done += len(batch)
                if time.monotonic() - committed > _COMMIT_SECONDS or len(finished) > 2000:
                    self._store(finished)
                    finished, committed = [], time.monotonic()
                self._context.progress("Indexing", done, total)
        self._store(finished)
        return self._tally

    def _pool(self, folders: Sequence[bytes]) -> Pool:
        if self._cluster is None or not folders:
            return Workers(self._context.model.folder, self._context.device)
        from facesearch.cluster.pool import ClusterPool

        return ClusterPool(self._cluster, self._context.model, folders)

    def _analysed(
        self, pending: Iterable[files.Pending], total: int, workers: Pool
    ) -> Iterator[list[_File]]:
        waiting: deque[_Batch] = deque()
        most = min(total // (4 * workers.count) + 1, workers.batch_files)
        for batch in _batches(workers.spread(examine, pending), most, workers.batch_bytes):
            waiting.append(self._submit(batch, workers))
            if len(waiting) > 4 * workers.count:
                yield _collect(waiting.popleft())
        yield from map(_collect, waiting)

    def _submit(self, examined: list[_File], workers: Pool) -> _Batch:
        batch = _Batch(examined)
        with self._database.read() as connection:
            digests = [file.content.digest for file in examined if file.content]
            known = catalogue.known_photos(connection, digests)
        for file in examined:
            if file.content is None:
                continue
            if file.content.digest in known:
                file.content.photo_id = known[file.content.digest]
            elif file.content.digest in self._in_flight:
                file.content = self._in_flight[file.content.digest]
            else:
                self._in_flight[file.content.digest] = file.content
                batch.analysed.append(file)
        if batch.analysed:
            batch.outcomes = workers.submit([os.fsdecode(f.pending.path) for f in batch.analysed])
        return batch

    def _store(self, finished: list[_File]) -> None:
        new = {
            content.digest: content.outcome
            for content in (file.content for file in finished)
            if content and content.photo_id is None and isinstance(content.outcome, Photo)
        }
        replaced = {
            file.content.digest: file.pending.photo_id
            for file in finished
            if file.content and file.pending.photo_id and file.content.digest in new
        }
        with self._database.write() as connection:
            new = arrivals.without_forgotten(connection, new, replaced)
            ids = catalogue.add_photos(connection, new)
            for digest, earlier in replaced.items():
                arrivals.carry_over(connection, earlier, ids[digest])
            for digest, photo in new.items():
                if photo.names:
                    arrivals.take_names(connection, ids[digest], photo.names)
            self._tally["added"] += len(ids)
            readings = []
            for file in finished:
                if content := file.content:
                    if self._in_flight.get(content.digest) is content:
                        del self._in_flight[content.digest]
                    if content.digest in ids:
                        content.photo_id = ids[content.digest]
                readings.append(_reading(file))
            self._count_moves(connection, finished, readings, set(ids.values()))
            files.record(connection, readings)

    def _count_moves(
        self,
        connection: Connection,
        finished: list[_File],
        readings: list[files.Reading],
        new: set[int],
    ) -> None:
        placed: set[int] = set()
        for file, reading in zip(finished, readings, strict=True):
            photo_id = reading.photo_id
            if photo_id and photo_id != file.pending.photo_id and photo_id not in new:
                self._tally["moved"] += files.take_over(connection, photo_id, photo_id in placed)
                placed.add(photo_id)


def _batches(
    examined: Iterable[Examined | None], most: int, heaviest: int
) -> Iterator[list[_File]]:
    batch: list[_File] = []
    weight = 0
    for pending, stamp, digest, problem in filter(None, examined):
        batch.append(_File(pending, stamp, _Content(digest) if digest else None, problem))
        weight += stamp[0] if stamp and digest else 0
        if len(batch) >= most or weight >= heaviest:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch


def _collect(batch: _Batch) -> list[_File]:
    outcomes = batch.outcomes.result() if batch.outcomes else []
    for file, outcome in zip(batch.analysed, outcomes, strict=True):
        assert file.content
        try:
            # The faces must be those of the content that was hashed.
            if stamp_of(os.stat(file.pending.path)) != file.stamp:
                outcome = PhotoError("it changed while it was being read", passing=True)
        except OSError as error:
            outcome = PhotoError(error.strerror or str(error), passing=True)
        file.content.outcome = outcome
    return batch.files


def _reading(file: _File) -> files.Reading:
    """A file that cannot be read just now keeps the photo that it held."""
    path, stamp, problem = file.pending.path, file.stamp, file.problem
    if file.content and isinstance(error := file.content.outcome, PhotoError):
        stamp, problem = None if error.passing else stamp, error.reason
    elif file.content:
        return files.Reading(path, stamp, file.content.photo_id)
    return files.Reading(path, stamp, None if stamp else file.pending.photo_id, problem)
