"""What is already known of a photo as it arrives: names in it or beside it, and what the user
said of the version that it replaces."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection, select
from sqlalchemy.dialects.sqlite import insert

from facesearch.context import as_path
from facesearch.people import names
from facesearch.people.regroup import group_again
from facesearch.vision.boxes import corners_of
from facesearch.vision.fingerprint import FINGERPRINT
from facesearch.xmp.regions import Frame, read_names
from facesearch.xmp.sidecars import read_sidecar
from indexer import catalogue, people
from indexer.files import photos_beside
from indexer.records import Box, Photo
from indexer.schema import Source, faces, forgotten, photos

_SAME_FACE = 0.8  # the cosine between a face and itself in an edited photo


def without_forgotten(
    connection: Connection, new: Mapping[bytes, Photo], replaced: Mapping[bytes, int]
) -> dict[bytes, Photo]:
    """New photos by digest, less the faces that were forgotten. `replaced` gives the photo that
    was at a new one's path."""
    if not connection.scalar(select(forgotten.c.digest).limit(1)):
        return dict(new)
    for digest, earlier_id in replaced.items():
        earlier = connection.execute(select(photos).where(photos.c.id == earlier_id)).one()
        if digest in new and _look_alike(earlier.fingerprint, new[digest].fingerprint):
            marks = connection.execute(
                select(forgotten).where(forgotten.c.digest == earlier.digest)
            )
            for _, x, y in marks.all():
                mark = insert(forgotten).values(digest=digest, x=x, y=y)
                connection.execute(mark.on_conflict_do_nothing())
    kept = dict(new)
    for digest, x, y in connection.execute(select(forgotten).where(forgotten.c.digest.in_(new))):
        photo = kept[digest]
        left = [
            number
            for number, face in enumerate(photo.faces)
            if not _holds(face.box, x * photo.width, y * photo.height)
        ]
        named = {n: photo.names[number] for n, number in enumerate(left) if number in photo.names}
        kept[digest] = replace(photo, faces=[photo.faces[n] for n in left], names=named)
    return kept


def _holds(box: Box, x: float, y: float) -> bool:
    return abs((x - box.x) / box.width - 0.5) < 0.3 and abs((y - box.y) / box.height - 0.5) < 0.3


def _look_alike(a: bytes, b: bytes) -> bool:
    x, y = np.frombuffer(a + b, FINGERPRINT)["thumbnail"].reshape(2, -1).astype(float)
    x, y = x - x.mean(), y - y.mean()
    return bool(x @ y > 0.97 * np.linalg.norm(x) * np.linalg.norm(y))


def carry_over(connection: Connection, earlier: int, later: int) -> None:
    """Pass names and corrections from one version of a photo to another."""
    query = select(faces.c.id, faces.c.signature)
    old, new = (
        connection.execute(query.where(faces.c.photo_id == photo)).all()
        for photo in (earlier, later)
    )
    if old and new:
        a, b = (catalogue.unpack([row.signature for row in rows]) for rows in (old, new))
        cosines = a @ b.T
        for n, m in enumerate(cosines.argmax(1)):
            if cosines[n, m] > _SAME_FACE and cosines[:, m].argmax() == n:
                people.copy_statements(connection, old[n].id, new[m].id)


def _faces_of(connection: Connection, photo_id: int) -> dict[int, Box]:
    query = select(faces.c.id, *catalogue.BOX).where(faces.c.photo_id == photo_id)
    return {face: Box(*box) for face, *box in connection.execute(query.order_by(faces.c.id))}


def take_names(connection: Connection, photo_id: int, named: Mapping[int, str]) -> None:
    """`named` is by position among the photo's faces."""
    ids = list(_faces_of(connection, photo_id))
    for number, name in named.items():
        if names.key_of(name):
            group_again(connection, people.dissolve_guesses(connection, [ids[number]]))
            person = names.person_called(connection, names.tidy(name))
            people.assign(connection, [(ids[number], person)], Source.FILES)


def take_sidecar(connection: Connection, path: bytes) -> bool:
    """Read the names in `a.jpg.xmp` or `a.xmp`. False if it has no photo yet.

    Raises OSError or ValueError if it cannot be read.
    """
    rows = photos_beside(connection, path)
    if rows:
        document = read_sidecar(as_path(path))
        for _, photo_id, *frame in rows:
            boxes = corners_of(_faces_of(connection, photo_id).values())
            take_names(connection, photo_id, read_names(document, Frame(*frame), boxes))
    return bool(rows)
