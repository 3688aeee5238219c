"""Writes out what the gallery holds of each face: its signature, or its aligned crop."""

from pathlib import Path

import numpy as np

from facesearch.errors import FaceSearchError
from facesearch.export.names import COLUMNS, rows
from facesearch.export.portable import portable
from facesearch.indexer import catalogue
from facesearch.indexer.database import Connection
from facesearch.model.folder import Model
from facesearch.writing import PRIVATE, new_file, replacing

_FACES_AT_ONCE = 4096


def write_signatures(connection: Connection, model: Model, file: Path) -> int:
    """NumPy arrays with a row for each face at each path. Returns how many rows."""
    table = list(rows(connection, unknown=True, every_face=True))
    column = {name: [row[n] for row in table] for n, name in enumerate(COLUMNS)}
    ids = np.array(column["face_id"], np.int64)
    signatures = np.empty((len(ids), model.width), np.float32)
    for start in range(0, len(ids), _FACES_AT_ONCE):
        part = slice(start, start + _FACES_AT_ONCE)
        stored = catalogue.read_faces(connection, ids[part])
        order = np.argsort(stored.ids)
        signatures[part] = stored.signatures[
            order[stored.ids.searchsorted(ids[part], sorter=order)]
        ]
    with new_file(file), replacing(file, PRIVATE) as out:
        np.savez(
            out,
            signatures=signatures,
            paths=np.array(column["path"], str),
            boxes=np.array([column[side] for side in ("x", "y", "width", "height")], np.int32).T,
            names=np.array([name or "" for name in column["name"]], str),
            person_ids=np.array([person or 0 for person in column["person_id"]], np.int64),
            face_ids=ids,
            confirmed=np.array(column["confirmed"], bool),
            times=np.array(column["time"], float),
            model=model.id,
        )
    return len(ids)


def write_crops(connection: Connection, folder: Path) -> int:
    """`NAME/FACE.jpg`, or `#ID/FACE.jpg` for an unnamed group, or `FACE.jpg`. Returns how many."""
    places = {
        face: folder / portable(name or (f"#{person}" if person else "")) / f"{face}.jpg"
        for name, person, face, *_ in rows(connection, unknown=True, every_face=True)
    }
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FaceSearchError(f"{folder} is not an empty folder; choose another")
    ids = list(places)
    with new_file(folder / "crops"):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for start in range(0, len(ids), _FACES_AT_ONCE):
            crops = catalogue.read_crops(connection, ids[start : start + _FACES_AT_ONCE])
            for face, jpeg in crops.items():
                places[face].parent.mkdir(exist_ok=True)
                places[face].write_bytes(jpeg)
    return len(ids)
