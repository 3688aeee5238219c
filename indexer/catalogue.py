"""Photos and their faces, by content."""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import (
    Column,
    ColumnElement,
    CompoundSelect,
    Connection,
    Table,
    bindparam,
    delete,
    func,
    insert,
    select,
    update,
)

from facesearch.indexer.database import among, listed, read_settings, write_settings
from facesearch.indexer.files import ON_DISK, UNSETTLED, is_shown
from facesearch.indexer.groups import FRAME, group_again, grouped_up_to
from facesearch.indexer.records import ANALYSIS, Array, Face, Photo
from facesearch.indexer.schema import (
    Dating,
    FileState,
    crops,
    faces,
    files,
    photos,
    reference_faces,
    twins,
)

BOX = (faces.c.x, faces.c.y, faces.c.width, faces.c.height)
_UNDATED, _STILL = (None, 0, int(Dating.DUE)), (None, None)


def pack(signature: Array) -> bytes:
    return signature.astype("<f2").tobytes()


def unpack(signatures: Sequence[bytes]) -> Array:
    """(n, d) float32."""
    values = np.frombuffer(b"".join(signatures), "<f2").astype(np.float32)
    return values.reshape(len(signatures), -1 if signatures else 0)


def known_photos(
    connection: Connection, digests: Sequence[bytes], analysis: int = 0
) -> dict[bytes, int]:
    """The ids of those that have had at least this version of the analysis."""
    query = select(photos.c.digest, photos.c.id, photos.c.analysis).where(
        photos.c.digest.in_(digests)
    )
    return {row.digest: row.id for row in connection.execute(query) if analysis <= row.analysis}


def last_id(connection: Connection, table: Table) -> int:
    """The highest id that a table has ever given. Ids are never used twice."""
    query = "SELECT seq FROM sqlite_sequence WHERE name = ?"
    return connection.exec_driver_sql(query, (table.name,)).scalar() or 0


def add_photos(connection: Connection, new: Mapping[bytes, Photo]) -> dict[bytes, int]:
    """Store photos under their digests, and return their ids."""
    ids = {digest: n for n, digest in enumerate(new, last_id(connection, photos) + 1)}
    rows = [
        (ids[d], d, p.width, p.height, p.orientation, p.fingerprint, ANALYSIS, *_UNDATED, *_STILL)
        for d, p in new.items()
    ]
    _insert(connection, photos, rows)
    add_faces(connection, [(ids[d], face) for d, photo in new.items() for face in photo.faces])
    return ids


def add_faces(connection: Connection, new: Sequence[tuple[int, Face]]) -> range:
    """Store faces, each with its photo's id, and return their own."""
    first = last_id(connection, faces) + 1
    ids = range(first, first + len(new))
    rows = [
        (
            n,
            photo,
            *face.box,
            face.quality,
            face.landmarks.astype("<f4").tobytes(),
            pack(face.signature),
            face.time,
        )
        for n, (photo, face) in zip(ids, new, strict=True)
    ]
    _insert(connection, faces, rows)
    _insert(connection, crops, [(n, face.crop) for n, (_, face) in zip(ids, new, strict=True)])
    return ids


def _insert(connection: Connection, table: Table, rows: list[tuple[Any, ...]]) -> None:
    if rows:  # in the order of the schema's columns, which spares SQLAlchemy's work on each
        connection.exec_driver_sql(str(insert(table).compile(connection)), rows)


def mark_analysed(connection: Connection, photo_id: int) -> None:
    connection.execute(update(photos).where(photos.c.id == photo_id).values(analysis=ANALYSIS))


class StoredPhoto(NamedTuple):
    id: int
    digest: bytes
    width: int
    height: int
    orientation: int
    fingerprint: bytes
    duration: float | None  # of a video


_PHOTOS = select(*(photos.c[name] for name in StoredPhoto._fields)).order_by(photos.c.id)
_PHOTOS = _PHOTOS.where(among(photos.c.id))


def read_photos(connection: Connection, photo_ids: Iterable[int]) -> dict[int, StoredPhoto]:
    """In the order of their ids."""
    return {
        row[0]: StoredPhoto(*row) for row in connection.execute(_PHOTOS, listed(photo_ids)).all()
    }


def set_fingerprint(connection: Connection, photo_id: int, fingerprint: bytes) -> None:
    connection.execute(
        update(photos).where(photos.c.id == photo_id).values(fingerprint=fingerprint)
    )


@dataclass(frozen=True)
class StoredFaces:
    ids: Array  # (n,)
    photos: Array  # (n,) their ids
    frames: Array  # (n,) equal for the faces of one photo, or of one moment of a video
    times: list[float | None]  # in a video
    boxes: Array  # (n, 4): x, y, width and height
    signatures: Array  # (n, d), or (0, 0)

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]]) -> StoredFaces:
        """From rows of FACES."""
        numbers = np.array([row[:-2] for row in rows], np.int64).reshape(-1, 7)
        times, signatures = [row[-2] for row in rows], unpack([row[-1] for row in rows])
        return cls(numbers[:, 0], numbers[:, 1], numbers[:, 2], times, numbers[:, 3:], signatures)


