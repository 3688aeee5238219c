"""The steps around Joint Bayesian: PCA before it, and the calibrated probability after."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from facesearch.arrays import Floats, Ints
from facesearch.model.maths import unit

SIGNATURE_WIDTH = 180
MOST_POOLED = 4
"""More photos of a person than this count as this many, since they are never independent."""
SECOND_FACE = 4.0
"""The log odds against one person being in a photo twice, as in a mirror or a collage."""
_NEIGHBOURS = 4
_SHARPNESS = 16
_ALL_TYPE, _FADE = 0.55, 0.2
# The faces that someone compares tend to be of one age and kind, and so more alike than strangers.
_LEAST_ODDS = 20
_MOST_EXPECTED, _FEWEST_CANDIDATES = 10, 300
_RELATIVES = 1.0
"""How many faces of close relatives are expected for each of a person's own."""


class Cosines(NamedTuple):
    """Thresholds on the cosine between two signatures. A model's manifest may give its own."""

    copy: float = 0.94  # one face in two copies of a photo, however ordinary the face is
    edited_copy: float = 0.8  # the least for one face after an edit or a heavy resize
    odd_one_out: float = 0.4  # to the mean of a person's other faces; below it, a face is checked


@dataclass(frozen=True)
class Projection:
    """PCA from the extractor's features to unit signatures.

    Each is then shifted away from the cohort centroids that it resembles, which leaves more of what
    tells two similar people apart. Faces close to a centroid, such as babies', are not shifted,
    since the shift would hide their hubness.
    """

    centre: Floats  # (width,)
    components: Floats  # (width, SIGNATURE_WIDTH)
    types: Floats  # (k, SIGNATURE_WIDTH) the cohort centroids, under their stored name
    pull: Floats  # (1,) how far

    def signatures(self, features: Floats) -> Floats:
        reduced = unit((unit(features) - self.centre) @ self.components)
        likeness = np.exp(_SHARPNESS * (reduced @ self.types.T))
        typical = likeness @ self.types / likeness.sum(-1, keepdims=True)
        apart = np.clip((_ALL_TYPE - np.vecdot(reduced, typical)) / _FADE, 0, 1)
        return unit(reduced - self.pull * apart[..., None] * typical)

    def hubness(self, signatures: Floats) -> Floats:
        """How much each signature resembles strangers: the fifth power of its mean cosine to its
        nearest centroids, which is small for ordinary faces.

        Blurs, profiles and babies look alike to the network, so they score high together.
        """
        nearest = min(_NEIGHBOURS, len(self.types))
        return np.partition(signatures @ self.types.T, -nearest)[:, -nearest:].mean(1) ** 5


@dataclass(frozen=True)
class Calibration:
    """Turns a score into evidence: the log-likelihood ratio that held-out people bear out."""

    weights: Floats  # (MOST_POOLED, MOST_POOLED, 3): by the sets' sizes, of score, hubness and 1
    # Likewise, of evidence and 1: the log-likelihood ratio of one person to two close relatives.
    # A model folder that lacks them takes no one for a relative.
    relatives: Floats = field(
        default_factory=lambda: np.tile([1.0, 30.0], (MOST_POOLED,) * 2 + (1,))
    )

    def evidence(
        self, scores: Floats, hubness: Floats | float, n: Ints | int = 1, m: Ints | int = 1
    ) -> Floats:
        """For the scores of sets of `n` faces against sets of `m`, both up to MOST_POOLED."""
        slope, cost, constant = self.weights[n - 1, m - 1].T
        return slope * scores + (cost * hubness + constant)

    def log_odds(
        self, evidence: Floats, candidates: Floats | float, n: Ints | int = 1, m: Ints | int = 1
    ) -> Floats:
        """That faces are one person's, and neither a relative's nor one of `candidates` strangers'.

        odds = 1 / (strangers / their likelihood ratio + relatives / theirs)
        """
        slope, constant = self.relatives[n - 1, m - 1].T
        strangers = np.log(np.maximum(candidates, _LEAST_ODDS)) - evidence
        return -np.logaddexp(strangers, np.log(_RELATIVES) - (slope * evidence + constant))

    def probability(self, evidence: Floats, candidates: float) -> Floats:
        """For the evidence of one face against another."""
        return chance(self.log_odds(evidence, candidates))


def strangers_for_each(size: float, sure: Ints | int) -> Floats:
    """How many of `size` faces are other people's for each that is one person's, given how many are
    surely theirs. Someone who is there several times is likely to be there again."""
    return size / np.minimum(1 + sure, np.clip(size / _FEWEST_CANDIDATES, 1, _MOST_EXPECTED))


def chance(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -np.asarray(log_odds, np.float64)))
