"""Where forgotten faces were, so that indexing does not bring them back."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, select
from sqlalchemy.dialects.sqlite import insert

from facesearch.indexer.database import among
from facesearch.indexer.schema import forgotten, photos


class Mark(NamedTuple):
    digest: bytes  # of the photo
    x: float  # the face's centre, in fractions of the photo's sides
    y: float
    picture: bytes | None = None  # sketches of the photo and of the face
    face: bytes | None = None


def read_marks(connection: Connection, digests: Iterable[bytes] | None = None) -> list[Mark]:
    """Of these photos, or of all."""
    query = select(forgotten)
    rows = connection.execute(
        query if digests is None else query.where(forgotten.c.digest.in_(digests))
    )
    return [Mark(*row) for row in rows]


def write_marks(connection: Connection, marks: Iterable[Mark]) -> None:
    if rows := [mark._asdict() for mark in marks]:
        connection.execute(insert(forgotten).prefix_with("OR REPLACE"), rows)


def marked_photos(connection: Connection, photo_ids: Iterable[int]) -> set[int]:
    """Those of these photos in which a face was forgotten."""
    marked = photos.c.digest.in_(select(forgotten.c.digest))
    return {*connection.scalars(select(photos.c.id).where(among(photos.c.id, photo_ids), marked))}
