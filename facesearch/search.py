"""FAISS proposes candidates, and exact Joint Bayesian scores decide."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, select

from facesearch.arrays import Floats, Ints
from facesearch.context import Context, as_path
from facesearch.errors import GalleryError
from facesearch.model.scoring import MOST_POOLED, chance
from facesearch.model.sharing import Faces, Query, shared_log_odds
from facesearch.people.identify import identify
from facesearch.results import Box, Match
from indexer import catalogue, files, people
from indexer.database import among, listed, read_settings
from indexer.records import Face
from indexer.schema import faces

_FIRST_CANDIDATES = 256
_RIVALS = 256  # the nearest faces, whose people compete for the name and the matches
_CANDIDATES = select(faces.c.id, faces.c.signature, faces.c.photo_id, *catalogue.BOX)
_CANDIDATES = _CANDIDATES.where(among(faces.c.id))
_IN_PHOTOS = select(faces.c.signature, faces.c.photo_id).where(among(faces.c.photo_id))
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
        self, query: Query, top: int | None, min_probability: float
    ) -> tuple[str | None, list[Match]]:
        """The name and the matches of one person."""
        model, signatures = self.context.model, query.signatures
        probe = model.bayesian.probe(signatures, min(len(signatures), MOST_POOLED))
        count, who = max(_FIRST_CANDIDATES, 4 * min(top or 0, self.stored)), None
        while True:
            ids = self.context.vectors.search(probe, count)
            who = who or identify(model, self.connection, signatures, ids[:_RIVALS])
            matches, likely = self._judge(query, who.others, ids, top, min_probability)
            # FAISS's order is approximate, so it is trusted only if its later half added nothing.
            wanted = {m.face_id for m in matches} if len(matches) == top else likely
            if count >= self.stored or wanted.isdisjoint(ids[count // 2 :].tolist()):
                return who.name, matches
            count *= 4

    def _faces_in(self, photo_ids: Ints) -> Faces:
        rows = self.connection.execute(_IN_PHOTOS, listed(photo_ids)).all()
        signatures = catalogue.unpack([row.signature for row in rows])
        width = len(self.context.model.bayesian.mean)
        return Faces(signatures.reshape(-1, width), np.array([row.photo_id for row in rows], int))

    def _judge(
        self, query: Query, others: list[Floats], ids: Ints, top: int | None, min_probability: float
    ) -> tuple[list[Match], set[int]]:
        """The matches among these faces, and those that may hide more: the likely ones, and the
        ones whose files are missing if they crowd out the rest.
        """
        wanted = _CANDIDATES if self.shown == self.stored else _SHOWN_CANDIDATES
        rows = self.connection.execute(wanted, listed(ids.tolist())).all()
        if not rows:
            return [], {*ids.tolist()}
        face_ids, packed, photo_ids, *_ = zip(*rows, strict=True)
        model, found = self.context.model, Faces(catalogue.unpack(packed), np.array(photo_ids))
        scores = model.compare(query.signatures, found.signatures)[0]
        chances = chance(shared_log_odds(model, query, found, self.shown, self._faces_in, others))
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
                figures = float(scores[n]), float(chances[n])
                _, name = known.get(face_id, (None, None))
                matches += [
                    Match(as_path(at.path), Box(*box), *figures, name, at.offline, face_id)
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
