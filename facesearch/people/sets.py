"""Evidence between sets of faces, in a form that is quick to update as sets join."""

import copy
import math

import numpy as np

from facesearch.arrays import Floats, Ints
from facesearch.model.folder import Model
from facesearch.model.maths import unit
from facesearch.model.scoring import MOST_POOLED, SECOND_FACE

_BLOCK = 4096
OFTEN_TOGETHER = 3
"""Two sets that share this many photos are two people, however alike."""


def cost_of_sharing(photos: int) -> float:
    """The log odds against two sets that are together in so many photos being one person."""
    return SECOND_FACE * photos if photos < OFTEN_TOGETHER else math.inf


class Sets:
    """Each set is the mean of its faces in Joint Bayesian's coordinates, and their number."""

    def __init__(self, model: Model, signatures: Floats, labels: Ints, count: int) -> None:
        """Face i is in set `labels[i]`, or in none if that is negative."""
        self._calibration = model.calibration
        sizes = range(1, MOST_POOLED + 1)
        terms = [[model.bayesian.terms(n, m) for m in sizes] for n in sizes]
        self._terms = [
            np.array([[t[k] for t in row] for row in terms], np.float32) for k in range(4)
        ]
        self.counts = np.bincount(labels[labels >= 0], minlength=count)
        # In half precision, since these are most of the memory that grouping takes.
        self.means = np.zeros((count, signatures.shape[1]), np.float16)
        self.hubness = np.zeros(count, np.float32)
        chosen = np.flatnonzero(labels >= 0)
        chosen = chosen[np.argsort(labels[chosen], kind="stable")]
        for start in range(0, len(chosen), _BLOCK):
            block = chosen[start : start + _BLOCK]
            faces = signatures[block].astype(np.float32)
            which, starts = np.unique(labels[block], return_index=True)
            sums = np.add.reduceat(model.bayesian.project(faces), starts)
            self.means[which] += sums / self.counts[which, None]
            self.hubness[which] += (
                np.add.reduceat(model.hubness(faces), starts) / self.counts[which]
            )

    def directions(self, which: Ints) -> Floats:
        """Unit vectors, whose nearest neighbours are the sets worth scoring."""
        return unit(self._means(which))

    def log_odds(self, a: Ints, b: Ints, candidates: Floats | float) -> Floats:
        """That sets a[i] and b[i] are one person, among so many candidates."""
        odds, among = np.empty(len(a), np.float32), np.broadcast_to(candidates, len(a))
        for start in range(0, len(a), _BLOCK):
            x, y = a[part := slice(start, start + _BLOCK)], b[part]
            odds[part] = self._calibration.log_odds(
                self._evidence(x, y), among[part], *self._sizes(x, y)
            )
        return odds

    def log_odds_of(self, a: int, b: int, candidates: float) -> float:
        return float(
            self._calibration.log_odds(self._evidence(a, b), candidates, *self._sizes(a, b))
        )

    def _means(self, which: Ints | int) -> Floats:
        return self.means[which].astype(np.float32)

    def _sizes(self, a: Ints | int, b: Ints | int) -> tuple[Ints, Ints]:
        return np.minimum(self.counts[a], MOST_POOLED), np.minimum(self.counts[b], MOST_POOLED)

    def evidence(self, a: Ints, b: Ints) -> Floats:
        """The log-likelihood ratio that sets a[i] and b[i] are one person, for each i."""
        starts = range(0, len(a), _BLOCK)
        parts = [self._evidence(a[n : n + _BLOCK], b[n : n + _BLOCK]) for n in starts]
        return np.concatenate([np.zeros(0), *parts])

    def _evidence(self, a: Ints | int, b: Ints | int) -> Floats:
        n, m = self._sizes(a, b)
        cross, own_x, own_y, constant = (table[n - 1, m - 1] for table in self._terms)
        x, y = self._means(a), self._means(b)
        scores = np.vecdot(x, cross * y - own_x * x) - np.vecdot(y, own_y * y) + constant
        hubness = np.asarray(self.hubness[a] + self.hubness[b]) / 2
        return self._calibration.evidence(scores, hubness, n, m)

    def without(self, which: Ints, others: Ints) -> None:
        """Take from each of these sets the faces of another, which it holds too."""
        rest = self.counts[which] - self.counts[others]
        share = self.counts[others] / np.maximum(rest, 1)
        self.means[which] += share[:, None] * (self._means(which) - self._means(others))
        self.hubness[which] += share * (self.hubness[which] - self.hubness[others])
        self.counts[which] = rest

    def select(self, which: Ints) -> Sets:
        """A copy that has these sets, each as often as it is given."""
        chosen = copy.copy(self)
        chosen.counts, chosen.means = self.counts[which], self.means[which]
        chosen.hubness = self.hubness[which]
        return chosen

    def absorb(self, a: int, b: int) -> None:
        """Move set b's faces into set a."""
        self.counts[a] += self.counts[b]
        share = float(self.counts[b] / self.counts[a])
        self.means[a] += share * (self._means(b) - self._means(a))
        self.hubness[a] += share * (self.hubness[b] - self.hubness[a])
