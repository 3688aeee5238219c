"""Names from folders: each subfolder of a root is a person, whose face recurs in its photos."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import blake3
import numpy as np

from facesearch.arrays import Floats, Ints
from facesearch.indexer import catalogue, files, forgotten, naming, people
from facesearch.indexer.database import Connection
from facesearch.indexer.edit import Edit
from facesearch.indexer.records import Authority
from facesearch.indexer.walk import SEPARATOR
from facesearch.model.folder import Model
from facesearch.model.scoring import chance
from facesearch.paths import as_path
from facesearch.people import names
from facesearch.text import count, name_key, tidy_name

_MOST_COMPARED = 64  # faces of a person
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


class PersonFolder(NamedTuple):
    path: bytes
    photo_ids: list[int]  # anywhere in it
    is_root: bool  # then they are the photos that are in no subfolder

    def contents(self) -> bytes:
        return blake3.blake3(repr(self.photo_ids).encode()).digest(16)


def person_folders(connection: Connection, root: bytes) -> Iterator[PersonFolder]:
    loose = set()
    rows = files.photo_files(connection, root)
    for folder, held in groupby(rows, lambda row: row[0][: row[0].find(SEPARATOR, len(root)) + 1]):
        ids = {photo for _, photo in held}
        if folder:
            yield PersonFolder(folder, sorted(ids), is_root=False)
        else:
            loose |= ids
    yield PersonFolder(root, sorted(loose), is_root=True)


def _folders_near(
    connection: Connection, root: bytes, paths: Sequence[bytes]
) -> Iterator[PersonFolder]:
    for name in sorted({path[len(root) :].partition(SEPARATOR)[0] for path in paths}):
        folder = root + name + SEPARATOR
        if ids := {photo for _, photo in files.photo_files(connection, folder)}:
            yield PersonFolder(folder, sorted(ids), is_root=False)


def changed_folders(
    connection: Connection, root: bytes, near: Sequence[bytes] | None
) -> list[PersonFolder]:
    """Those that are new or have other photos, unless their person was forgotten."""
    earlier = naming.enrolled_folders(connection)
    return [
        folder
        for folder in (
            _folders_near(connection, root, near) if near else person_folders(connection, root)
        )
        if (row := earlier.get(folder.path)) is None
        or ((row.person_id or row.problem is not None) and row.contents != folder.contents())
    ]


def folder_faces(connection: Connection, photo_ids: list[int]) -> tuple[Ints, Floats, Ints, Floats]:
    """The ids, signatures, photos and prominence of faces."""
    photos = catalogue.read_photos(connection, photo_ids)
    # With its subject forgotten, a photo's bystander would seem to be the subject.
    marked = forgotten.marked_photos(connection, photo_ids)
    faces = catalogue.faces_in(connection, photos.keys() - marked)
    sizes = [(photos[n].width, photos[n].height) for n in faces.photos.tolist()]
    described = prominence(faces.boxes, np.reshape(sizes, (-1, 2)))
    return faces.ids, faces.signatures, faces.photos, described


def prominence(boxes: Ints, sizes: Ints) -> Floats:
    """Of (n, 4) boxes in photos of (n, 2) sizes: by how large and how central each is."""
    x, y, width, height = (boxes / np.tile(sizes, 2)).T
    return np.sqrt(width * height) * (1 - np.hypot(x + width / 2 - 0.5, y + height / 2 - 0.5))


def enrol(changes: Edit, model: Model, folder: PersonFolder) -> None:
    """Name a folder's person, or record why no face could be given its name."""
    connection, name = changes.connection, _name_of(folder.path)
    # If the user has renamed or merged the folder's person, new photos follow.
    person, problem = naming.folder_person(connection, folder.path), ""
    ids, signatures, *described = folder_faces(
        connection, [] if folder.is_root else folder.photo_ids
    )
    chosen = subjects(model, signatures, *described) if len(ids) else ids
    if folder.is_root:
        loose = count(len(folder.photo_ids), "photo")
        problem = f"{loose} in no person's subfolder gave no name" if folder.photo_ids else ""
    elif not len(chosen):
        problem = (
            "no one face stands out or recurs in it" if len(ids) else "no face was found in it"
        )
    elif name_key(name):
        person = person or _person_for(changes, model, folder.path, signatures[chosen])
        changes.dissolve_guesses(ids[chosen].tolist())
        changes.assign(((face, person) for face in ids[chosen].tolist()), Authority.FILES)
    state = naming.Enrolled(person, folder.contents(), None if person else problem)
    naming.record_folder(connection, folder.path, state)


def _name_of(folder: bytes) -> str:
    return tidy_name(os.path.basename(folder.rstrip(SEPARATOR)).decode(errors="replace"))


def _person_for(changes: Edit, model: Model, folder: bytes, signatures: Floats) -> int:
    """Two folders of one name are one person's, unless their faces clearly differ, as those of
    `train/0000` and `test/0000` may. The later one's name then says where it is."""
    connection, name = changes.connection, _name_of(folder)
    for above in as_path(folder).parents:
        namesake = people.person_with_key(connection, name_key(name))
        if not namesake or not naming.has_folder(connection, namesake):
            break
        theirs = people.surest_signatures(connection, namesake, _MOST_COMPARED)
        if not len(theirs) or model.compare(theirs, signatures)[1].max() > SOMEONE_ELSE:
            break
        name = tidy_name(f"{name} ({_name_of(os.fsencode(above))})")
    return names.person_called(changes, name)
