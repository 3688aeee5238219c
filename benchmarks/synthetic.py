"""Generated signatures and repeated photos, for sizes that no photo set reaches."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from blake3 import blake3
from sqlalchemy import insert

from facesearch import Gallery
from facesearch.arrays import Floats, Ints
from facesearch.indexer import catalogue, dates, roots, schema
from facesearch.indexer.edit import edit
from facesearch.indexer.groups import mark_grouped
from facesearch.indexer.records import Authority, Box, Date, DateSource, Face, Photo
from facesearch.media.fingerprint import FINGERPRINT
from facesearch.model.folder import Model
from facesearch.model.maths import unit

OFFLINE = b"/facesearch-benchmark-offline/"
FOLDERS = 100
_FACES_EACH, _FACES_AT_ONCE = 10, 200_000


def distinct_copy(photos: Sequence[Path], number: int) -> bytes:
    """One of some JPEG or HEIC files in turn, with an end of its own, so that it is analysed anew.

    The end is an empty HEIF box, and closes as a JPEG does.
    """
    end = b"\0\0\0\x0efree" + number.to_bytes(4) + b"\xff\xd9"
    return photos[number % len(photos)].read_bytes() + end


def repeated(photos: Sequence[Path], count: int, folder: Path) -> Path:
    """Fill a folder with so many distinct copies."""
    folder.mkdir(exist_ok=True)
    for number in range(count):
        (folder / f"{number}{photos[0].suffix}").write_bytes(distinct_copy(photos, number))
    return folder


def signatures(model: Model, rng: np.random.Generator, people: Ints, noise: float = 0.75) -> Floats:
    """A signature for each entry of `people`. The default noise gives two faces of a person a
    cosine of 0.64, about that of real ones."""
    width = len(model.bayesian.mean)
    centres = rng.standard_normal((people.max() + 1, width), np.float32)
    faces = rng.standard_normal((len(people), width), np.float32)
    faces *= noise
    faces += centres[people]
    return unit(faces)


def fill(gallery: Gallery, faces: Floats, crop: bytes = b"") -> None:
    """Add a photo for each (n, d) signature, in a folder that is offline."""
    database, points = gallery._database, np.zeros((5, 2))
    database.create()
    gallery._signatures.reembed()
    for start in range(0, len(faces), 10_000):
        with database.write() as connection:
            roots.add_root(connection, OFFLINE, [], reset=False)
            first = catalogue.last_id(connection, schema.photos) + 1
            new = {
                blake3(n.to_bytes(8)).digest(): Photo(
                    200,
                    200,
                    1,
                    bytes(FINGERPRINT.itemsize),
                    [Face(Box(50, 50, 100, 100), 1, points, one, crop)],
                )
                for n, one in enumerate(faces[start : start + 10_000], first)
            }
            ids = catalogue.add_photos(connection, new).values()
            rows = [
                {"path": OFFLINE + b"%d/%09d.jpg" % (n % FOLDERS, n), "photo_id": n} for n in ids
            ]
            connection.execute(
                insert(schema.files).values(state=schema.FileState.PRESENT, found=0), rows
            )
            dates.record(connection, {photo: _date_of(photo) for photo in ids})
            dates.share_among_copies(connection)


def fill_grouped(gallery: Gallery, size: int) -> None:
    """Add so many faces, already in groups."""
    rng, model = np.random.default_rng(0), gallery._recogniser.model
    for start in range(0, size, _FACES_AT_ONCE):
        people = np.arange(min(size - start, _FACES_AT_ONCE)) // _FACES_EACH
        fill(gallery, signatures(model, rng, people))
        with gallery._database.write() as connection, edit(connection) as changes:
            first = changes.add_people(int(people[-1]) + 1).start
            changes.assign(enumerate((first + people).tolist(), start + 1), Authority.GROUPING)
            mark_grouped(connection, [start + len(people)], new=True)


def _date_of(photo: int) -> Date | None:
    """Spread over twenty years from 2005, with one photo in 21 undated."""
    year, month = photo % 21, 1 + photo // 21 % 12
    return Date(f"{2004 + year}-{month:02}-15", DateSource.CONTENT) if year else None
