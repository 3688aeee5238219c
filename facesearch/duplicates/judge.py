"""Compares a gallery's photos, each pair once: findings are kept in the catalogue."""

import json
import threading
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import lru_cache

import blake3
import cv2
import numpy as np
from sqlalchemy import select
from sqlalchemy.dialects.sqlite import insert

from facesearch.arrays import Floats
from facesearch.context import as_path
from facesearch.duplicates.compare import Finding, compare
from facesearch.duplicates.version import Version
from facesearch.duplicates.views import window
from facesearch.errors import PhotoError
from facesearch.results import Skipped
from indexer.catalogue import BOX
from indexer.database import Database
from indexer.schema import comparisons, photos


class Judge:
    """Photos are given by id. Threads may share one."""

    def __init__(
        self,
        database: Database,
        digests: Mapping[int, bytes],
        path_of: Callable[[int], bytes],
        content_of: Callable[[int], Floats],
    ) -> None:
        self._database = database
        self._digests = digests
        self._path_of = path_of
        self._content_of = content_of
        self._version = lru_cache(maxsize=24)(self._read)
        self._unsaved: list[dict[str, object]] = []
        self._lock = threading.Lock()
        self.stopped = False
        self.failures: dict[int, Skipped] = {}  # the photos that could not be compared
        with database.read() as connection:
            rows = connection.execute(select(comparisons))
            self._findings = {(a, b): Finding(**json.loads(finding)) for a, b, finding in rows}

    def compare(self, a: int, b: int, guess: Floats) -> Finding:
        if a > b:
            return _reversed(self.compare(b, a, np.linalg.inv(guess)))
        if (a, b) not in self._findings:
            if self.stopped:
                return Finding()
            try:
                found = compare(self._version(a), self._version(b), guess)
            except (OSError, PhotoError, MemoryError, cv2.error) as error:
                for photo in (a, b):
                    self.failures[photo] = Skipped(as_path(self._path_of(photo)), _reason(error))
                return Finding()
            with self._lock:
                self._findings[a, b] = found
                self._unsaved.append(
                    {"first_id": a, "second_id": b, "finding": json.dumps(asdict(found))}
                )
            if len(self._unsaved) >= 200:
                self.save()
        return self._findings[a, b]

    def save(self) -> None:
        with self._lock:
            rows, self._unsaved = self._unsaved, []
        if rows:
            with self._database.write() as connection:
                connection.execute(insert(comparisons).prefix_with("OR REPLACE"), rows)

    def _read(self, photo: int) -> Version:
        with open(self._path_of(photo), "rb") as file:
            data = file.read()
        if blake3.blake3(data).digest() != self._digests[photo]:
            raise PhotoError("it changed while it was being read")
        with self._database.read() as connection:
            query = (
                select(*BOX, photos.c.width, photos.c.height)
                .join(photos)
                .where(photos.c.id == photo)
            )
            faces = [
                window(x / width, y / height, (x + w) / width, (y + h) / height)
                for x, y, w, h, width, height in connection.execute(query)
            ]
        return Version(data, self._content_of(photo), faces)


def _reason(error: Exception) -> str:
    if isinstance(error, MemoryError) or getattr(error, "code", None) == cv2.Error.StsNoMem:
        return "there is not enough memory"
    return error.reason if isinstance(error, PhotoError) else " ".join(str(error).split())


def _reversed(found: Finding) -> Finding:
    transform = found.transform and np.linalg.inv(found.transform).tolist()
    better = None if found.better is None else 1 - found.better
    return Finding(found.kind, transform, better, found.why, found.stays[::-1])
