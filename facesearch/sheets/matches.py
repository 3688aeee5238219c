"""The sheet of a query's matches."""

from collections.abc import Sequence
from pathlib import Path

from facesearch.context import Context
from facesearch.results import Result
from facesearch.sheets.page import embed, write_page
from indexer.catalogue import read_crops


def write_matches(context: Context, results: Sequence[Result], file: Path) -> None:
    def stored_face(face_id: int) -> str:
        with context.database.read() as connection:
            return embed(read_crops(connection, [face_id]).get(face_id, b""))

    write_page(file, "matches.html", results=results, stored_face=stored_face)