FACES = select(faces.c.id, faces.c.photo_id, FRAME, *BOX, faces.c.time, faces.c.signature)
_BY_ID = FACES.where(among(faces.c.id))
_SHOWN_BY_ID = _BY_ID.where(is_shown(faces.c.photo_id))
_BY_PHOTO = FACES.where(among(faces.c.photo_id)).order_by(faces.c.photo_id, faces.c.id)


def read_faces(
    connection: Connection, face_ids: Iterable[int], shown_only: bool = False
) -> StoredFaces:
    query = _SHOWN_BY_ID if shown_only else _BY_ID
    return StoredFaces.of(connection.execute(query, listed(face_ids)).all())


def faces_in(connection: Connection, photo_ids: Iterable[int]) -> StoredFaces:
    """In the order of their photos."""
    return StoredFaces.of(connection.execute(_BY_PHOTO, listed(photo_ids)).all())


def count_faces(connection: Connection, after: int = 0) -> int:
    later = [faces.c.id > after] if after else []
    return _count_rows(connection, faces, *later)


def _count_rows(connection: Connection, table: Table, *which: ColumnElement[bool]) -> int:
    """With no condition, SQLite counts by pages of an index, and reads no row."""
    return connection.execute(select(func.count()).select_from(table).where(*which)).scalar_one()


def count_ungrouped(connection: Connection) -> int:
    return count_faces(connection, after=grouped_up_to(connection))


def each_signature(connection: Connection, after: int = 0) -> Iterator[tuple[Array, Array]]:
    """Blocks of face ids (n,) and signatures (n, d), in the order of their ids."""
    query = "SELECT id, signature FROM faces WHERE id > ? ORDER BY id LIMIT 16384"
    while rows := connection.exec_driver_sql(query, (after,)).all():
        ids, signatures = zip(*rows, strict=True)
        yield np.array(ids), unpack(signatures)
        after = ids[-1]


def read_crops(connection: Connection, face_ids: Iterable[int]) -> dict[int, bytes]:
    rows = connection.execute(select(crops).where(among(crops.c.face_id, face_ids)))
    return {row.face_id: row.jpeg for row in rows}


def crops_after(connection: Connection, face_id: int, count: int) -> dict[int, bytes]:
    query = select(crops).where(crops.c.face_id > face_id).order_by(crops.c.face_id).limit(count)
    return {row.face_id: row.jpeg for row in connection.execute(query)}


def replace_signatures(connection: Connection, face_ids: Iterable[int], signatures: Array) -> None:
    rows = [{"which": i, "signature": pack(s)} for i, s in zip(face_ids, signatures, strict=True)]
    connection.execute(update(faces).where(faces.c.id == bindparam("which")), rows)


def new_epoch(connection: Connection) -> None:
    """Note that signatures were erased or replaced, which voids whatever was built from them."""
    write_settings(connection, epoch=secrets.token_hex(8))
    note_hidden(connection)


def state_of_faces(connection: Connection) -> tuple[str | None, int]:
    """It changes whenever a face is added, erased or given another signature."""
    return read_settings(connection).get("epoch"), last_id(connection, faces)


def _without_files(photo_id: Column[int], *which: ColumnElement[bool]) -> CompoundSelect[int]:
    """In order, since SQLite then merges two indexes and looks nothing up."""
    held = select(files.c.photo_id).where(*which)
    return select(photo_id).except_(held).order_by(photo_id)


def count_hidden(connection: Connection) -> int:
    """The faces that have no file."""
    nowhere = _without_files(faces.c.photo_id, ON_DISK)
    return connection.execute(
        select(func.count()).where(faces.c.photo_id.in_(nowhere))
    ).scalar_one()


def note_hidden(connection: Connection) -> None:
    """For searches, which have no time to count them, and must leave them out of the prior."""
    write_settings(connection, hidden_faces=count_hidden(connection))


def orphaned_photos(connection: Connection) -> list[int]:
    """Photos that no file holds or held, but for references."""
    references = connection.scalars(select(faces.c.photo_id).join(reference_faces))
    return sorted({*connection.scalars(_without_files(photos.c.id))} - {*references})


def erase_photos(connection: Connection, photo_ids: Sequence[int]) -> None:
    if photo_ids:
        # Copies of these faces were known as such through them, and must be linked anew.
        theirs = select(faces.c.id).where(among(faces.c.photo_id, photo_ids))
        copies = select(twins.c.face_id).where(twins.c.original_id.in_(theirs))
        group_again(connection, connection.scalars(copies).all())
        connection.execute(delete(photos).where(among(photos.c.id, photo_ids)))
        new_epoch(connection)


@dataclass(frozen=True)
class Counts:
    photos: int  # files, so each copy counts
    videos: int
    faces: int  # once for all copies
    missing: int
    skipped: int
    pending: int


def count(connection: Connection, hidden_faces: int) -> Counts:
    """Only the exceptions are read, each through an index."""
    tally = partial(_count_rows, connection, files)
    missing = tally(UNSETTLED, ~ON_DISK)
    pending = tally(UNSETTLED, files.c.state == FileState.PENDING)
    shown = tally() - missing - tally(ON_DISK, files.c.photo_id.is_(None))
    skipped = tally(ON_DISK, files.c.problem.is_not(None))
    every_video = select(photos.c.id).where(photos.c.duration.is_not(None))
    videos = tally(ON_DISK, files.c.photo_id.in_(every_video))
    return Counts(
        shown - videos, videos, count_faces(connection) - hidden_faces, missing, skipped, pending
    )
