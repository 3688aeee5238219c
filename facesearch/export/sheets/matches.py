"""The sheet of a query's matches."""

from collections.abc import Callable, Sequence
from pathlib import Path

from facesearch.export.sheets.page import embed, write_page
from facesearch.results import Result


def write_matches(
    crop: Callable[[int], bytes | None], results: Sequence[Result], file: Path
) -> None:
    """`crop` gives a stored face by its id."""
    write_page(file, "matches.html", results=results, stored_face=lambda n: embed(crop(n) or b""))
