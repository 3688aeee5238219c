"""What the user chose to do with each copy of a photo."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from facesearch.indexer.schema import choices


class Choice(NamedTuple):
    photo_id: int  # The choice lapses if the file comes to hold another photo.
    keeper: bytes | None  # the digest of the photo that stays in its place, or None to keep it


def read_choices(connection: Connection) -> dict[bytes, Choice]:
    """By path."""
    return {path: Choice(*rest) for path, *rest in connection.execute(select(choices))}


def replace_choices(
    connection: Connection, paths: Iterable[bytes], new: Mapping[bytes, Choice]
) -> None:
    """Drop what was chosen for these paths, and store the `new` choices."""
    for path in paths:
        connection.execute(delete(choices).where(choices.c.path == path))
    for path, choice in new.items():
        connection.execute(insert(choices).values(path=path, **choice._asdict()))
