"""Find people and duplicates in a photo collection. Start with `Gallery`."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from facesearch.errors import (
    FaceSearchError,
    GalleryError,
    ModelError,
    NoFaceError,
    PersonError,
    PhotoError,
)

if TYPE_CHECKING:
    from facesearch.gallery import Gallery
    from facesearch.indexer.filter import Filter

# ONNX Runtime reports its use to Microsoft unless it finds this set when it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = [
    "FaceSearchError",
    "Filter",
    "Gallery",
    "GalleryError",
    "ModelError",
    "NoFaceError",
    "PersonError",
    "PhotoError",
]
_LATE = {"Gallery": "facesearch.gallery", "Filter": "facesearch.indexer.filter"}


def __getattr__(name: str) -> Any:
    # On first use, so that `facesearch --help` and the workers do not wait for SQLAlchemy.
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version(__name__)
    if name not in _LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LATE[name]), name)
