"""Runs long work in the background, one job at a time, and watches the folders between jobs."""

import itertools
import logging
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from facesearch.errors import BusyError, FaceSearchError
from facesearch.results import Skipped
from facesearch.web import wording

log = logging.getLogger(__name__)

_SECONDS_TO_ESTIMATE = 3.0  # Until a stage has run this long, its pace says little.
_WATCHING = "Reading new photos"


@dataclass(frozen=True)
class Activity:
    title: str
    can_stop: bool
    stage: str = "Starting"
    done: int = 0
    total: int | None = None
    seconds_left: float | None = None


@dataclass(frozen=True)
class Outcome:
    text: str
    skipped: list[Skipped] = field(default_factory=list)
    failed: bool = False
    id: int = field(default_factory=itertools.count(1).__next__)


class _Stopped(Exception):
    """Raised in the working thread when it next reports progress."""


class Jobs:
    """A job and the watcher would both hold the gallery, so the watcher rests during a job."""

    def __init__(self) -> None:
        self.job: Activity | None = None
        self.watched: Activity | None = None  # what the watcher did last
        self.outcomes: dict[int, Outcome] = {}  # until the user has read them
        self._lock = threading.RLock()
        self._watch: Callable[[threading.Event], Iterable[object]] | None = None
        self._watcher: threading.Thread | None = None
        self._stop_watcher, self._stop_job = threading.Event(), threading.Event()
        self._watch_after_job = True
        self._stage_began = (0.0, 0)  # when, and how much was done by then

    @property
    def is_watching(self) -> bool:
        return bool(self._watcher and self._watcher.is_alive() and not self._stop_watcher.is_set())

    def watch(self, watch: Callable[[threading.Event], Iterable[object]]) -> None:
        self._watch = watch
        self._start_watcher()

    def start(self, title: str, work: Callable[[], Outcome], can_stop: bool = False) -> None:
        with self._lock:
            if self.job:
                raise BusyError(f"wait for “{self.job.title}” to finish, or stop it")
            self.job = Activity(title, can_stop)
            self._watch_after_job = True
            self._stop_job.clear()
            self._stop_watcher.set()
        threading.Thread(target=self._run, args=(work,)).start()

    def stop(self, watcher_too: bool) -> None:
        """Stop the job. A watcher that is stopped too starts again after the next one."""
        with self._lock:
            if self.job and not self.job.can_stop:
                return
            self._stop_job.set()
            if watcher_too:
                self._watch_after_job = False
                self._stop_watcher.set()

    def close(self) -> None:
        with self._lock:
            self._watch = None
            self._stop_job.set()
            self._stop_watcher.set()

    def report(self, stage: str, done: int, total: int | None) -> None:
        """The gallery's `progress`."""
        with self._lock:
            if threading.current_thread() is self._watcher:
                if self._stop_watcher.is_set():
                    raise _Stopped
                before = self.watched or Activity(_WATCHING, can_stop=True)
                self.watched = self._advanced(before, stage, done, total)
            elif self.job:
                if self._stop_job.is_set():
                    raise _Stopped
                self.job = self._advanced(self.job, stage, done, total)

    def _advanced(self, before: Activity, stage: str, done: int, total: int | None) -> Activity:
        now, left = time.monotonic(), None
        if stage != before.stage or done < before.done or total != before.total:
            self._stage_began = now, done
        began, done_then = self._stage_began
        if total and done > done_then and now - began >= _SECONDS_TO_ESTIMATE:
            left = (total - done) * (now - began) / (done - done_then)
        return replace(before, stage=stage, done=done, total=total, seconds_left=left)

    def _run(self, work: Callable[[], Outcome]) -> None:
        if self._watcher:
            self._watcher.join()
        outcome = Outcome("It failed. The window that runs facesearch says why.", failed=True)
        try:
            outcome = work()
        except _Stopped:
            outcome = Outcome("Stopped. What was done so far is kept.")
        except (FaceSearchError, OSError) as error:
            outcome = Outcome(wording.sentence(error), failed=True)
        finally:
            with self._lock:
                self._finish(outcome)
                self.job = None
                if self._watch_after_job:
                    self._start_watcher()

    def _finish(self, outcome: Outcome) -> None:
        skipped = [Skipped(one.path, wording.clause(one.reason)) for one in outcome.skipped]
        self.outcomes[outcome.id] = replace(outcome, skipped=skipped)

    def _start_watcher(self) -> None:
        if self._watch:
            self.watched, self._stop_watcher = None, threading.Event()
            changes = self._watch(self._stop_watcher)
            self._watcher = threading.Thread(target=self._follow, args=(changes,))
            self._watcher.start()

    def _follow(self, changes: Iterable[object]) -> None:
        try:
            for _ in changes:
                self.watched = None
        except _Stopped:
            pass
        except (FaceSearchError, OSError) as error:
            log.warning("no longer watching the folders: %s", error)
            text = f"The folders are no longer being watched. {wording.sentence(error)}"
            self._finish(Outcome(text, failed=True))
