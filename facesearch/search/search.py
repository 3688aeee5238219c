"""FAISS proposes candidates, and exact Joint Bayesian scores decide."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facesearch.arrays import Floats, Ints
from facesearch.errors import GalleryError
from facesearch.indexer import catalogue, files, groups, people
from facesearch.indexer.database import Connection, read_settings
from facesearch.indexer.filter import EVERYTHING, Filter, Sieve
from facesearch.indexer.records import Box, Face
from facesearch.model.scoring import MOST_POOLED, chance
from facesearch.paths import as_path
from facesearch.people.filters import sieve_for
from facesearch.people.identify import identify
from facesearch.results import Match
from facesearch.search.sharing import Faces, Query, shared_log_odds
from facesearch.signatures import Signatures

_FIRST_CANDIDATES = 256  # Their people also compete for the name and the matches.


class Answer(NamedTuple):
    person: str | None
    matches: list[Match]
    undated: int  # matching photos that a filter left out for having no date


@dataclass(frozen=True)
class Search:
    """Searches one snapshot of the gallery."""

    signatures: Signatures
    connection: Connection
    sieve: Sieve | None
    stored: int
    shown: int  # the faces that have a file
    passing: float  # about how many of those pass the filter

    @classmethod
    def open(cls, signatures: Signatures, connection: Connection, where: Filter) -> Search:
        stored = signatures.vectors.refresh(connection)
        shown = stored - read_settings(connection).get("hidden_faces", 0)
        if shown <= 0:  # or it was, when they were last counted
            shown = stored - catalogue.count_hidden(connection)
        if shown <= 0:
            raise GalleryError(
                f"the gallery in {signatures.database.folder} holds no faces; "
                "add photos with `facesearch index DIR`"
            )
        if where == EVERYTHING:
            return cls(signatures, connection, None, stored, shown, shown)
        sieve = sieve_for(connection, where)
        passing = min(stored * sieve.share_of_faces(connection), shown)
        return cls(signatures, connection, sieve, stored, shown, passing)

    def ask(self, query: Query, top: int | None, min_probability: float) -> Answer:
        model, vectors = self.signatures.model, self.signatures.vectors
        probe = model.bayesian.probe(query.signatures, min(len(query.signatures), MOST_POOLED))
        count = max(_FIRST_CANDIDATES, 4 * min(top or 0, self.stored))
        ids = vectors.search(probe, count)
        who = identify(model, self.connection, query.signatures, ids[:_FIRST_CANDIDATES])
        while True:
            matches, undated, likely = self._judge(query, who.others, ids, top, min_probability)
            # FAISS's order is approximate, so it is trusted only if its later half added nothing.
            wanted = {m.face_id for m in matches} if len(matches) == top else likely
            if count >= self.stored or wanted.isdisjoint(ids[count // 2 :].tolist()):
                return Answer(who.name, matches, undated)
            if self.sieve and self.passing <= 4 * count:  # It is quicker to score all that pass.
                ids, count = np.union1d(ids, self.sieve.face_ids(self.connection)), self.stored
            else:
                ids = vectors.search(probe, count := 4 * count)

    def _faces_in(self, frames: Ints) -> Faces:
        found = catalogue.faces_in(self.connection, groups.photos_of(frames))
        signatures = found.signatures.reshape(-1, self.signatures.model.width)
        return Faces(signatures, found.frames).of_photos(frames)

    def _judge(
        self, query: Query, others: list[Floats], ids: Ints, top: int | None, min_probability: float
    ) -> tuple[list[Match], int, set[int]]:
        """The matches among these faces, how many photos lack only a date, and the faces that may
        hide more: the likely ones, and all if too few of them have a file."""
        shown_only = self.shown < self.stored
        found = catalogue.read_faces(self.connection, ids.tolist(), shown_only)
        if not len(found.ids):
            return [], 0, {*ids.tolist()}
        passes, undated, part = np.ones(len(found.ids), bool), set[int](), None
        if self.sieve:
            passing, undated = self.sieve.sift(self.connection, found.photos)
            passes = np.isin(found.photos, [*passing])
            part = passes, self.passing
        model, faces = self.signatures.model, Faces(found.signatures, found.frames)
        scores = model.compare(query.signatures, found.signatures)[0]
        chances = chance(
            shared_log_odds(model, query, faces, self.shown, self._faces_in, others, part)
        )
        order = np.argsort(-scores)
        likely = order[chances[order] >= min_probability]
        matches, kept = list[Match](), _once_a_video(found, likely[passes[likely]])
        step = top or len(order)
        for start in range(0, len(kept), step):
            matches += self._matches(found, kept[start : start + step], scores, chances)
            if top and len(matches) >= top:
                break
        matches.sort(key=lambda match: (-match.score, match.offline, match.path))
        too_few = len(found.ids) < _FIRST_CANDIDATES / 2
        undated &= {*found.photos[likely].tolist()}
        return matches[:top], len(undated), {*(ids if too_few else found.ids[likely]).tolist()}

    def _matches(
        self, found: catalogue.StoredFaces, chosen: Ints, scores: Floats, chances: Floats
    ) -> Iterator[Match]:
        places = files.locate(self.connection, found.photos[chosen])
        known = people.people_of(self.connection, found.ids[chosen])
        for n in chosen.tolist():
            face_id, box = int(found.ids[n]), Box(*found.boxes[n].tolist())
            figures, name = (float(scores[n]), float(chances[n])), known.get(face_id, (0, None))[1]
            for at in places.get(found.photos[n], []):
                if not self.sieve or self.sieve.admits(at.path):
                    yield Match(
                        as_path(at.path),
                        box,
                        *figures,
                        name,
                        at.offline,
                        face_id,
                        at.taken,
                        found.times[n],
                    )


def _once_a_video(found: catalogue.StoredFaces, ranked: Ints) -> Ints:
    """These positions among the faces, with only the first of each video."""
    kept = np.array([found.times[n] is None for n in ranked.tolist()], bool)
    kept[np.unique(found.photos[ranked], return_index=True)[1]] = True
    return ranked[kept]


def recurring(photos: Sequence[Mapping[int, Face]]) -> list[int]:
    """The number of one face in each photo, chosen so that they are most alike."""
    signatures = [np.stack([face.signature for face in faces.values()]) for faces in photos]
    cosines = [signatures[0] @ others.T for others in signatures]
    sizes = np.array([face.box.width for face in photos[0].values()])
    anchor = (sum(each.max(1) for each in cosines) + 0.01 * sizes / sizes.max()).argmax()
    return [list(faces)[each[anchor].argmax()] for faces, each in zip(photos, cosines, strict=True)]
