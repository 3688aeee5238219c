"""Who is to be enrolled from which photos, as a folder or a CSV file says."""

import csv
import io
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

import charset_normalizer

from facesearch.errors import FaceSearchError
from facesearch.indexer.walk import is_hidden
from facesearch.media.formats import PHOTO_SUFFIXES, suffix
from facesearch.text import name_key, tidy_name

LARGEST = 16 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = ",;\t|"
# Headers, as `name_key` gives them with no spaces or hyphens. Each set is tried in turn.
_NAME_HEADERS = (
    ["name|fullname|guest|guestname|person|personname"],
    ["first|firstname|givenname|forename", "last|lastname|familyname|surname"],
)

Rows = list[list[str]]


def read(source: Path) -> dict[str, list[Path]]:
    """Each name's photos. A name in a CSV file may have none."""
    try:
        pairs = list(_from_folder(source) if source.is_dir() else _from_csv(source))
    except OSError as error:
        raise FaceSearchError(f"{error.filename or source}: {error.strerror}") from error
    if not pairs:
        raise FaceSearchError(f"{source} holds no photos")
    spellings, photos = dict[str, str](), defaultdict[str, list[Path]](list)
    for name, photo in pairs:
        spelling = spellings.setdefault(name_key(name), tidy_name(name))
        photos[spelling] += [photo] if photo else []
    return dict(photos)


def _from_folder(folder: Path) -> Iterator[tuple[str, Path | None]]:
    """`Name.jpg`, and all photos in `Name/`."""
    os.scandir(folder).close()  # since rglob would pass over a folder that it cannot read
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        if _is_photo(path.name) and not any(is_hidden(os.fsencode(part)) for part in parts):
            yield parts[0] if len(parts) > 1 else path.stem, path


def _from_csv(file: Path) -> Iterator[tuple[str, Path | None]]:
    """The column of photos is known by its cells, and that of names by its header."""
    rows = _rows(file)
    columns = range(max(map(len, rows), default=0))
    rows = [[*row, *[""] * (len(columns) - len(row))] for row in rows]
    photo_columns = [n for n in columns if any(_is_photo(row[n]) for row in rows)]
    if not photo_columns:
        raise FaceSearchError(f"{file} has no column of photos' file names, such as ann.jpg")
    start = next(n for n, row in enumerate(rows) if any(map(_is_photo, row)))
    start, name_columns = _name_columns(file, rows, start, photo_columns)
    for number, row in enumerate(rows[start:], start + 1):
        name = " ".join(row[n] for n in name_columns).strip()
        photos = [_photo_at(file.parent, row[n]) for n in photo_columns if row[n]]
        if photos and not name_key(name):
            raise FaceSearchError(f"{file}, row {number}: {photos[0].name} has no name beside it")
        if name_key(name):
            yield name, None
            yield from ((name, photo) for photo in photos)


def _rows(file: Path) -> Rows:
    """Split at whichever delimiter gives the most photos a cell of their own."""
    with file.open("rb") as stream:
        if len(data := stream.read(LARGEST + 1)) > LARGEST:
            raise FaceSearchError(f"{file} is over the limit of {LARGEST >> 20} MB")
    text = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1).best()
    if text is None or "\0" in str(text):
        raise FaceSearchError(f"{file} is not a CSV file; save it as CSV in UTF-8")

    def split(delimiter: str) -> Rows:
        lines = io.StringIO(str(text), newline="")
        cells = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in cells]

    def merit(rows: Rows) -> tuple[int, int]:
        named = [row for row in rows if len(row) > 1 and any(map(_is_photo, row))]
        return len(named), -sum(len(cell) for row in named for cell in row if _is_photo(cell))

    try:
        return max(map(split, _DELIMITERS), key=merit)
    except csv.Error as error:
        raise FaceSearchError(f"{file} is not a CSV file: {error}") from error


def _name_columns(file: Path, rows: Rows, first: int, photos: list[int]) -> tuple[int, list[int]]:
    """The first row of people, and the columns whose cells make up a name."""
    for number in reversed(range(first)):
        headers = [re.sub("[ -]", "", name_key(cell)) for cell in rows[number]]
        for wanted in reversed(_NAME_HEADERS):
            found = [
                [n for n, h in enumerate(headers) if re.fullmatch(one, h) and n not in photos]
                for one in wanted
            ]
            if all(len(columns) == 1 for columns in found):
                return number + 1, [columns[0] for columns in found]
    filled = [n for n in range(len(rows[0])) if n not in photos and any(r[n] for r in rows[first:])]
    if len(filled) != 1:
        raise FaceSearchError(f"{file} does not say which column holds names; head it `name`")
    return first, filled


def _is_photo(name: str) -> bool:
    return suffix(name) in PHOTO_SUFFIXES


def _photo_at(folder: Path, cell: str) -> Path:
    """A list made on Windows has backslashes in its paths."""
    return folder / os.path.expanduser(PureWindowsPath(cell).as_posix())
