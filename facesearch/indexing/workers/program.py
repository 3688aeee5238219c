"""The program that `local` runs. It analyses the photos named on standard input."""

import faulthandler
import os
import pickle
import queue
import sys
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2

from facesearch.errors import FaceSearchError, ModelError, PhotoError
from facesearch.indexer.records import Span
from facesearch.indexing.workers.pool import Job, Outcome
from facesearch.model.folder import Model
from facesearch.text import first_line
from facesearch.vision.analyser import Analyser, load_analyser

SECONDS_PER_BATCH = 600


@lru_cache(maxsize=1)
def _analyser(folder: Path, device: str) -> Analyser:
    cv2.setNumThreads(1)
    analyser = load_analyser(Model.load(folder), device, threads=1)
    analyser.load()
    return analyser


def analyse(folder: Path, device: str, jobs: Sequence[Job]) -> list[Outcome]:
    """Ends the process if a decoder hangs, on a batch of photos or on one frame of a video."""
    analyser = _analyser(folder, device)
    _start_timer()
    try:
        photos = iter(analyser.photos([job for job in jobs if isinstance(job, str)]))
        return [next(photos) if isinstance(job, str) else _footage(analyser, job) for job in jobs]
    finally:
        faulthandler.cancel_dump_traceback_later()


def _start_timer() -> None:
    faulthandler.dump_traceback_later(SECONDS_PER_BATCH, file=2, exit=True)


def _footage(analyser: Analyser, span: Span) -> Outcome:
    from facesearch.vision.footage import analyse_span

    try:
        return analyse_span(analyser, span, _start_timer)
    except PhotoError as error:
        return PhotoError(error.reason, transient=error.transient)


def _start(folder: Path, device: str) -> None:
    """Whatever fails before the first photo is reported with its cause."""
    try:
        _analyser(folder, device)
    except FaceSearchError:
        raise
    except Exception as error:
        raise ModelError(f"a worker could not start: {first_line(error)}") from error


def main(folder: str, device: str) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a decoder that prints must not garble the replies
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)  # the pipe closes when the parent ends, however it ends

    def reply(value: object) -> None:
        pickle.dump(value, replies)
        replies.flush()

    threading.Thread(target=listen, daemon=True).start()
    try:
        _start(Path(folder), device)
        while True:
            reply(analyse(Path(folder), device, requests.get()))
    except FaceSearchError as error:
        reply(error)


if __name__ == "__main__":
    main(*sys.argv[1:])
