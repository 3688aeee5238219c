"""The steps around Joint Bayesian: PCA before it, and the calibrated probability after."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from facesearch.arrays import Floats
from facesearch.model.maths import unit

SIGNATURE_WIDTH = 180
MOST_POOLED = 4
"""More photos of a person than this count as this many, since they are never independent."""
_NEIGHBOURS = 16


@dataclass(frozen=True)
class Projection:
    """PCA from the extractor's features to unit signatures."""

    centre: Floats  # (width,)
    components: Floats  # (width, SIGNATURE_WIDTH)

    def signatures(self, features: Floats) -> Floats:
        return unit((unit(features) - self.centre) @ self.components)


def crowding(signatures: Floats, crowd: Floats) -> Floats:
    """How much each signature resembles strangers: its mean cosine to its nearest in `crowd`.

    Blurs, profiles and babies look alike to the network, so they score high against one another.
    """
    return np.partition(signatures @ crowd.T, -_NEIGHBOURS)[:, -_NEIGHBOURS:].mean(1)


@dataclass(frozen=True)
class Calibration:
    """Turns a score into evidence: the log-likelihood ratio that held-out people bear out."""

    crowd: Floats  # (k, SIGNATURE_WIDTH) unit centres of clusters of faces
    weights: Floats  # (MOST_POOLED, 3): for a query by 1, 2, … faces, of score, crowding and 1

    def evidence(self, scores: Floats, crowded: Floats | float, pooled: int = 1) -> Floats:
        weights = self.weights[min(pooled, MOST_POOLED) - 1]
        return weights[0] * scores + (weights[1] * crowded + weights[2])


def probability(evidence: Floats, candidates: int) -> Floats:
    """That a face is the query's person, at prior odds of one to `candidates`."""
    return np.exp(-np.logaddexp(0, np.log(max(candidates, 1)) - evidence.astype(np.float64)))
