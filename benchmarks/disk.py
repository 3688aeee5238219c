"""Indexing photos that the system does not have in memory. For Linux."""

import os
import tempfile
from pathlib import Path

from benchmarks.timing import FACESEARCH, measure, seconds, show
from facesearch.datasets import list_photos

_BLOCK = 512  # bytes, in which the system counts what a process read from disk


def disk(folder: Path) -> None:
    """Index FOLDER from memory and from its disk, beside only reading it from there."""
    photos = list_photos(folder)

    def index() -> float:
        with tempfile.TemporaryDirectory() as db:
            return measure(*FACESEARCH, "index", folder, "--db", db)[0]

    _evict(photos)
    reading = seconds(lambda: sum(len(photo.read_bytes()) for photo in photos))
    warm = index()
    _evict(photos)
    before, cold = _bytes_read(), index()
    passes = (_bytes_read() - before) / sum(photo.stat().st_size for photo in photos)
    show("Seconds", warm=warm, cold=cold, reading_alone=reading, passes_over_the_disk=passes)


def _evict(photos: list[Path]) -> None:
    os.sync()
    for photo in photos:
        with photo.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _bytes_read() -> int:
    import resource  # which Windows lacks

    return _BLOCK * resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock
