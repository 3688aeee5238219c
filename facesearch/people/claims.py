"""Gives enrolled people the groups and single faces that are theirs.

Grouping knows no one, and never joins two people. Someone who was enrolled is expected to be
there, and competes with the others who were.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from facesearch.arrays import Floats, Ints, Mask
from facesearch.defaults import MIN_PROBABILITY, WEAK
from facesearch.indexer import groups, people, references
from facesearch.indexer.edit import Edit
from facesearch.indexer.records import Authority
from facesearch.model.folder import Model
from facesearch.model.scoring import chance, strangers_for_each
from facesearch.people.sets import Sets, cost_of_sharing

_RIVALS = 3
_ROUNDS = 3  # Each claim adds to what is known of a person.


def claim(changes: Edit, model: Model, face_ids: Iterable[int], gallery_size: int) -> None:
    """Offer these faces, each with its whole group, unless they have a name."""
    if not (enrolled := references.enrolled_people(changes.connection)):
        return
    offered = groups.with_fellows(changes.connection, face_ids)
    for _ in range(_ROUNDS):
        if not _Round(changes, model, enrolled, offered).settle(gallery_size):
            return


class _Round:
    """The first sets are the enrolled people, and the rest are on offer."""

    def __init__(
        self, changes: Edit, model: Model, enrolled: list[int], offered: list[int]
    ) -> None:
        self._changes, self._enrolled, connection = changes, enrolled, changes.connection
        owners = people.people_of(connection, offered)
        ids = [face for face in offered if not owners.get(face, (0, None))[1]]
        ids += groups.known_by(connection, enrolled)
        self._read = read = groups.read_grouped(connection, ids, WEAK, model.width)
        # A group is known by its id, and a single face with its copies by minus the original's.
        keys = np.where(read.people > 0, read.people, -read.originals)
        self._keys = np.concatenate([enrolled, np.setdiff1d(keys, enrolled)])
        order = np.argsort(self._keys)
        self._labels = order[np.searchsorted(self._keys, keys, sorter=order)]
        is_original = read.originals == read.ids
        counted = _preferred(self._labels, ~is_original, read.weak)
        self._sets = Sets(model, read.signatures, counted, len(self._keys))

    def settle(self, gallery_size: int) -> bool:
        """Returns whether anything was claimed."""
        if len(self._keys) == len(self._enrolled):
            return False
        photos, rejected = defaultdict(set), defaultdict(set)
        for label, photo in zip(self._labels.tolist(), self._read.frames.tolist(), strict=True):
            photos[label].add(photo)
        for face, person in self._read.rejected:
            rejected[int(self._labels[self._read.ids.searchsorted(face)])].add(person)
        offers, takers, odds = self._best_takers(gallery_size)
        claimed = False
        for n in np.argsort(-odds)[: int((chance(odds) >= MIN_PROBABILITY).sum())]:
            offer, taker = int(offers[n]), int(takers[n])
            key, person = int(self._keys[offer]), self._enrolled[taker]
            together = cost_of_sharing(len(photos[offer] & photos[taker]))
            refused = person in rejected[offer] or key in rejected[taker]
            if refused or chance(odds[n] - together) < MIN_PROBABILITY:
                continue
            if key > 0:
                self._changes.merge(key, person)
            else:
                faces = self._read.ids[self._labels == offer].tolist()
                self._changes.assign(((face, person) for face in faces), Authority.GROUPING)
            photos[taker] |= photos[offer]
            claimed = True
        return claimed

    def _best_takers(self, gallery_size: int) -> tuple[Ints, Ints, Floats]:
        """Each set on offer, the enrolled person whom it fits best, and the log odds of that."""
        from facesearch.indexer.neighbours import nearest  # FAISS is slow to import.

        sets, count = self._sets, len(self._enrolled)
        offers, rivals = np.arange(count, len(self._keys)), min(_RIVALS, count)
        near = nearest(sets.directions(np.arange(count)), sets.directions(offers), rivals).clip(0)
        evidence = sets.evidence(near.ravel(), np.repeat(offers, rivals)).reshape(near.shape)
        order = np.argsort(-evidence, 1)
        takers, evidence = near[np.arange(len(near)), order[:, 0]], -np.sort(-evidence, 1)
        strangers = strangers_for_each(gallery_size, sets.counts[takers] - 1)
        alone = sets.log_odds(takers, offers, strangers)
        against = np.column_stack([-alone, evidence[:, 1:] - evidence[:, :1]])
        return offers, takers, -np.logaddexp.reduce(against, 1)


def _preferred(labels: Ints, copies: Mask, weak: Mask) -> Ints:
    """The labels, with −1 for a copy or a weak face in a set that has better."""
    rank = 2 * copies.astype(int) + weak
    best = np.full(labels.max() + 1, rank.max())
    np.minimum.at(best, labels, rank)
    return np.where(rank == best[labels], labels, -1)
