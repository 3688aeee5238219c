"""`Gallery.pictures`: what there is to look at, as JPEG with no metadata."""

from collections.abc import Callable
from functools import lru_cache
from numbers import Integral
from pathlib import Path

import numpy as np

from facesearch.checks import check_type
from facesearch.defaults import POSTER_TIME
from facesearch.indexer import catalogue, files
from facesearch.indexer.database import Database
from facesearch.indexer.records import Box
from facesearch.media.decode import Given, as_source, read_photo
from facesearch.media.preview import at_time, encode_jpeg, preview
from facesearch.media.resize import resize
from facesearch.paths import as_path

_THUMBNAIL_SIDE = 448  # pixels
_THUMBNAILS_KEPT = 4096  # in memory only, at about 25 kB each
_CLOSE_UP = 1.8  # A close-up is this many times as wide as its face, to show the hair and chin.
_QUALITY = 85


class Pictures:
    """Each call gives None for what is unknown, offline or gone."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._remembered = lru_cache(_THUMBNAILS_KEPT)(_whole)

    def crop(self, face_id: int) -> bytes | None:
        """The aligned face, which the gallery holds even when the photo is offline."""
        with self._database.read() as connection:
            return catalogue.read_crops(connection, _checked(face_id)).get(face_id)

    def around(self, face_id: int, side: int) -> bytes | None:
        """The whole photo, at most `side` pixels each way, with this face marked."""
        if not (found := self._face(face_id)):
            return None
        path, time, box = found
        return preview(at_time(path, time), side, box)[0]

    def close_up(self, face_id: int, side: int) -> bytes | None:
        """A square of the photo around this face."""
        if not (found := self._face(face_id)):
            return None
        path, time, box = found
        span = _CLOSE_UP * max(box.width, box.height)
        picture = read_photo(at_time(path, time), lambda width, height: side / span)
        scale, size = picture.pixels.shape[1] / picture.width, picture.pixels.shape[1::-1]
        length = max(min(round(span * scale), *size), 1)
        centre = scale * np.array([box.x + box.width / 2, box.y + box.height / 2])
        left, top = np.clip(centre - length / 2, 0, np.subtract(size, length)).astype(int)
        square = np.ascontiguousarray(picture.pixels[top : top + length, left : left + length])
        side = min(side, length)
        return encode_jpeg(picture.colours.to_srgb(resize(square, side, side)), _QUALITY)

    def photo(self, photo_id: int, side: int, time: float = 0) -> bytes | None:
        """A photo, or a video's frame at this time, at most `side` pixels each way."""
        return self._drawn(_whole, photo_id, side, time)

    def thumbnail(self, photo_id: int, time: float = POSTER_TIME) -> bytes | None:
        """For a photo that is offline, the stored crop of its largest face stands in."""
        if drawn := self._drawn(self._remembered, photo_id, _THUMBNAIL_SIDE, time):
            return drawn
        with self._database.read() as connection:
            faces = catalogue.faces_in(connection, [photo_id])
        return self.crop(int(faces.ids[faces.boxes[:, 2].argmax()])) if len(faces.ids) else None

    def of(self, photo: Given, side: int) -> tuple[bytes, int, int]:
        """Any photo, with its full width and height."""
        jpeg, picture = preview(as_source(photo), side)
        return jpeg, picture.width, picture.height

    def _drawn(
        self, draw: Callable[..., bytes], photo_id: int, side: int, time: float
    ) -> bytes | None:
        if not (place := self._online(photo_id)):
            return None
        return draw(photo_id, as_path(place.path), None if place.duration is None else time, side)

    def _face(self, face_id: int) -> tuple[Path, float | None, Box] | None:
        with self._database.read() as connection:
            face = catalogue.read_faces(connection, _checked(face_id))
        if not len(face.ids) or not (place := self._online(int(face.photos[0]))):
            return None
        return as_path(place.path), face.times[0], Box(*face.boxes[0].tolist())

    def _online(self, photo_id: int) -> files.Place | None:
        with self._database.read() as connection:
            places = files.locate(connection, [photo_id]).get(photo_id, [])
        return next((place for place in places if not place.offline), None)


def _whole(photo_id: int, path: Path, time: float | None, side: int) -> bytes:
    """The id is there for the cache, since a path may come to hold another photo."""
    return preview(at_time(path, time), side)[0]


def _checked(face_id: int) -> list[int]:
    check_type("a face's id", face_id, Integral, "a whole number")
    return [face_id]
