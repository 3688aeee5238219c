"""Fits PCA, Joint Bayesian and the calibration on people whom the network never saw."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from facesearch.arrays import Floats, Ints, Mask
from facesearch.model.joint_bayesian import JointBayesian, fit_covariances, shrink
from facesearch.model.maths import unit
from facesearch.model.scoring import MOST_POOLED, SIGNATURE_WIDTH, Calibration, Projection, crowding

SHRINK_BETWEEN = 0.8
SHRINK_WITHIN = 0.9
CROWD = 1024
# The share of true pairs in the fit. It decides where the line is most exact: at the strength
# of evidence that a gallery of some thousands needs.
PRIOR = 2e-4


@dataclass(frozen=True)
class Sample:
    """Faces as the extractor sees them, each once as it is and once made worse."""

    features: Floats  # (2, n, width)
    people: Ints  # (n,) from 0

    def __getitem__(self, which: Mask) -> "Sample":
        return Sample(
            self.features[:, which], np.unique(self.people[which], return_inverse=True)[1]
        )

    def mixed(self, share: float) -> Floats:
        """(n, width), with a seeded `share` of the faces made worse."""
        worse = np.random.default_rng(0).random(len(self.people)) < share
        return np.where(worse[:, None], self.features[1], self.features[0])


def fit_scoring(held_out: Sample, unnamed: Floats) -> tuple[Projection, JointBayesian, Calibration]:
    """Half of the people fit the scores, and the other half calibrate them.

    `unnamed` are (n, width) features of faces of every kind, from which the crowd is drawn.
    """
    fitted, calibrated = held_out[held_out.people % 2 == 0], held_out[held_out.people % 2 == 1]
    features = unit(fitted.mixed(0.2))
    centre = features.mean(0)
    components = np.linalg.eigh(np.cov(features.T))[1][:, ::-1][:, :SIGNATURE_WIDTH]
    projection = Projection(centre, components.astype(np.float32))

    signatures = projection.signatures(features).astype(np.float64)
    between, within = fit_covariances(signatures - signatures.mean(0), fitted.people)
    bayesian = JointBayesian.from_covariances(
        signatures.mean(0), shrink(between, SHRINK_BETWEEN), shrink(within, SHRINK_WITHIN)
    )

    everyone = projection.signatures(unnamed)
    clusters = KMeans(
        min(CROWD, len(everyone) // 2), init="random", n_init=1, max_iter=20, random_state=0
    )
    crowd = unit(clusters.fit(everyone).cluster_centers_)
    signatures = projection.signatures(calibrated.mixed(0.25))
    weights = np.zeros((MOST_POOLED, MOST_POOLED, 3))
    for n in range(1, MOST_POOLED + 1):
        for m in range(1, n + 1):
            fitted_line = _calibrate(bayesian, crowd, signatures, calibrated.people, n, m)
            weights[n - 1, m - 1] = weights[m - 1, n - 1] = fitted_line
    return projection, bayesian, Calibration(crowd, weights)


def _calibrate(
    bayesian: JointBayesian, crowd: Floats, signatures: Floats, people: Ints, n: int, m: int
) -> Floats:
    """Weights that take the score of n faces against m, and crowding, to a log-likelihood ratio."""
    rng = np.random.default_rng([n, m])
    members = [rng.permutation(np.flatnonzero(people == p)) for p in range(people.max() + 1)]
    first, second = (
        np.concatenate([ids[::way][: len(ids) // size * size].reshape(-1, size) for ids in members])
        for size, way in ((n, 1), (m, -1))
    )
    projected = bayesian.project(signatures)
    scores = bayesian.set_scores(projected[first].mean(1), n, projected[second].mean(1), m)
    same = people[first[:, :1]] == people[second[:, 0]]
    # Low scores of two people are legion and teach little, so they are thinned and weighted.
    top = max(0.005, min(20_000 / scores.size, 1))
    rare = same | (scores >= np.quantile(scores[::7], 1 - top) if top < 1 else True)
    rows, columns = np.nonzero(rare | (rng.random(scores.shape, np.float32) < 0.005))
    apart = (first[rows, :, None] != second[columns, None]).all((1, 2))
    rows, columns = rows[apart], columns[apart]
    truth, weights = same[rows, columns], np.where(rare[rows, columns], 1.0, 200.0)
    if truth.sum() < 5 and n > 1:  # too few people have so many photos
        return _calibrate(bayesian, crowd, signatures, people, n - 1, min(m, n - 1))
    weights /= np.where(truth, weights[truth].sum(), weights[~truth].sum() * PRIOR)
    crowded = crowding(signatures, crowd)[first].mean(1)[rows]
    inputs = np.column_stack([scores[rows, columns], crowded]).astype(np.float64)
    regression = LogisticRegression(C=1e6, solver="newton-cholesky", tol=1e-10)
    regression.fit(inputs, truth, weights)
    return np.append(regression.coef_[0], regression.intercept_ - np.log(PRIOR))
