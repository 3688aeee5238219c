"""How many photos a second the one writer can store, however large the cluster."""

import os
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.timing import seconds, show
from facesearch import Gallery
from facesearch.datasets import list_photos
from facesearch.indexer.walk import stamp_of
from facesearch.indexing.hashing import Hashed
from facesearch.indexing.run import Indexer
from facesearch.indexing.workers.pool import Job, Outcome, Pool


class _Instant(Pool):
    """Workers that cost nothing but the unpickling of their answers."""

    def __init__(self, outcomes: list[Outcome]) -> None:
        super().__init__(16)
        self._answer = pickle.dumps(outcomes)

    def spread(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        return (Hashed(one, stamp_of(os.stat(one.path)), os.urandom(32)) for one in items)

    def _ask(self, paths: Sequence[Job]) -> list[Outcome]:
        return pickle.loads(self._answer)[: len(paths)]

    def close(self) -> None:
        self._threads.shutdown()


def writer(sample: Path, count: int = 100_000) -> None:
    """Index COUNT files, with workers that answer at once with the faces of SAMPLE's photos."""
    with tempfile.TemporaryDirectory() as scratch, Gallery(Path(scratch, "gallery")) as gallery:
        photos, folder = list_photos(sample), Path(scratch, "photos")
        chosen = (photos[n * len(photos) // Pool.batch_files] for n in range(Pool.batch_files))
        pool = _Instant(gallery._recogniser.analyser.photos(list(chosen)))
        for n in range(count):
            (folder / str(n // 500)).mkdir(parents=True, exist_ok=True)
            (folder / str(n // 500) / f"{n}.jpg").touch()
        with patch.object(Indexer, "_pool", return_value=pool):
            time = seconds(lambda: gallery.index(folder))
        stored = sum(file.stat().st_size for file in gallery.folder.iterdir())
        show(
            "The writer",
            photos_a_second=count / time,
            faces_a_photo=gallery.status().faces / count,
            bytes_a_photo=stored // count,
        )
