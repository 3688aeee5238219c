"""Photos and their faces, by content."""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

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

from indexer.database import among, write_settings
from indexer.files import ON_DISK
from indexer.records import Array, Photo
from indexer.schema import State, crops, faces, files, photos

BOX = (faces.c.x, faces.c.y, faces.c.width, faces.c.height)


def pack(signature: Array) -> bytes:
    return signature.astype("<f2").tobytes()


def unpack(signatures: Sequence[bytes]) -> Array:
    """(n, d) float32."""
    values = np.frombuffer(b"".join(signatures), "<f2").astype(np.float32)
    return values.reshape(len(signatures), -1 if signatures else 0)


def known_photos(connection: Connection, digests: Sequence[bytes]) -> dict[bytes, int]:
    query = select(photos.c.digest, photos.c.id).where(photos.c.digest.in_(digests))
    return {row.digest: row.id for row in connection.execute(query)}


def last_id(connection: Connection, table: Table) -> int:
    """The highest id that a table has ever given. Ids are never used twice."""
    query = "SELECT seq FROM sqlite_sequence WHERE name = ?"
    return connection.exec_driver_sql(query, (table.name,)).scalar() or 0


def add_photos(connection: Connection, new: Mapping[bytes, Photo]) -> dict[bytes, int]:
    """Store photos under their digests, and return their ids."""
    ids = {digest: n for n, digest in enumerate(new, last_id(connection, photos) + 1)}
    rows: dict[Table, list[tuple[Any, ...]]] = {photos: [], faces: [], crops: []}
    face_id = last_id(connection, faces)
    for digest, photo in new.items():
        photo_id, frame = ids[digest], (photo.width, photo.height, photo.orientation)
        rows[photos].append((photo_id, digest, *frame, photo.fingerprint))
        for face in photo.faces:
            face_id += 1
            arrays = face.landmarks.astype("<f4").tobytes(), pack(face.signature)
            rows[faces].append((face_id, photo_id, *face.box, face.quality, *arrays))
            rows[crops].append((face_id, face.crop))
    for table, added in rows.items():
        if added:  # in the order of the schema's columns, which spares SQLAlchemy's work on each
            connection.exec_driver_sql(str(insert(table).compile(connection)), added)
    return ids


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
    count_hidden(connection)


def _without_files(photo_id: Column[int], *which: ColumnElement[bool]) -> CompoundSelect[int]:
    """In order, since SQLite then merges two indexes and looks nothing up."""
    held = select(files.c.photo_id).where(*which)
    return select(photo_id).except_(held).order_by(photo_id)


def count_hidden(connection: Connection) -> None:
    """Note how many faces have no file, since a search must not count them as candidates."""
    nowhere = _without_files(faces.c.photo_id, ON_DISK)
    query = select(func.count()).where(faces.c.photo_id.in_(nowhere))
    write_settings(connection, hidden_faces=connection.scalar(query))


def homeless_photos(connection: Connection) -> list[int]:
    """Photos that no file holds or held."""
    return list(connection.scalars(_without_files(photos.c.id)))


def erase_photos(connection: Connection, photo_ids: Sequence[int]) -> None:
    if photo_ids:
        connection.execute(delete(photos).where(among(photos.c.id, photo_ids)))
        new_epoch(connection)


@dataclass(frozen=True)
class Counts:
    photos: int  # files, so each copy counts
    faces: int  # once for all copies
    missing: int
    skipped: int
    pending: int


def count(connection: Connection, hidden_faces: int) -> Counts:
    tally = func.count().filter
    shown, missing, skipped, pending = connection.execute(
        select(
            tally(ON_DISK, files.c.photo_id.is_not(None)),
            tally(~ON_DISK),
            tally(ON_DISK, files.c.problem.is_not(None)),
            tally(files.c.state == State.PENDING),
        )
    ).one()
    stored = connection.execute(select(func.count()).select_from(faces)).scalar_one()
    return Counts(shown, stored - hidden_faces, missing, skipped, pending)
