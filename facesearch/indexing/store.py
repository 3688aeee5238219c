"""The stage that stores analysed photos, with what is already known of them."""

from dataclasses import dataclass

from facesearch.boxes import SAME_FACE_IOU, corners_of, iou
from facesearch.errors import PhotoError
from facesearch.indexer import catalogue, dates, files, naming
from facesearch.indexer.database import Connection, Database
from facesearch.indexer.edit import edit
from facesearch.indexer.records import Photo
from facesearch.indexer.walk import Stamp
from facesearch.indexing.dates import note_companions, read_dates
from facesearch.indexing.videos import store_footage
from facesearch.indexing.workers.pool import Outcome
from facesearch.media.xmp.regions import embedded_document
from facesearch.media.xmp.sidecars import sidecars_of
from facesearch.model.folder import Model
from facesearch.people import tags
from facesearch.people.forgetting import without_forgotten
from facesearch.people.regroup import carry_over


@dataclass
class Content:
    """One digest, shared by the files in flight that hold it."""

    digest: bytes
    is_video: bool = False
    photo_id: int | None = None
    outcome: Outcome | None = None


@dataclass
class ReadFile:
    pending: files.Pending
    stamp: Stamp | None
    content: Content | None = None
    problem: str | None = None


class Store:
    def __init__(self, database: Database, model: Model) -> None:
        self._database, self._model = database, model
        self.added = self.moved = 0

    def commit(self, finished: list[ReadFile]) -> None:
        contents = [file.content for file in finished if file.content]
        analysed = {
            one.digest: one.outcome
            for one in contents
            if one.photo_id is None and isinstance(one.outcome, Photo)
        }
        with self._database.write() as connection, edit(connection) as changes:
            analysed = without_forgotten(connection, analysed)
            outdated = catalogue.known_photos(connection, list(analysed))
            for digest, photo_id in outdated.items():
                _add_new_faces(connection, photo_id, analysed[digest])
            new = {digest: photo for digest, photo in analysed.items() if digest not in outdated}
            added = catalogue.add_photos(connection, new)
            ids = outdated | added
            for digest, photo in analysed.items():
                if photo.footage:
                    store_footage(connection, self._model, ids[digest], photo.footage)
            for content in contents:
                content.photo_id = ids.get(content.digest, content.photo_id)

            readings = [*map(_reading, finished)]
            self._follow_moves(connection, finished, readings, {*added.values()})
            files.record(connection, readings)
            for file, reading in zip(finished, readings, strict=True):
                earlier, later = file.pending.photo_id, reading.photo_id
                if earlier and later and earlier != later:
                    carry_over(changes, self._model, earlier, later)
                    files.read_again(connection, sidecars_of(reading.path))
            for digest, photo in analysed.items():
                if document := embedded_document(photo.xmp):
                    tags.record(changes, [ids[digest]], naming.EMBEDDED, document)
            dates.mark_due(connection, filter(None, (reading.photo_id for reading in readings)))
            note_companions(connection, [r.path for r in readings if not r.photo_id])
        self.added += len(added)
        if added:  # now, while the system still has their files in memory
            read_dates(self._database, after=min(added.values()) - 1)

    def _follow_moves(
        self,
        connection: Connection,
        finished: list[ReadFile],
        readings: list[files.Reading],
        new: set[int],
    ) -> None:
        placed: set[int] = set()
        for file, reading in zip(finished, readings, strict=True):
            photo_id = reading.photo_id
            if photo_id and photo_id != file.pending.photo_id and photo_id not in new:
                self.moved += files.take_over(connection, photo_id, photo_id in placed)
                placed.add(photo_id)


def _add_new_faces(connection: Connection, photo_id: int, photo: Photo) -> None:
    """The faces that an older analysis found stay as they are, and so do their names."""
    known = corners_of(catalogue.faces_in(connection, [photo_id]).boxes)
    overlaps = iou(corners_of(face.box for face in photo.faces), known).max(1, initial=0)
    new = [
        face for face, overlap in zip(photo.faces, overlaps, strict=True) if overlap < SAME_FACE_IOU
    ]
    catalogue.add_faces(connection, [(photo_id, face) for face in new])
    catalogue.mark_analysed(connection, photo_id)


def _reading(file: ReadFile) -> files.Reading:
    """A file that cannot be read just now keeps the photo that it held."""
    path, stamp, problem = file.pending.path, file.stamp, file.problem
    if file.content and isinstance(error := file.content.outcome, PhotoError):
        stamp, problem = None if error.transient else stamp, error.reason
    elif file.content:
        return files.Reading(path, stamp, file.content.photo_id)
    return files.Reading(path, stamp, None if stamp else file.pending.photo_id, problem)
