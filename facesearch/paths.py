"""Paths as users give them, and as the gallery stores them."""

import os
from pathlib import Path
from typing import TypeAlias

from facesearch.errors import FaceSearchError
from facesearch.indexer.folders import real_path

PathLike: TypeAlias = str | os.PathLike[str]


def absolute(path: PathLike) -> Path:
    if not os.fspath(path):
        raise FaceSearchError("a path is empty")
    return real_path(os.path.expanduser(path))


def as_path(path: bytes) -> Path:
    return Path(os.fsdecode(path))
