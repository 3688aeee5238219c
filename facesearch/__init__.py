"""Find people and duplicates in a photo collection. Start with `Gallery`."""

import os
from typing import TYPE_CHECKING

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

# ONNX Runtime reports its use to Microsoft unless it finds this set when it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = [
    "FaceSearchError",
    "Gallery",
    "GalleryError",
    "ModelError",
    "NoFaceError",
    "PersonError",
    "PhotoError",
]


def __getattr__(name: str) -> "type[Gallery]":
    # On first use, so that `facesearch --help` and the workers do not wait for SQLAlchemy.
    if name != "Gallery":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from facesearch.gallery import Gallery

    return Gallery
