"""FAISS proposes candidates, and exact Joint Bayesian scores decide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from facesearch.arrays import Floats, Ints
from facesearch.errors import GalleryError
from facesearch.indexer import catalogue, files, people
from facesearch.indexer.database import Connection, read_settings
from facesearch.indexer.filter import EVERYTHING, Filter
from facesearch.indexer.records import Box, Face
from facesearch.model.scoring import MOST_POOLED, chance
from facesearch.paths import as_path
from facesearch.people.identify import identify
from facesearch.people.names import with_ids
from facesearch.results import Match
from facesearch.search.sharing import Faces, Query, shared_log_odds
from facesearch.signatures import Signatures

_FIRST_CANDIDATES = 256  # Their people also compete for the name and the matches.
_MOST_SCORED = 8192  # If no more faces pass a filter, all are scored.


@dataclass(frozen=True)
class Search:
    """Searches one snapshot of the gallery."""

    signatures: Signatures
    connection: Connection
    where: Filter
    stored: int
    searched: int  # the faces that have a file, and pass the filter

    @classmethod
    def open(cls, signatures: Signatures, connection: Connection, where: Filter) -> "Search":
        stored = signatures.vectors.refresh(connection)
        searched = stored - read_settings(connection).get("hidden_faces", 0)
        if searched <= 0:
            raise GalleryError(
                f"the gallery in {signatures.database.folder} holds no faces; "
                "add photos with `facesearch index DIR`"
            )
        if where != EVERYTHING:
            where = with_ids(connection, where)
            searched = where.count_faces(connection)
        return cls(signatures, connection, where, stored, searched)

    def ask(
        self, query: Query, top: int | None, min_probability: float
    ) -> tuple[str | None, list[Match]]:
        """The name and the matches of one person."""
        model, vectors = self.signatures.model, self.signatures.vectors
        probe = model.bayesian.probe(query.signatures, min(len(query.signatures), MOST_POOLED))
        count = max(_FIRST_CANDIDATES, 4 * min(top or 0, self.stored))
        ids = vectors.search(probe, count)
        who = identify(model, self.connection, query.signatures, ids[:_FIRST_CANDIDATES])
        if self.where != EVERYTHING and self.searched <= _MOST_SCORED:
            ids, count = np.array(self.where.face_ids(self.connection), int), self.stored
        while True:
            matches, likely = self._judge(query, who.others, ids, top, min_probability)
            # FAISS's order is approximate, so it is trusted only if its later half added nothing.
            wanted = {m.face_id for m in matches} if len(matches) == top else likely
            if count >= self.stored or wanted.isdisjoint(ids[count // 2 :].tolist()):
                return who.name, matches
            ids = vectors.search(probe, count := 4 * count)

    def _faces_in(self, photo_ids: Ints) -> Faces:
        found = catalogue.faces_in(self.connection, photo_ids)
        return Faces(found.signatures.reshape(-1, self.signatures.model.width), found.photos)

    def _judge(
        self, query: Query, others: list[Floats], ids: Ints, top: int | None, min_probability: float
    ) -> tuple[list[Match], set[int]]:
        """The matches among these faces, and those that may hide more: the likely ones, and all
        if too few of them are searched."""
        passing = None if self.searched == self.stored else self.where.condition()
        found = catalogue.read_faces(self.connection, ids.tolist(), passing)
        if not len(found.ids):
            return [], {*ids.tolist()}
        model, faces = self.signatures.model, Faces(found.signatures, found.photos)
        scores = model.compare(query.signatures, found.signatures)[0]
        chances = chance(
            shared_log_odds(model, query, faces, self.searched, self._faces_in, others)
        )
        order = np.argsort(-scores)
        likely = order[chances[order] >= min_probability]
        matches: list[Match] = []
        step = top or len(order)
        for start in range(0, len(likely), step):
            chunk = likely[start : start + step]
            places = files.locate(self.connection, found.photos[chunk])
            known = people.people_of(self.connection, found.ids[chunk])
            for n in chunk.tolist():
                face_id, box = int(found.ids[n]), Box(*found.boxes[n].tolist())
                figures, name = (
                    (float(scores[n]), float(chances[n])),
                    known.get(face_id, (0, None))[1],
                )
                matches += [
                    Match(as_path(at.path), box, *figures, name, at.offline, face_id)
                    for at in places.get(found.photos[n], [])
                    if self.where.admits(at.path)
                ]
            if top and len(matches) >= top:
                break
        matches.sort(key=lambda match: (-match.score, match.offline, match.path))
        too_few = len(found.ids) < _FIRST_CANDIDATES / 2
        return matches[:top], {*(ids if too_few else found.ids[likely]).tolist()}


def recurring(photos: Sequence[Mapping[int, Face]]) -> list[int]:
    """The number of one face in each photo, chosen so that they are most alike."""
    signatures = [np.stack([face.signature for face in faces.values()]) for faces in photos]
    cosines = [signatures[0] @ others.T for others in signatures]
    sizes = np.array([face.box.width for face in photos[0].values()])
    anchor = (sum(each.max(1) for each in cosines) + 0.01 * sizes / sizes.max()).argmax()
    return [list(faces)[each[anchor].argmax()] for faces, each in zip(photos, cosines, strict=True)]
