"""Errors whose message is fit to show to a user as it is."""

_KEPT_AT_EACH_END = 240  # characters


class FaceSearchError(Exception):
    """The base of every error that facesearch raises for bad input or a fault around it."""

    def __init__(self, message: str = "") -> None:
        """A message may quote input of any size. The cause is at one of its ends."""
        if len(message) > 2 * _KEPT_AT_EACH_END:
            message = f"{message[:_KEPT_AT_EACH_END]}…{message[-_KEPT_AT_EACH_END:]}"
        super().__init__(message)


class GalleryError(FaceSearchError):
    """The gallery is empty, busy, damaged, too new, or cannot be written."""


class BusyError(GalleryError):
    """Another writer holds the gallery."""
