"""Names from folders: each subfolder of a root is a person, whose face recurs in its photos."""

import os
from collections.abc import Iterator
from itertools import groupby

import blake3
import numpy as np
from sqlalchemy import Connection, select
from sqlalchemy.dialects.sqlite import insert

from facesearch.arrays import Floats, Ints
from facesearch.context import Context
from facesearch.model.folder import Model
from facesearch.model.scoring import chance
from facesearch.people import names
from facesearch.people.regroup import group_again
from indexer import catalogue, people
from indexer.database import among
from indexer.files import ON_DISK
from indexer.roots import inside
from indexer.schema import Source, enrolled, faces, files, forgotten, photos
from indexer.walk import SEPARATOR

_MOST_TRIED = 128
_STANDS_OUT = 1.3  # times as prominent as any other face of its photo
# Evidence that a face is the folder's person. The one that stands out in a photo is believed
# unless it is clearly someone else, since the user filed it there.
SOMEONE_ELSE = -1.0
_RECURS = 3.0
_FOLDER_ODDS = 20  # against two faces of one folder being one person's


def subjects(model: Model, signatures: Floats, photo_ids: Ints, prominence: Floats) -> Ints:
    """Which of a folder's faces are its person's: at most one of each photo.

    The faces are in the order of their photos.
    """
    starts = np.flatnonzero(np.diff(photo_ids, prepend=-1))
    parts = np.split(np.arange(len(photo_ids)), starts[1:])
    main = np.zeros(len(photo_ids), bool)
    for part in parts:
        main[part] = (prominence[part, None] < _STANDS_OUT * prominence[part]).sum(1) == 1
    tried = np.argsort(~main, kind="stable")[:_MOST_TRIED]
    chances = chance(model.compare_all(signatures[tried], signatures)[1] - np.log(_FOLDER_ODDS))
    chances[photo_ids[tried, None] == photo_ids] = 0
    support = np.maximum.reduceat(chances, starts, axis=1).sum(1)
    if support.max() < 0.5:
        return np.flatnonzero(main)  # nothing recurs, so there is only the user's word
    anchor = (support * (1 + 0.2 * prominence[tried] / prominence.max())).argmax()
    core = np.append(np.flatnonzero(chances[anchor] > 0.9), tried[anchor])
    evidence = model.compare(signatures[core], signatures)[1]
    lead = evidence - np.where(main, SOMEONE_ELSE, _RECURS)
    best = np.array([part[lead[part].argmax()] for part in parts])
    return best[lead[best] > 0]


def person_folders(connection: Connection, root: bytes) -> Iterator[tuple[bytes, list[int]]]:
    """Each subfolder of a root, with the ids of the photos anywhere in it."""
    query = select(files.c.path, files.c.photo_id).where(
        inside(root), ON_DISK, files.c.photo_id > 0
    )
    rows = connection.execute(query.order_by(files.c.path))
    for folder, held in groupby(
        rows, lambda row: row.path[: row.path.find(SEPARATOR, len(root)) + 1]
    ):
        if folder:
            yield folder, sorted({row.photo_id for row in held})


def enrol(context: Context, root: bytes) -> None:
    """Read the names of the subfolders whose photos have changed."""
    with context.database.read() as connection:
        earlier = {row.folder: row for row in connection.execute(select(enrolled))}
        changed = []
        for folder, photo_ids in person_folders(connection, root):
            contents, row = blake3.blake3(repr(photo_ids).encode()).digest(16), earlier.get(folder)
            if row is None or (row.person_id and row.contents != contents):
                changed.append((folder, photo_ids, contents))
    for start in range(0, len(changed), 100):
        with context.database.write() as connection:
            for folder, photo_ids, contents in changed[start : start + 100]:
                _enrol(context.model, connection, folder, photo_ids, contents)
        context.progress("Reading names", min(start + 100, len(changed)), len(changed))


def folder_faces(connection: Connection, photo_ids: list[int]) -> tuple[Ints, Floats, Ints, Floats]:
    """The ids, signatures, photos and prominence of faces: by their size and their place."""
    columns = faces.c.id, faces.c.photo_id, *catalogue.BOX, photos.c.width, photos.c.height
    query = select(faces.c.signature, *columns).join(photos).order_by(faces.c.photo_id)
    # With its subject forgotten, a photo's bystander would seem to be the subject.
    whole = photos.c.digest.not_in(select(forgotten.c.digest))
    rows = connection.execute(query.where(among(photos.c.id, photo_ids), whole)).all()
    ids, photo, x, y, w, h, width, height = np.array([r[1:] for r in rows], int).reshape(-1, 8).T
    off_centre = np.hypot((x + w / 2) / width - 0.5, (y + h / 2) / height - 0.5)
    prominence = np.sqrt(w * h / (width * height)) * (1 - off_centre)
    return ids, catalogue.unpack([row[0] for row in rows]), photo, prominence


def _enrol(
    model: Model, connection: Connection, folder: bytes, photo_ids: list[int], contents: bytes
) -> None:
    name = names.tidy(os.path.basename(folder[:-1]).decode(errors="replace"))
    ids, *described = folder_faces(connection, photo_ids)
    if not len(ids) or not names.key_of(name):
        return
    chosen = ids[subjects(model, *described)].tolist()
    # If the user has renamed or merged the folder's person, new photos follow.
    person = connection.scalar(select(enrolled.c.person_id).where(enrolled.c.folder == folder))
    person = person or names.person_called(connection, name)
    group_again(connection, people.dissolve_guesses(connection, chosen))
    people.assign(connection, ((face, person) for face in chosen), Source.FILES)
    row = insert(enrolled).values(folder=folder, person_id=person, contents=contents)
    connection.execute(row.prefix_with("OR REPLACE"))
