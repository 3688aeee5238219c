"""Writes the names out: as XMP sidecars, CSV or JSON."""

import codecs
import csv
import io
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, TextIO, cast

from facesearch.errors import FaceSearchError
from facesearch.indexer import catalogue, files, people
from facesearch.indexer.database import Connection
from facesearch.indexer.libraries import Libraries
from facesearch.media import formats
from facesearch.media.decode import embedded_xmp
from facesearch.media.xmp.regions import Frame, embedded_document
from facesearch.media.xmp.sidecars import ENDINGS, Name, read_packet, sidecars_of, write_names
from facesearch.paths import PathLike, absolute, as_path
from facesearch.people.listing import appearances, ranked, with_faces
from facesearch.results import Appearance, Box, Exported, Skipped
from facesearch.text import name_key, printable
from facesearch.writing import PRIVATE, check_unmanaged, new_file, replacing

COLUMNS = ("name", "person_id", "face_id", "path", "x", "y", "width", "height", "confirmed", "time")
_FORMULA_STARTS = tuple("=+-@\t\r＝＋－＠")


def rows(
    connection: Connection, unknown: bool = False, check: bool = True, every_face: bool = False
) -> Iterator[tuple[Any, ...]]:
    """The COLUMNS of each named face at each of its paths, and perhaps of the `unknown` ones."""
    listed = [person for person in ranked(connection) if person.name or unknown]
    owned: list[tuple[str | None, int | None, list[Appearance]]] = [
        (person.name, person.id, person.faces)
        for person in with_faces(connection, listed, check, every_face=every_face)
    ]
    if unknown:
        owned.append(
            (None, None, appearances(connection, people.of_no_one(connection), check)[None])
        )
    for name, person, faces in owned:
        for face in faces:
            yield name, person, face.id, str(face.path), *face.box, face.confirmed, face.time


def write_table(connection: Connection, out: TextIO | PathLike, format: str, unknown: bool) -> None:
    if format not in ("csv", "json"):
        raise FaceSearchError("the format must be csv or json")
    write = _write_json if format == "json" else _write_csv
    if not isinstance(out, str | os.PathLike):
        if not hasattr(out, "write") or isinstance(out, io.BufferedIOBase):
            raise FaceSearchError("give a path or a text stream to write to")
        return write(connection, out, unknown)
    # Without the byte order mark, Excel would misread every accent.
    encoding = "utf-8-sig" if format == "csv" else "utf-8"
    with new_file(file := absolute(out)), replacing(file, PRIVATE) as stream:
        write(connection, cast(TextIO, codecs.getwriter(encoding)(stream)), unknown)


def _write_json(connection: Connection, out: TextIO, unknown: bool) -> None:
    for row in rows(connection, unknown):
        print(json.dumps(dict(zip(COLUMNS, row, strict=True))), file=out)


def _write_csv(connection: Connection, out: TextIO, unknown: bool) -> None:
    # Every text is quoted, since some spreadsheets split on semicolons.
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(COLUMNS)
    for row in rows(connection, unknown):
        writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in row)


def _as_text(cell: str) -> str:
    return "'" * cell.startswith(_FORMULA_STARTS) + printable(cell)


def write_sidecars(connection: Connection, gallery_id: str) -> Exported:
    named: defaultdict[str, dict[Box, Name]] = defaultdict(dict)
    for name, _, _, path, *box, confirmed, _ in rows(connection, check=False):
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
    spellings = [*map(as_path, sidecars_of(os.fsencode(photo)))]
    own, short = spellings[: len(ENDINGS)], spellings[len(ENDINGS) :]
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
