"""The pairs of a gallery's photos that may be copies. They are kept until the photos change."""

from concurrent.futures import ThreadPoolExecutor

import blake3
import numpy as np

from facesearch.duplicates.candidates import Collection, Guess, guesses
from facesearch.indexer import catalogue, comparisons
from facesearch.indexer.database import Connection
from facesearch.media.fingerprint import FINGERPRINT
from facesearch.signatures import Signatures
from facesearch.vision.runtime import cores

_FACES_PER_PHOTO, _LEAST_FACE = 2, 20  # the largest, of at least this width, propose pairs
_WORTH_KEEPING = 500  # photos. A smaller search is quick, and must not displace a large one.
_STORED = np.dtype(
    [("first", "<i8"), ("second", "<i8"), ("transform", "<f8", (3, 3)), ("likeness", "<f8")]
)


def propose(signatures: Signatures, ids: list[int]) -> list[Guess]:
    """Among the photos with these ids, which are in order. The most alike come first."""
    if not ids:
        return []
    with signatures.snapshot() as connection:
        state = repr((ids, catalogue.state_of_faces(connection)))
        searched = blake3.blake3(state.encode()).digest()
        if (kept := comparisons.read_guesses(connection, searched)) is not None:
            return [Guess(*row) for row in np.frombuffer(kept, _STORED).tolist()]
        collection = _collect(connection, ids, signatures.model.cosines.edited_copy)
    with ThreadPoolExecutor(cores()) as pool:
        rows = [
            (ids[g.first], ids[g.second], g.transform, g.likeness)
            for g in guesses(collection, pool)
        ]
    if len(ids) >= _WORTH_KEEPING:
        with signatures.database.write() as connection:
            comparisons.write_guesses(connection, searched, np.array(rows, _STORED).tobytes())
    return [Guess(*row) for row in rows]


def _collect(connection: Connection, ids: list[int], alike: float) -> Collection:
    photos = catalogue.read_photos(connection, ids).values()
    places = {photo: place for place, photo in enumerate(ids)}
    faces = comparisons.largest_faces(connection, ids, _FACES_PER_PHOTO, _LEAST_FACE)
    return Collection(
        np.frombuffer(b"".join(photo.fingerprint for photo in photos), FINGERPRINT),
        np.array([(photo.width, photo.height) for photo in photos]),
        np.array([places[row[0]] for row in faces], int),
        catalogue.unpack([row[1] for row in faces]),
        np.frombuffer(b"".join(row[2] for row in faces), "<f4").reshape(-1, 5, 2),
        alike,
    )
