"""FAISS proposes candidates, and exact Joint Bayesian scores decide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, select

from facesearch.arrays import Floats
from facesearch.context import Context, as_path
from facesearch.errors import GalleryError
from facesearch.model.scoring import MOST_POOLED, search_probability
from facesearch.people.identify import identify
from facesearch.results import Box, Match
from indexer import catalogue, files, people
from indexer.database import among, listed, read_settings
from indexer.records import Face
from indexer.schema import faces

_FIRST_CANDIDATES = 256
_RIVALS = 16  # the nearest faces, whose people are considered for the name
_CANDIDATES = select(faces.c.id, faces.c.signature, faces.c.photo_id, *catalogue.BOX)
_CANDIDATES = _CANDIDATES.where(among(faces.c.id))
_SHOWN_CANDIDATES = _CANDIDATES.where(files.is_shown(faces.c.photo_id))


@dataclass(frozen=True)
class Search:
    """Searches one snapshot of the gallery."""

    context: Context
    connection: Connection
    stored: int
    shown: int

    @classmethod
    def open(cls, context: Context, connection: Connection) -> "Search":
        stored = context.vectors.refresh(connection)
        shown = stored - read_settings(connection).get("hidden_faces", 0)
        if shown <= 0:
            raise GalleryError(
                f"the gallery in {context.database.folder} holds no faces; "
                "add photos with `facesearch index DIR`"
            )
        return cls(context, connection, stored, shown)

    def ask(
        self, signatures: Floats, top: int | None, min_probability: float
    ) -> tuple[str | None, list[Match]]:
        """The name and the matches of one person, given as (n, d) signatures of their faces."""
        model = self.context.model
        probe = model.bayesian.probe(signatures, min(len(signatures), MOST_POOLED))
        count = max(_FIRST_CANDIDATES, 4 * min(top or 0, self.stored))
        while True:
            ids = self.context.vectors.search(probe, count)
            matches, likely = self._judge(signatures, ids, top, min_probability)
            # FAISS's order is approximate, so it is trusted only if its later half added nothing.
            wanted = {m.face_id for m in matches} if len(matches) == top else likely
            if count >= self.stored or wanted.isdisjoint(ids[count // 2 :].tolist()):
                return identify(model, self.connection, signatures, ids[:_RIVALS]), matches
            count *= 4

    def _judge(
        self, signatures: Floats, ids: Floats, top: int | None, min_probability: float
    ) -> tuple[list[Match], set[int]]:
        """The matches among these faces, and those that may hide more: the likely ones, and the
        ones whose files are missing if they crowd out the rest.
        """
        query = _CANDIDATES if self.shown == self.stored else _SHOWN_CANDIDATES
        rows = self.connection.execute(query, listed(ids.tolist())).all()
        if not rows:
            return [], {*ids.tolist()}
        face_ids, packed, photo_ids, *_ = zip(*rows, strict=True)
        scores, evidence = self.context.model.compare(signatures, catalogue.unpack(packed))
        chances = search_probability(evidence, self.shown)
        order = np.argsort(-scores)
        likely = order[chances[order] >= min_probability].tolist()
        matches: list[Match] = []
        step = top or len(rows)
        for start in range(0, len(likely), step):
            chunk = likely[start : start + step]
            places = files.locate(self.connection, (photo_ids[n] for n in chunk))
            known = people.people_of(self.connection, (face_ids[n] for n in chunk))
            for n in chunk:
                face_id, _, photo_id, *box = rows[n]
                score, chance = float(scores[n]), float(chances[n])
                _, name = known.get(face_id, (None, None))
                matches += [
                    Match(as_path(at.path), Box(*box), score, chance, name, at.offline, face_id)
                    for at in places.get(photo_id, [])
                ]
            if top and len(matches) >= top:
                break
        matches.sort(key=lambda match: (-match.score, match.offline, match.path))
        hidden = {*ids.tolist()} - {*face_ids} if len(rows) < len(ids) / 2 else set()
        return matches[:top], {face_ids[n] for n in likely} | hidden


def recurring(photos: Sequence[Mapping[int, Face]]) -> list[int]:
    """The number of one face in each photo, chosen so that they are most alike."""
    signatures = [np.stack([face.signature for face in faces.values()]) for faces in photos]
    cosines = [signatures[0] @ others.T for others in signatures]
    sizes = np.array([face.box.width for face in photos[0].values()])
    anchor = (sum(each.max(1) for each in cosines) + 0.01 * sizes / sizes.max()).argmax()
    return [list(faces)[each[anchor].argmax()] for faces, each in zip(photos, cosines, strict=True)]
