"""Joint Bayesian face comparison (Chen, Cao, Wang, Wen and Sun, 2012).

A signature is mean + μ + ε, with μ ~ N(0, between) drawn once for each person and
ε ~ N(0, within) for each photo. In the coordinates where `within` is the identity and `between`
is diag(ψ), every likelihood ratio is a sum over dimensions.
"""

from dataclasses import dataclass

import numpy as np

from facesearch.arrays import Floats, Ints
from facesearch.model.maths import group_means


def fit_covariances(signatures: Floats, people: Ints, rounds: int = 30) -> tuple[Floats, Floats]:
    """The between- and within-person covariances of centred (n, d) signatures, by EM."""
    counts, means = np.bincount(people), group_means(signatures, people)
    spread = signatures - means[people]
    scatter = spread.T @ spread
    ridge = 1e-6 * signatures.var() * np.eye(signatures.shape[1])
    between, within = means.T @ means / len(means) + ridge, scatter / len(signatures) + ridge
    for _ in range(rounds):
        new_between, new_within = np.zeros_like(between), scatter.copy()
        for count in np.unique(counts):
            group = means[counts == count]
            gain = np.linalg.solve(between + within / count, between)
            identity, doubt = group @ gain, len(group) * (between - between @ gain)
            new_between += identity.T @ identity + doubt
            new_within += count * ((group - identity).T @ (group - identity) + doubt)
        between = (new_between + new_between.T) / (2 * len(means)) + ridge
        within = (new_within + new_within.T) / (2 * len(signatures)) + ridge
    return between, within


def shrink(covariance: Floats, amount: float) -> Floats:
    """Move a covariance toward the multiple of the identity with the same trace."""
    sphere = np.trace(covariance) / len(covariance) * np.eye(len(covariance))
    return (1 - amount) * covariance + amount * sphere


@dataclass(frozen=True)
class JointBayesian:
    mean: Floats  # (d,)
    axes: Floats  # (d, d)
    psi: Floats  # (d,)

    @classmethod
    def from_covariances(cls, mean: Floats, between: Floats, within: Floats) -> JointBayesian:
        whiten = np.linalg.inv(np.linalg.cholesky(within)).T
        psi, turn = np.linalg.eigh(whiten.T @ between @ whiten)
        arrays = mean, (whiten @ turn)[:, ::-1], np.maximum(psi[::-1], 1e-6)
        return cls(*(array.astype(np.float32) for array in arrays))

    def project(self, signatures: Floats) -> Floats:
        return (signatures - self.mean) @ self.axes

    def scores(self, a: Floats, b: Floats) -> Floats:
        """The (n, m) log-likelihood ratios of one person to two, for (n, d) and (m, d)."""
        return self.set_scores(self.project(a), 1, self.project(b), 1)

    def pair_scores(self, a: Floats, b: Floats) -> Floats:
        """The (n,) log-likelihood ratios of each row of `a` with the same row of `b`."""
        x, y = self.project(a), self.project(b)
        cross, own, _, constant = self.terms(1, 1)
        return (x * y) @ cross - (x * x + y * y) @ own + constant

    def set_scores(self, x: Floats, x_count: float, y: Floats, y_count: float) -> Floats:
        """The (n, m) log-likelihood ratios of sets of faces, from each set's projected mean."""
        cross, x_own, y_own, constant = self.terms(x_count, y_count)
        return (x * cross) @ y.T - ((x * x) @ x_own - constant)[:, None] - (y * y) @ y_own

    def terms(self, n: float, m: float) -> tuple[Floats, Floats, Floats, float]:
        """The weights of xy, −x² and −y², and the constant, for means of n and of m faces."""
        # Beside terms that cancel, k faces with sum s have log-likelihood
        # ½·Σ [ψ/(kψ+1)·s² − log(kψ+1)].
        x, y, both = (k * self.psi + 1 for k in (n, m, n + m))
        return (
            n * m * self.psi / both,
            n * n / 2 * (self.psi / x - self.psi / both),
            m * m / 2 * (self.psi / y - self.psi / both),
            float(np.log(x * y / both).sum()) / 2,
        )

    def keys(self, signatures: Floats) -> Floats:
        """Vectors to index: a face's score is a constant minus its key's squared distance to
        the query's probe, so the nearest keys are the best matches. For a query by several
        faces, this holds nearly."""
        return self.project(signatures) * np.sqrt(self.terms(1, 1)[2])

    def key_spread(self) -> Floats:
        """The (d,) standard deviations of keys."""
        return np.sqrt((1 + self.psi) * self.terms(1, 1)[2])

    def probe(self, signatures: Floats, count: int) -> Floats:
        """The (d,) vector to search for, given (n, d) signatures of one person that are
        worth `count` independent ones."""
        cross, _, own, _ = self.terms(count, 1)
        return self.project(signatures).mean(0) * cross / (2 * own) * np.sqrt(self.terms(1, 1)[2])
