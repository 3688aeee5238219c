"""Shares out the probability of each face between a query's person and the people who are known
to be someone else.

Relatives resemble each other more than a score alone can tell apart. A gallery knows more: a person
is in a photo once, so whoever stands beside them is someone else. So is anyone of another name.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from facesearch.arrays import Floats, Ints, Mask
from facesearch.defaults import MIN_PROBABILITY
from facesearch.model.folder import Model
from facesearch.model.scoring import MOST_POOLED, SECOND_FACE, strangers_for_each

_MOST_SURE_PHOTOS = 32
_MOST_BYSTANDERS = 256
_SURE = np.log(MIN_PROBABILITY / (1 - MIN_PROBABILITY))


@dataclass(frozen=True)
class Faces:
    signatures: Floats  # (n, d)
    photos: Ints  # (n,) equal for faces in one picture

    def __getitem__(self, which: Ints | Mask) -> Faces:
        return Faces(self.signatures[which], self.photos[which])

    def of_photos(self, photos: Ints) -> Faces:
        return self[np.isin(self.photos, photos)]


@dataclass(frozen=True)
class Query:
    signatures: Floats  # (n, d) of one person
    beside: Floats  # (m, d) of the other faces in their photos


def shared_log_odds(
    model: Model,
    query: Query,
    candidates: Faces,
    size: int,
    faces_in: Callable[[Ints], Faces],
    others: list[Floats],
    part: tuple[Mask, float] | None = None,
) -> Floats:
    """The log odds that each candidate is the query's person, in a gallery of `size` faces.

    `faces_in` gives every face of some photos. `others` holds the (n, d) signatures of each person
    who is known not to be the query's. `part` gives the candidates that pass a filter, and how many
    of the gallery's faces do. It can only raise the odds, so a filter loses no match.
    """
    pooled = min(len(query.signatures), MOST_POOLED)

    def alone(faces: Faces, among: float) -> tuple[Floats, Floats]:
        evidence = model.compare(query.signatures, faces.signatures)[1]
        odds = model.calibration.log_odds(evidence, among, pooled)
        return evidence, odds - SECOND_FACE * ~_best_of_photo(evidence, faces.photos)

    def strangers(faces: Faces, size: float) -> float:
        return float(strangers_for_each(size, int((alone(faces, size)[1] >= _SURE).sum())))

    among = strangers(candidates, size)
    evidence, odds = alone(candidates, among)

    surest = np.argsort(-odds)[: min(int((odds >= _SURE).sum()), _MOST_SURE_PHOTOS)]
    near = faces_in(np.unique(candidates.photos[surest]))
    # The query's own photos are numbered −1, and have the person in them already.
    unplaced = Faces(query.beside, np.full(len(query.beside), -1))
    near = Faces(
        *map(np.concatenate, zip(vars(near).values(), vars(unplaced).values(), strict=True))
    )
    likeness, again = alone(near, among)
    again -= SECOND_FACE * (near.photos < 0) * _best_of_photo(likeness, near.photos)
    apart = np.flatnonzero(again < 0)
    apart = apart[np.argsort(-likeness[apart])[:_MOST_BYSTANDERS]]
    bystanders = near[apart]

    # A face that resembles many rivals needs more evidence than one that resembles none.
    theirs = model.evidence(bystanders.signatures, candidates.signatures)
    theirs[bystanders.photos[:, None] == candidates.photos] = -np.inf
    rivals = [*theirs, *(model.compare(person, candidates.signatures)[1] for person in others)]
    # A query that resembles people whom it is not must fit a face better than it fits them.
    hubness = np.full(len(odds), np.logaddexp.reduce(likeness[apart], initial=-np.inf))
    against = np.logaddexp.reduce([*rivals, hubness])
    if part:
        odds = alone(candidates, min(among, strangers(candidates[part[0]], part[1])))[1]
    is_twin = (query.signatures @ candidates.signatures.T).max(0) > model.cosines.copy
    return np.where(is_twin, odds, -np.logaddexp(-odds, against - evidence))


def _best_of_photo(evidence: Floats, photos: Ints) -> Mask:
    order = np.argsort(-evidence, kind="stable")
    best = np.zeros(len(evidence), bool)
    best[order[np.unique(photos[order], return_index=True)[1]]] = True
    return best
