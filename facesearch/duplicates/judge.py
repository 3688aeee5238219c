"""Compares a gallery's photos, each pair once: findings are kept in the catalogue."""

import json
import threading
from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache

import blake3
import cv2
import numpy as np

from facesearch.arrays import Floats
from facesearch.boxes import corners_of
from facesearch.duplicates.candidates import content_of
from facesearch.duplicates.compare import Finding, compare
from facesearch.duplicates.version import Version
from facesearch.duplicates.views import window
from facesearch.errors import PhotoError
from facesearch.indexer import catalogue, comparisons, files
from facesearch.indexer.database import Database
from facesearch.media.fingerprint import FINGERPRINT
from facesearch.paths import as_path
from facesearch.results import Skipped


class Judge:
    """Photos are given by id. Threads may share one."""

    def __init__(self, database: Database, path_of: Callable[[int], bytes]) -> None:
        self._database = database
        self._path_of = path_of
        self._version = lru_cache(maxsize=24)(self._read)
        self._unsaved: list[tuple[int, int, str]] = []
        self._lock = threading.Lock()
        self.stopped = False
        self.failures: dict[int, Skipped] = {}  # the photos that could not be compared
        with database.read() as connection:
            stored = comparisons.read_findings(connection)
        self._findings = {pair: Finding(**json.loads(found)) for pair, found in stored.items()}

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
                self._unsaved.append((a, b, json.dumps(asdict(found))))
            if len(self._unsaved) >= 200:
                self.save()
        return self._findings[a, b]

    def save(self) -> None:
        with self._lock:
            rows, self._unsaved = self._unsaved, []
        if rows:
            with self._database.write() as connection:
                comparisons.write_findings(connection, rows)

    def _read(self, photo: int) -> Version:
        with open(files.open_file(self._path_of(photo))[0], "rb") as file:
            data = file.read()
        with self._database.read() as connection:
            stored = catalogue.read_photos(connection, [photo])[photo]
            corners = corners_of(catalogue.faces_in(connection, [photo]).boxes)
        if blake3.blake3(data).digest() != stored.digest:
            raise PhotoError("it changed while it was being read")
        faces = [window(*box) for box in corners / ((stored.width, stored.height) * 2)]
        return Version(data, content_of(np.frombuffer(stored.fingerprint, FINGERPRINT)[0]), faces)


def _reason(error: Exception) -> str:
    if isinstance(error, MemoryError) or getattr(error, "code", None) == cv2.Error.StsNoMem:
        return "there is not enough memory"
    return error.reason if isinstance(error, PhotoError) else " ".join(str(error).split())


def _reversed(found: Finding) -> Finding:
    transform = found.transform and np.linalg.inv(found.transform).tolist()
    better = None if found.better is None else 1 - found.better
    return Finding(found.kind, transform, better, found.why, found.stays[::-1])
