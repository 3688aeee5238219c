"""The FAISS index: a cache of the catalogue's signatures, which mends itself.

Its file holds a checksum, the last face id that it covers, and the index. The checksum also takes
in the catalogue's epoch and that face's signature, so a stale file fails it as a damaged one does.
"""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO

import faiss
import filelock
import numpy as np
from sqlalchemy import Connection, func, select

from facesearch.indexer.catalogue import count_faces, each_signature
from facesearch.indexer.database import Database, read_settings
from facesearch.indexer.errors import GalleryError
from facesearch.indexer.files import digest_of
from facesearch.indexer.records import Array
from facesearch.indexer.schema import faces

FLAT_UP_TO = 20_000
_NEWEST = select(func.max(faces.c.id))
_CHECKSUM = 32
_MOST_ON_GPU = 2048  # FAISS's limit on k there


def empty_index(spread: Array, size: int) -> Any:
    """An index for `size` vectors whose (d,) standard deviations are `spread`.

    A large one keeps four bits for each two dimensions. Its codebook comes from the spread and
    not from the gallery, so it stays right whoever is added later.
    """
    if size <= FLAT_UP_TO:
        return faiss.index_factory(len(spread), "IDMap,Flat")
    index = faiss.index_factory(len(spread), f"IDMap,PQ{len(spread) // 2}x4fs")
    index.train(np.random.default_rng(0).standard_normal((2048, len(spread)), np.float32) * spread)
    return index


class VectorIndex:
    """Finds the faces whose `keys` are nearest to a probe. Threads may share one."""

    def __init__(
        self,
        database: Database,
        keys: Callable[[Array], Array],
        spread: Array,
        use_gpu: bool,
    ) -> None:
        self._use_gpu = use_gpu
        self._database = database
        self._keys = keys
        self._spread = spread
        self._file = database.folder / "faces.faiss"
        self._file_lock = filelock.FileLock(database.folder / "faiss.lock", mode=0o600)
        self._lock = threading.Lock()
        self._index: Any = None
        self._on_gpu: Any = None
        self._epoch: str | None = None
        self._last = self._saved = 0

    def refresh(self, connection: Connection) -> int:
        """Catch up with the catalogue as `connection` sees it. Returns the number of faces."""
        with self._lock:
            epoch = read_settings(connection).get("epoch")
            newest = connection.scalar(_NEWEST) or 0
            if self._index is None or epoch != self._epoch:
                self._index, self._on_gpu, self._last, self._saved = None, None, 0, -1
                self._epoch = epoch
                with suppress(OSError, RuntimeError):
                    self._load(connection)
            if self._index is None or newest > self._last:
                self._extend(connection)
            return self._index.ntotal

    def search(self, probe: Array, count: int) -> Array:
        """The ids of up to `count` faces, nearest first."""
        return self.search_all(probe[None], count)

    def search_all(self, probes: Array, count: int) -> Array:
        """As `search`, for each of (n, d) probes in turn. They share passes over the index."""
        with self._lock:
            index, count = self._index, max(min(count, self._index.ntotal), 1)
            fits = index.ntotal <= FLAT_UP_TO and count <= _MOST_ON_GPU
            if fits and self._use_gpu and faiss.get_num_gpus():
                index = self._on_gpu = self._on_gpu or faiss.index_cpu_to_all_gpus(index, ngpu=1)
            # One probe gains nothing from threads, and FAISS's then spin in the way of NumPy's.
            threads = faiss.omp_get_max_threads()
            faiss.omp_set_num_threads(min(threads, len(probes)))
            try:
                ids = index.search(probes.astype(np.float32), count)[1]
            finally:
                faiss.omp_set_num_threads(threads)
        return ids[ids >= 0]

    def erase_file(self) -> None:
        """After faces were erased, so that nothing made from them is left on disk."""
        with self._database.explaining(), self._file_lock:
            self._file.unlink(missing_ok=True)
            self._file.with_suffix(".partial").unlink(missing_ok=True)

    def _extend(self, connection: Connection) -> None:
        had = self._index.ntotal if self._index is not None else 0
        size = had + count_faces(connection, after=self._last)
        if self._index is None or had <= FLAT_UP_TO < size:
            self._index, self._last, self._saved = empty_index(self._spread, size), 0, -1
        self._on_gpu = None
        for ids, signatures in each_signature(connection, self._last):
            self._index.add_with_ids(self._keys(signatures), ids)
            self._last = int(ids[-1])
        # A few new faces are quicker to read from the catalogue than the file is to rewrite.
        if self._saved < 0 or size - self._saved > min(size // 50, 20_000):
            with suppress(OSError, RuntimeError, GalleryError):  # it is only a cache
                self._save(connection)

    def _checksum(self, connection: Connection, file: BinaryIO) -> tuple[bytes, int]:
        file.seek(_CHECKSUM)
        last = int.from_bytes(file.read(7))
        signature = connection.scalar(select(faces.c.signature).where(faces.c.id == last))
        return digest_of(file.read, repr((self._epoch, last, signature)).encode()), last

    def _load(self, connection: Connection) -> None:
        with self._file.open("rb") as file:
            written = file.read(_CHECKSUM)
            checksum, last = self._checksum(connection, file)
            if written == checksum:
                file.seek(_CHECKSUM + 7)
                self._index = faiss.read_index(faiss.PyCallbackIOReader(file.read))  # type: ignore[attr-defined]
                self._last, self._saved = last, self._index.ntotal

    def _save(self, connection: Connection) -> None:
        partial = self._file.with_suffix(".partial")
        with self._file_lock.acquire(blocking=False):
            with self._database.read() as now:
                if read_settings(now).get("epoch") != self._epoch:
                    return  # this copy holds faces that have been erased since
            try:
                with open(partial, "w+b", opener=lambda p, f: os.open(p, f, 0o600)) as file:
                    file.write(bytes(_CHECKSUM) + self._last.to_bytes(7))
                    faiss.write_index(self._index, faiss.PyCallbackIOWriter(file.write))  # type: ignore[attr-defined]
                    checksum = self._checksum(connection, file)[0]
                    file.seek(0)
                    file.write(checksum)
                partial.replace(self._file)
            finally:
                partial.unlink(missing_ok=True)
        self._saved = self._index.ntotal
