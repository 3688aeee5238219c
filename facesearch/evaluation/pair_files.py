"""Reads a list of pairs of photos: a CSV, or a file laid out as LFW's pairs.txt is."""

import csv
from pathlib import Path
from unicodedata import normalize

import numpy as np

from facesearch import datasets
from facesearch.errors import FaceSearchError
from facesearch.evaluation.pairs import FEWEST_PAIRS, Pairs
from facesearch.media.formats import PHOTO_SUFFIXES

_WORDS = dict.fromkeys(("1", "1.0", "yes", "y", "true", "same"), True)
_WORDS |= dict.fromkeys(("0", "0.0", "no", "n", "false", "different"), False)


def read_pairs(file: Path, photos: Path | None = None) -> tuple[list[Path], Pairs]:
    """The photos that are named, and their pairs. They are under `photos`, or beside the file."""
    read = _csv_rows if file.suffix.lower() in (".csv", ".tsv") else _lfw_rows
    rows = read(file, photos or file.parent)
    same = np.array([row[2] for row in rows], bool)
    if min(same.sum(), (~same).sum()) < FEWEST_PAIRS:
        raise FaceSearchError(
            f"{file} needs {FEWEST_PAIRS} pairs of one person and {FEWEST_PAIRS} of two; "
            f"it has {same.sum()} and {(~same).sum()}"
        )
    paths = sorted({path for row in rows for path in row[:2]})
    numbers = {path: number for number, path in enumerate(paths)}
    return paths, Pairs(np.array([[numbers[a], numbers[b]] for a, b, _ in rows]).T, same)


def read_lfw(folder: Path) -> tuple[list[Path], Pairs]:
    return read_pairs(datasets.find(folder, "pairs.txt")[0], folder)


def _lfw_rows(file: Path, folder: Path) -> list[tuple[Path, Path, bool]]:
    rows, paths = datasets.read_lfw_pairs(file), {p.stem: p for p in datasets.list_photos(folder)}
    if absent := {stem for row in rows for stem in row[:2]} - {*paths}:
        raise FaceSearchError(f"{folder} lacks {min(absent)}.jpg, which {file.name} names")
    return [(paths[a], paths[b], same) for a, b, same in rows]


def _csv_rows(file: Path, folder: Path) -> list[tuple[Path, Path, bool]]:
    """Two photos and a yes or a no. Rows above the first that names a photo are headings."""
    try:
        text = file.read_text("utf-8-sig")
        delimiter = max(",;\t|", key=text.count)
        table = list(csv.reader(text.split("\n"), delimiter=delimiter, skipinitialspace=True))
    except (UnicodeError, csv.Error) as error:
        raise FaceSearchError(f"{file} is not a CSV in UTF-8: {error}") from error
    rows: list[tuple[Path, Path, bool]] = []
    for line, row in enumerate(table, 1):
        cells = [cell.strip() for cell in row if cell.strip()]
        photos = [n for n, cell in enumerate(cells) if Path(cell).suffix.lower() in PHOTO_SUFFIXES]
        if not (photos or (rows and cells)):
            continue
        answer = ""
        if len(photos) == 2 and len(cells) > 2:  # after the photos, or else before them
            answer = (cells[photos[1] + 1 :] or cells[photos[0] - 1 :])[0].lower()
        if answer not in _WORDS:
            raise FaceSearchError(f"{file}, line {line}: give two photos, and then yes or no")
        a, b = (_photo(folder, cells[n], f"{file}, line {line}") for n in photos)
        rows.append((a, b, _WORDS[answer]))
    return rows


def _photo(folder: Path, name: str, place: str) -> Path:
    """The list may be from another system, which writes slashes and accents its own way."""
    name = name.replace("\\", "/")
    for spelling in (name, normalize("NFC", name), normalize("NFD", name)):
        if (folder / spelling).is_file():
            return folder / spelling
    raise FaceSearchError(f"{place}: there is no {folder / name}")
