"""The stage that has workers analyse new content, and hands it to the store in order."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from facesearch.errors import PhotoError
from facesearch.indexer import catalogue, files, roots
from facesearch.indexer.database import Database
from facesearch.indexer.records import ANALYSIS, Span
from facesearch.indexer.walk import stamp_of
from facesearch.indexing.arrivals import is_being_written, is_recent
from facesearch.indexing.hashing import Hashed, hash_file
from facesearch.indexing.store import Content, ReadFile, Store
from facesearch.indexing.videos import FIRST_SECONDS
from facesearch.indexing.workers.pool import Job, Outcome, Pool
from facesearch.media import formats
from facesearch.progress import Progress

_COMMIT_SECONDS, _MOST_UNCOMMITTED = 1.0, 2000
_BATCHES_PER_WORKER = 4  # in flight


@dataclass
class _Batch:
    files: list[ReadFile]
    analysed: list[ReadFile] = field(default_factory=list)
    outcomes: Future[list[Outcome]] | None = None


def analyse(
    database: Database,
    folders: Sequence[bytes],
    workers: Callable[[], Pool],
    store: Store,
    progress: Progress,
    patient: bool,
) -> None:
    """Read the pending files of these folders, but for sidecars.

    It commits about once a second, so a run that is stopped loses no more than that. If
    `patient`, a file that may still be being written stays pending.
    """
    with database.read() as connection:
        counts = {folder: files.count_pending(connection, folder) for folder in folders}
        every_root = roots.list_roots(connection)
    folders, total = [folder for folder in folders if counts[folder]], sum(counts.values())
    if not total:
        return
    pending = (
        replace(one, videos=bool((root := roots.owner_of(one.path, every_root)) and root.videos))
        for folder in folders
        for one in files.each_pending(database, folder)
        if formats.suffix(one.path) != formats.SIDECAR
        and not (patient and is_being_written(one.path))
    )
    in_flight: dict[bytes, Content] = {}

    def commit(finished: list[ReadFile]) -> None:
        store.commit([file for file in finished if not (patient and _may_be_unfinished(file))])
        for content in filter(None, (file.content for file in finished)):
            if in_flight.get(content.digest) is content:
                del in_flight[content.digest]

    finished: list[ReadFile] = []
    done, committed = 0, time.monotonic()
    for batch in _analysed(database, pending, total, workers(), in_flight):
        finished += batch
        done += len(batch)
        if time.monotonic() - committed > _COMMIT_SECONDS or len(finished) > _MOST_UNCOMMITTED:
            commit(finished)
            finished, committed = [], time.monotonic()
        progress("Indexing", done, total)
    commit(finished)


def _may_be_unfinished(file: ReadFile) -> bool:
    failed = file.problem or (file.content and isinstance(file.content.outcome, PhotoError))
    return bool(failed) and is_recent(file.pending.path)


def _analysed(
    database: Database,
    pending: Iterable[files.Pending],
    total: int,
    workers: Pool,
    in_flight: dict[bytes, Content],
) -> Iterator[list[ReadFile]]:
    waiting: deque[_Batch] = deque()
    ahead = _BATCHES_PER_WORKER * workers.count
    most = min(total // ahead + 1, workers.batch_files)
    for batch in _batches(workers.spread(hash_file, pending), most, workers.batch_bytes):
        waiting.append(_submit(database, batch, workers, in_flight))
        if len(waiting) > ahead:
            yield _collect(waiting.popleft())
    yield from map(_collect, waiting)


def _batches(hashed: Iterable[Hashed | None], most: int, heaviest: int) -> Iterator[list[ReadFile]]:
    batch: list[ReadFile] = []
    weight = 0
    for pending, stamp, digest, problem, is_video in filter(None, hashed):
        batch.append(
            ReadFile(pending, stamp, Content(digest, is_video) if digest else None, problem)
        )
        weight += stamp[0] if stamp and digest else 0
        if len(batch) >= most or weight >= heaviest:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch


def _submit(
    database: Database, hashed: list[ReadFile], workers: Pool, in_flight: dict[bytes, Content]
) -> _Batch:
    """Only content that is neither stored nor on its way goes to a worker."""
    batch = _Batch(hashed)
    with database.read() as connection:
        digests = [file.content.digest for file in hashed if file.content]
        known = catalogue.known_photos(connection, digests, ANALYSIS)
    for file in hashed:
        if file.content is None:
            continue
        if file.content.digest in known:
            file.content.photo_id = known[file.content.digest]
        elif file.content.digest in in_flight:
            file.content = in_flight[file.content.digest]
        else:
            in_flight[file.content.digest] = file.content
            batch.analysed.append(file)
    if batch.analysed:
        batch.outcomes = workers.submit([*map(_job, batch.analysed)])
    return batch


def _job(file: ReadFile) -> Job:
    path = os.fsdecode(file.pending.path)
    return Span(path, 0, FIRST_SECONDS) if file.content and file.content.is_video else path


def _collect(batch: _Batch) -> list[ReadFile]:
    outcomes = batch.outcomes.result() if batch.outcomes else []
    for file, outcome in zip(batch.analysed, outcomes, strict=True):
        assert file.content
        try:
            # The faces must be those of the content that was hashed.
            if stamp_of(os.stat(file.pending.path)) != file.stamp:
                outcome = PhotoError("it changed while it was being read", transient=True)
        except OSError as error:
            outcome = PhotoError(error.strerror or str(error), transient=True)
        file.content.outcome = outcome
    return batch.files
