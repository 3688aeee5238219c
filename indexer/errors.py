"""Errors whose message is fit to show to a user as it is."""


class FaceSearchError(Exception):
    """The base of every error that facesearch raises for bad input or a fault around it."""


class GalleryError(FaceSearchError):
    """The gallery is empty, busy, damaged, too new, or cannot be written."""


class BusyError(GalleryError):
    """Another writer holds the gallery."""
