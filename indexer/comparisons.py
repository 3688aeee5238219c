"""What the search for copies reads, and what it has found of each pair of photos."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.sqlite import insert

from facesearch.indexer.database import listed
from facesearch.indexer.schema import comparisons, guesses

_LARGEST_FACES = """
    SELECT photo_id, signature, landmarks FROM faces WHERE id IN (
        SELECT id FROM (
            SELECT id, row_number() OVER (PARTITION BY photo_id ORDER BY width DESC) AS place
            FROM faces WHERE photo_id IN (SELECT value FROM json_each(?)) AND width >= ?
        ) WHERE place <= ?
    )
"""


def largest_faces(
    connection: Connection, photo_ids: Iterable[int], count: int, least_width: int
) -> list[tuple[int, bytes, bytes]]:
    """The photo, signature and landmarks of up to so many faces of each of these photos."""
    return list(
        connection.exec_driver_sql(_LARGEST_FACES, (listed(photo_ids)["ids"], least_width, count))
    )


def read_guesses(connection: Connection, searched: bytes) -> bytes | None:
    return connection.scalar(select(guesses.c.pairs).where(guesses.c.searched == searched))


def write_guesses(connection: Connection, searched: bytes, pairs: bytes) -> None:
    connection.execute(delete(guesses))
    connection.execute(insert(guesses).values(searched=searched, pairs=pairs))


def read_findings(connection: Connection) -> dict[tuple[int, int], str]:
    return {(a, b): finding for a, b, finding in connection.execute(select(comparisons))}


def write_findings(connection: Connection, found: Sequence[tuple[int, int, str]]) -> None:
    rows = [{"first_id": a, "second_id": b, "finding": finding} for a, b, finding in found]
    connection.execute(insert(comparisons).prefix_with("OR REPLACE"), rows)
