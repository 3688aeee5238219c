"""`Gallery.pictures`: what there is to look at, as JPEG with no metadata."""

from collections.abc import Sequence
from numbers import Integral

from facesearch.checks import check_type
from facesearch.indexer import catalogue, files
from facesearch.indexer.database import Database
from facesearch.media.decode import Given, as_source
from facesearch.media.preview import at_time, preview
from facesearch.paths import as_path


class Pictures:
    """Each call gives None for what is unknown, offline or gone."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def crop(self, face_id: int) -> bytes | None:
        """The aligned face, which the gallery holds even when the photo is offline."""
        with self._database.read() as connection:
            return catalogue.read_crops(connection, _checked(face_id)).get(face_id)

    def around(self, face_id: int, side: int) -> bytes | None:
        """The whole photo, at most `side` pixels each way, with this face marked."""
        with self._database.read() as connection:
            face = catalogue.read_faces(connection, _checked(face_id))
        return self._photo(face.photos.tolist(), side, face.boxes.ravel().tolist(), *face.times)

    def photo(self, digest: str, side: int) -> bytes | None:
        """The photo with this content hash."""
        with self._database.read() as connection:
            ids = catalogue.known_photos(connection, [bytes.fromhex(digest)])
        return self._photo(list(ids.values()), side, None)

    def of(self, photo: Given, side: int) -> tuple[bytes, int, int]:
        """Any photo, with its full width and height."""
        jpeg, picture = preview(as_source(photo), side)
        return jpeg, picture.width, picture.height

    def _photo(
        self, ids: list[int], side: int, box: Sequence[int] | None, time: float | None = None
    ) -> bytes | None:
        with self._database.read() as connection:
            found = files.locate(connection, ids)
        online = [place for places in found.values() for place in places if not place.offline]
        return preview(at_time(as_path(online[0].path), time), side, box)[0] if online else None


def _checked(face_id: int) -> list[int]:
    check_type("a face's id", face_id, Integral, "a whole number")
    return [face_id]
