"""From a stretch of a video to the people who appear in it."""

import math
from collections.abc import Callable
from dataclasses import replace

from facesearch.errors import PhotoError
from facesearch.indexer.records import Face, Footage, Photo, Span
from facesearch.media.fingerprint import FINGERPRINT
from facesearch.media.picture import opened
from facesearch.media.sampling import Sampler
from facesearch.media.video import open_video
from facesearch.vision.analyser import Analyser
from facesearch.vision.cast import Cast

_NO_FINGERPRINT = bytes(FINGERPRINT.itemsize)  # so that only an identical file is a video's copy


def analyse_span(analyser: Analyser, span: Span, tick: Callable[[], None] = lambda: None) -> Photo:
    """`tick` is called for each frame that is looked at. Raises PhotoError."""
    cast, size, latest = Cast(analyser.model), None, span.start
    with opened(span.path) as file, open_video(file) as video:
        for frame in (sampler := Sampler(video, span.start, span.end)):
            tick()
            if isinstance(seen := analyser.photos([frame])[0], PhotoError):
                raise seen
            size, latest = (seen.width, seen.height), frame.time
            cast.see([replace(face, time=frame.time) for face in seen.faces])
        if size is None and span.start <= 0 and sampler.resume_at is None:
            raise PhotoError("damaged video (no frame can be decoded)")
        size = size or (max(video.decoder.width, 1), max(video.decoder.height, 1))
        footage = Footage(max(video.duration, latest), sampler.resume_at, cast.people())
    return Photo(*size, 1, _NO_FINGERPRINT, [], footage=footage)


def people_in(analyser: Analyser, path: str) -> list[Face]:
    """The best face of each person in a whole video, as they appear. Raises PhotoError."""
    try:
        footage = analyse_span(analyser, Span(path, 0, math.inf)).footage
    except PhotoError as error:
        raise PhotoError(error.reason, path, error.transient) from error
    assert footage
    return [faces[0] for faces in footage.people]
