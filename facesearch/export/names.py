"""Writes the names out: as XMP sidecars, CSV or JSON."""

import csv
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from facesearch.indexer import catalogue, files
from facesearch.indexer.database import Connection
from facesearch.indexer.libraries import Libraries
from facesearch.media import formats
from facesearch.media.decode import embedded_xmp
from facesearch.media.xmp.regions import Frame, embedded_document
from facesearch.media.xmp.sidecars import ENDINGS, Name, read_packet, write_names
from facesearch.paths import as_path
from facesearch.people.listing import ranked, with_faces
from facesearch.results import Box, Exported, Skipped
from facesearch.text import name_key, printable
from facesearch.writing import check_unmanaged

_COLUMNS = ("name", "person_id", "face_id", "path", "x", "y", "width", "height", "confirmed")
_FORMULA_STARTS = tuple("=+-@\t\r＝＋－＠")


def _rows(connection: Connection, check: bool = True) -> Iterator[tuple[Any, ...]]:
    named = [person for person in ranked(connection) if person.name]
    for person in with_faces(connection, named, check):
        for face in person.faces:
            yield person.name, person.id, face.id, str(face.path), *face.box, face.confirmed


def write_json(connection: Connection, out: TextIO) -> None:
    for row in _rows(connection):
        print(json.dumps(dict(zip(_COLUMNS, row, strict=True))), file=out)


def write_csv(connection: Connection, out: TextIO) -> None:
    # Every text is quoted, since some spreadsheets split on semicolons.
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for row in _rows(connection):
        writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in row)


def _as_text(cell: str) -> str:
    return "'" * cell.startswith(_FORMULA_STARTS) + printable(cell)


def write_sidecars(connection: Connection, gallery_id: str) -> Exported:
    named: defaultdict[str, dict[Box, Name]] = defaultdict(dict)
    for name, _, _, path, *box, confirmed in _rows(connection, check=False):
        named[path][Box(*box)] = Name(name, confirmed)
    written, skipped, libraries = 0, [], Libraries()
    for path, photo_id in files.photo_files(connection):
        photo = as_path(path)
        sidecar, wanted = _sidecar_of(connection, photo), named.get(str(photo), {})
        # A sidecar of a photo with no names left may still hold regions of ours.
        if not wanted and not os.path.isfile(sidecar):
            continue
        try:
            if not photo.is_file():
                raise ValueError("its photo is offline")
            if not files.is_unchanged(connection, path):
                raise ValueError("its photo has changed; run `facesearch index` first")
            check_unmanaged(sidecar, libraries)
            frame = Frame(*catalogue.read_photos(connection, [photo_id])[photo_id][2:5])
            theirs = write_names(sidecar, frame, wanted, gallery_id, partial(_hidden_xmp, photo))
        except (OSError, ValueError) as error:
            if wanted:
                skipped.append(Skipped(sidecar, getattr(error, "strerror", None) or str(error)))
            continue
        written += bool(wanted)
        skipped += [
            Skipped(sidecar, f"another program named {wanted[box].text} as {name}, which was kept")
            for box, name in theirs.items()
            if name_key(name) != name_key(wanted[box].text)
        ]
    return Exported(written, skipped)


def _sidecar_of(connection: Connection, photo: Path) -> Path:
    """An existing `a.EXT.xmp`, or else an `a.xmp` that is this photo's.

    That is a RAW file's whether or not it exists, since Lightroom reads no other. It is any other
    photo's only if it exists and belongs to that photo alone.
    """
    own = [photo.with_name(photo.name + ending) for ending in ENDINGS]
    short = [photo.with_suffix(ending) for ending in ENDINGS]
    if existing := next(filter(os.path.lexists, own), None):
        return existing
    shared = next(filter(os.path.isfile, short), None)
    if not shared and not _is_raw(photo):
        return own[0]
    sharers = files.photos_beside(connection, os.fsencode(short[0]))
    rivals = [*filter(_is_raw, sharers)] if _is_raw(photo) else [*sharers]
    return (shared or short[0]) if len(rivals) == 1 else own[0]


def _is_raw(photo: Path | bytes) -> bool:
    return formats.suffix(photo) in formats.RAW_SUFFIXES


def _hidden_xmp(photo: Path) -> bytes:
    """What other programs read until the photo has its own sidecar: a shared one, or its XMP."""
    for shared in filter(os.path.isfile, map(photo.with_suffix, ENDINGS)):
        return read_packet(shared)
    with open(files.open_file(os.fsencode(photo))[0], "rb") as file:
        packet = embedded_xmp(file)
    return packet if embedded_document(packet) else b""
