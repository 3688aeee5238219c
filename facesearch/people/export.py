"""Writes the names out: as XMP sidecars, CSV or JSON."""

import csv
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from sqlalchemy import Connection, select

from facesearch.context import as_path
from facesearch.people.listing import ranked, with_faces
from facesearch.people.names import key_of
from facesearch.results import Box, Exported, Skipped
from facesearch.text import printable
from facesearch.writing import check_unmanaged
from facesearch.xmp.regions import Frame
from facesearch.xmp.sidecars import write_names
from indexer import files as file_rows
from indexer.libraries import Libraries
from indexer.schema import faces, files, photos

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
    named: defaultdict[str, dict[Box, str]] = defaultdict(dict)
    for name, _, _, path, *box, _ in _rows(connection, check=False):
        named[path][Box(*box)] = name
    query = select(files.c.path, photos.c.id, photos.c.width, photos.c.height, photos.c.orientation)
    with_a_face = select(faces.c.id).where(faces.c.photo_id == photos.c.id).exists()
    written, skipped, libraries = 0, [], Libraries()
    for row in connection.execute(query.join(photos).where(file_rows.ON_DISK, with_a_face)).all():
        photo = as_path(row.path)
        sidecar, wanted = _sidecar_of(connection, photo), named.get(str(photo), {})
        # A sidecar of a photo with no names left may still hold regions of ours.
        if not wanted and not os.path.isfile(sidecar):
            continue
        try:
            if not photo.is_file():
                raise ValueError("its photo is offline")
            if not file_rows.is_unchanged(connection, row.path):
                raise ValueError("its photo has changed; run `facesearch index` first")
            check_unmanaged(sidecar, libraries)
            theirs = write_names(sidecar, Frame(*row[2:]), wanted, gallery_id)
        except (OSError, ValueError) as error:
            if wanted:
                skipped.append(Skipped(sidecar, getattr(error, "strerror", None) or str(error)))
            continue
        written += bool(wanted)
        skipped += [
            Skipped(sidecar, f"another program named {wanted[box]} as {name}, which was kept")
            for box, name in theirs.items()
            if key_of(name) != key_of(wanted[box])
        ]
    return Exported(written, skipped)


def _sidecar_of(connection: Connection, photo: Path) -> Path:
    """`a.jpg.xmp`, unless the photo has an `a.xmp` that belongs to it alone."""
    for sidecar in (photo.with_name(photo.name + ending) for ending in (".xmp", ".XMP")):
        if os.path.lexists(sidecar):
            return sidecar
    for sidecar in (photo.with_suffix(ending) for ending in (".xmp", ".XMP")):
        if (
            os.path.isfile(sidecar)
            and len(file_rows.photos_beside(connection, os.fsencode(sidecar))) == 1
        ):
            return sidecar
    return photo.with_name(photo.name + ".xmp")
