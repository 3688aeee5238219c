"""What a watcher costs: for one new photo in a small and a large gallery, and while idle."""

import os
import queue
import shutil
import statistics
import tempfile
import threading
import time
from pathlib import Path

from benchmarks.synthetic import fill_grouped
from benchmarks.timing import show
from facesearch import Gallery
from facesearch.datasets import list_photos

_PHOTOS, _IDLE = 7, 20


def watching(portraits: Path, sizes: list[int]) -> None:
    """Copy photos from PORTRAITS, one at a time, into watched galleries of these SIZES."""
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch, Gallery(Path(scratch, "db")) as gallery:
            fill_grouped(gallery, size)
            (folder := Path(scratch, "photos")).mkdir()
            first, *photos = list_photos(portraits)[: _PHOTOS + 2]
            shutil.copy(first, folder)
            gallery.index(folder)
            show(f"{size:,} faces", **_watch(gallery, folder, photos))


def _watch(gallery: Gallery, folder: Path, photos: list[Path]) -> dict[str, float]:
    stop, seen = threading.Event(), queue.SimpleQueue[object]()
    thread = threading.Thread(target=lambda: [*map(seen.put, gallery.watch(stop))])
    thread.start()
    delays, work = [], []
    try:
        for photo in photos:  # The first also waits for the opening sweep.
            start, used = time.perf_counter(), _cpu_seconds()
            shutil.copy(photo, folder)
            seen.get(timeout=600)
            delays.append(time.perf_counter() - start)
            work.append(_cpu_seconds() - used)
        used = _cpu_seconds()
        time.sleep(_IDLE)
        idle = (_cpu_seconds() - used) / _IDLE
    finally:
        stop.set()
        thread.join()
    return {
        "seconds_to_show": statistics.median(delays[1:]),
        "CPU_seconds": statistics.median(work[1:]),
        "idle_share_of_a_core": idle,
    }


def _cpu_seconds() -> float:
    """With those of the workers that have ended."""
    return time.process_time() + sum(os.times()[2:4])
