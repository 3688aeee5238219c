"""From a filter as the user gave it, with names and dates, to one that the catalogue can apply."""

import os
import re
from collections.abc import Sequence
from datetime import date
from numbers import Integral

from facesearch.checks import check_type, listed
from facesearch.errors import FaceSearchError
from facesearch.indexer import roots
from facesearch.indexer.database import Connection
from facesearch.indexer.filter import Filter, Sieve
from facesearch.indexer.walk import folder_key
from facesearch.paths import absolute
from facesearch.people.names import Who, resolve

_PERIOD = re.compile(r"(\d{4})(?:[-/.:](\d\d?)(?:[-/.:](\d\d?))?)?", re.ASCII)


def sieve_for(connection: Connection, wanted: Filter, also: Sequence[Who] = ()) -> Sieve:
    """`also` are more people who must all be there."""
    check_type("where", wanted, Filter, "a Filter")

    def ids(given: object) -> list[int]:
        people = listed("a person", given, str | Integral, "a name or an id")
        return [resolve(connection, who) for who in people]

    folders = [*map(absolute, listed("a folder", wanted.folders, str | os.PathLike, "a path"))]
    for folder in folders:
        if not roots.holds_files(connection, folder_key(folder)):
            raise FaceSearchError(f"the gallery holds nothing in {folder}")
    first, last = _period(wanted.taken_from), _period(wanted.taken_to)
    if first and last and first[: len(last)] > last:
        raise FaceSearchError(f"the period from {first} to {last} ends before it begins")
    people = [*(resolve(connection, who) for who in also), *ids(wanted.people)]
    any_of, without = ids(wanted.any_of), ids(wanted.without)
    if wanted.only and not (people or any_of):
        raise FaceSearchError("say who is to be the only one in the photos")
    return Sieve(Filter(people, any_of, without, wanted.only, folders, first, last))


def _period(given: object) -> str | None:
    if given is None:
        return None
    text = f"{given:%Y-%m-%d}" if isinstance(given, date) else str(given).strip()
    parts = [part.zfill(2) for part in m.groups() if part] if (m := _PERIOD.fullmatch(text)) else []
    try:
        date.fromisoformat("-".join([*parts, "01", "01"][:3]))
    except ValueError:
        raise FaceSearchError(
            f"{text} is not a date; write a year, a month or a day, such as 2019-07-04"
        ) from None
    return "-".join(parts)
