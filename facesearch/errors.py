"""Errors whose message is fit to show to a user as it is."""

from facesearch.indexer.errors import BusyError, FaceSearchError, GalleryError

__all__ = [
    "BusyError",
    "FaceSearchError",
    "GalleryError",
    "ModelError",
    "NoFaceError",
    "PersonError",
    "PhotoError",
]


class PhotoError(FaceSearchError):
    """A file or array cannot be read as a photo."""

    def __init__(self, reason: str, source: object = None, transient: bool = False) -> None:
        super().__init__(reason if source is None else f"{source}: {reason}")
        self.reason = reason
        self.transient = transient  # the fault is not in the file's content, so it may clear


class NoFaceError(PhotoError):
    """A photo was read, but the face asked for is not in it."""


class ModelError(FaceSearchError):
    """A model folder cannot be loaded, or cannot run on the device asked for."""


class PersonError(FaceSearchError):
    """A person, a name or a face id is unknown or cannot be used."""
