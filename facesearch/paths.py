"""Paths as users give them, and as the gallery stores them."""

import os
from pathlib import Path

from facesearch.checks import check_path
from facesearch.indexer.folders import real_path

type PathLike = str | os.PathLike[str]


def absolute(path: PathLike) -> Path:
    check_path(path)
    return real_path(os.path.expanduser(path))


def as_path(path: bytes) -> Path:
    return Path(os.fsdecode(path))
