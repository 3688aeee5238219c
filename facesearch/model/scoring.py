"""The steps around Joint Bayesian: PCA before it, and the calibrated probability after."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from facesearch.arrays import Floats, Ints
from facesearch.defaults import MIN_PROBABILITY
from facesearch.model.maths import unit

SIGNATURE_WIDTH = 180
MOST_POOLED = 4
"""More photos of a person than this count as this many, since they are never independent."""
TWIN_COSINE = 0.94
"""Signatures this close are of one face in two copies of a photo, however ordinary it is."""
_NEIGHBOURS = 4
_SHARPNESS = 16
_ALL_TYPE, _FADE = 0.55, 0.2
_MOST_EXPECTED = 10
# The faces that someone compares tend to be of one age and kind, and so more alike than strangers.
_LEAST_ODDS = 20
_FEWEST_CANDIDATES = 300


@dataclass(frozen=True)
class Projection:
    """PCA from the extractor's features to unit signatures.

    Each is then moved away from the common types of face that it resembles, which leaves more
    of what tells two people of one type apart. A face that is little but its type, as a baby's
    is, stays, so that its crowding still shows.
    """

    centre: Floats  # (width,)
    components: Floats  # (width, SIGNATURE_WIDTH)
    types: Floats  # (k, SIGNATURE_WIDTH) unit centres of clusters of faces
    pull: Floats  # (1,) how far

    def signatures(self, features: Floats) -> Floats:
        reduced = unit((unit(features) - self.centre) @ self.components)
        likeness = np.exp(_SHARPNESS * (reduced @ self.types.T))
        typical = likeness @ self.types / likeness.sum(-1, keepdims=True)
        apart = np.clip((_ALL_TYPE - np.vecdot(reduced, typical)) / _FADE, 0, 1)
        return unit(reduced - self.pull * apart[..., None] * typical)

    def crowding(self, signatures: Floats) -> Floats:
        """How much each signature resembles strangers: the fifth power of its mean cosine to its
        nearest types, which is small for ordinary faces.

        Blurs, profiles and babies look alike to the network, so they score high together.
        """
        nearest = min(_NEIGHBOURS, len(self.types))
        return np.partition(signatures @ self.types.T, -nearest)[:, -nearest:].mean(1) ** 5


@dataclass(frozen=True)
class Calibration:
    """Turns a score into evidence: the log-likelihood ratio that held-out people bear out."""

    weights: Floats  # (MOST_POOLED, MOST_POOLED, 3): by the sets' sizes, of score, crowding and 1

    def evidence(
        self, scores: Floats, crowded: Floats | float, n: Ints | int = 1, m: Ints | int = 1
    ) -> Floats:
        """For the scores of sets of `n` faces against sets of `m`, both up to MOST_POOLED."""
        slope, cost, constant = self.weights[n - 1, m - 1].T
        return slope * scores + (cost * crowded + constant)


def probability(evidence: Floats, candidates: float) -> Floats:
    """That a face is the query's person, at prior odds of one to `candidates`, or to twenty."""
    return np.exp(
        -np.logaddexp(0, np.log(max(candidates, _LEAST_ODDS)) - evidence.astype(np.float64))
    )


def search_probability(evidence: Floats, size: int) -> Floats:
    """For the best faces of a gallery of `size`, in which one face of the person is expected.

    Someone who is surely there several times is likely to be there again, so each sure match
    raises that number. It stops at ten, as relatives gain from it too.
    """
    sure = int((probability(evidence, size) >= MIN_PROBABILITY).sum())
    expected = min(1 + sure, _MOST_EXPECTED, max(size / _FEWEST_CANDIDATES, 1))
    return probability(evidence, size / expected)
