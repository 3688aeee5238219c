"""What files say of who is in a photo: XMP regions, and the names of folders."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, update
from sqlalchemy.dialects.sqlite import insert

from facesearch.indexer.database import among
from facesearch.indexer.files import ON_DISK, is_shown
from facesearch.indexer.roots import holds_files
from facesearch.indexer.schema import enrolled, files, regions

EMBEDDED = b""
"""In place of a sidecar's path, for a photo's own XMP."""


class Tag(NamedTuple):
    """A named region of one photo."""

    photo_id: int
    sidecar: bytes
    name: str
    corners: list[float]
    authority: int
    exported: bool  # by this gallery
    face_id: int | None
    problem: str | None = None


_TAGS = select(regions.c.id, *(regions.c[name] for name in Tag._fields))
_CURRENT = (regions.c.sidecar == EMBEDDED) | exists().where(
    files.c.path == regions.c.sidecar, ON_DISK
)


def _tags(connection: Connection, *which: ColumnElement[bool]) -> dict[int, Tag]:
    return {row.id: Tag(*row[1:]) for row in connection.execute(_TAGS.where(*which))}


def tags_of(connection: Connection, photo_id: int) -> list[Tag]:
    """In the photo, and in the sidecars that are still there."""
    return [*_tags(connection, regions.c.photo_id == photo_id, _CURRENT).values()]


def tagged(connection: Connection, face_ids: Iterable[int]) -> list[Tag]:
    return [*_tags(connection, among(regions.c.face_id, face_ids), _CURRENT).values()]


def replace_tags(connection: Connection, photo_id: int, sidecar: bytes, new: Sequence[Tag]) -> None:
    connection.execute(
        delete(regions).where(regions.c.photo_id == photo_id, regions.c.sidecar == sidecar)
    )
    if new:
        connection.execute(insert(regions), [tag._asdict() for tag in new])


def unplaced_tags(connection: Connection) -> dict[int, Tag]:
    """By id, those whose region holds no face yet."""
    return _tags(connection, regions.c.face_id.is_(None), regions.c.problem.is_(None), _CURRENT)


def settle_tag(
    connection: Connection, tag_id: int, face_id: int | None, problem: str | None
) -> None:
    connection.execute(
        update(regions).where(regions.c.id == tag_id).values(face_id=face_id, problem=problem)
    )


def erase_tags(connection: Connection, tag_ids: Iterable[int]) -> None:
    connection.execute(delete(regions).where(among(regions.c.id, tag_ids)))


def failed_tags(connection: Connection) -> dict[int, Tag]:
    return _tags(connection, regions.c.face_id.is_(None), regions.c.problem.is_not(None))


class Enrolled(NamedTuple):
    person_id: int | None
    contents: bytes
    problem: str | None = None


def enrolled_folders(connection: Connection) -> dict[bytes, Enrolled]:
    return {row.folder: Enrolled(*row[1:]) for row in connection.execute(select(enrolled))}


def record_folder(connection: Connection, folder: bytes, state: Enrolled) -> None:
    connection.execute(
        insert(enrolled).values(folder=folder, **state._asdict()).prefix_with("OR REPLACE")
    )


def folder_person(connection: Connection, folder: bytes) -> int | None:
    return connection.scalar(select(enrolled.c.person_id).where(enrolled.c.folder == folder))


def has_folder(connection: Connection, person: int) -> bool:
    return bool(connection.scalar(select(exists().where(enrolled.c.person_id == person))))


def read_folders_again(connection: Connection, path: bytes) -> None:
    """Those that hold this file."""
    holding = func.substr(path, 1, func.length(enrolled.c.folder)) == enrolled.c.folder
    connection.execute(update(enrolled).where(holding).values(contents=b""))


def problems(connection: Connection) -> list[tuple[bytes, str]]:
    """The path and the reason, for each name that no face could be given."""
    photo = select(func.min(files.c.path)).where(files.c.photo_id == regions.c.photo_id, ON_DISK)
    query = select(regions, photo.scalar_subquery().label("path")).where(
        regions.c.face_id.is_(None)
    )
    rows = connection.execute(
        query.where(regions.c.problem > "", _CURRENT, is_shown(regions.c.photo_id))
    )
    found = [(row.sidecar or row.path, f"{row.name}: {row.problem}") for row in rows]
    folders = connection.execute(select(enrolled).where(enrolled.c.problem > ""))
    return sorted([*found, *((row.folder, row.problem) for row in folders)])


def erase_leftovers(connection: Connection) -> None:
    """Of sidecars and folders that have gone, since their paths and names may be someone's."""
    connection.execute(delete(regions).where(~_CURRENT))
    for folder in connection.scalars(select(enrolled.c.folder)).all():
        if not holds_files(connection, folder):
            connection.execute(delete(enrolled).where(enrolled.c.folder == folder))
