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
    weights = [
        _calibrate(bayesian, crowd, signatures, calibrated.people, pooled)
        for pooled in range(1, MOST_POOLED + 1)
    ]
    return projection, bayesian, Calibration(crowd, np.array(weights))


def _calibrate(
    bayesian: JointBayesian, crowd: Floats, signatures: Floats, people: Ints, pooled: int
) -> Floats:
    """Weights that take a score and the query's crowding to a log-likelihood ratio."""
    rng = np.random.default_rng(pooled)
    members = (np.flatnonzero(people == person) for person in range(people.max() + 1))
    queries = np.concatenate(
        [rng.permutation(m)[: len(m) // pooled * pooled].reshape(-1, pooled) for m in members]
    )
    projected = bayesian.project(signatures)
    scores = bayesian.set_scores(projected[queries].mean(1), pooled, projected, 1)
    same = people[queries[:, :1]] == people
    # Low scores of two people are legion and teach little, so they are thinned and weighted.
    rare = same | (scores > np.quantile(scores[::7], 0.995))
    kept = rare | (rng.random(scores.shape, np.float32) < 0.005)
    np.put_along_axis(kept, queries, False, 1)
    truth, weights = same[kept], np.where(rare[kept], 1.0, 200.0)
    if not truth.any():
        return _calibrate(bayesian, crowd, signatures, people, pooled - 1)
    weights /= np.where(truth, weights[truth].sum(), weights[~truth].sum() * PRIOR)
    crowded = crowding(signatures, crowd)[queries].mean(1)[np.nonzero(kept)[0]]
    regression = LogisticRegression(C=1e6, solver="newton-cholesky", tol=1e-10)
    regression.fit(np.column_stack([scores[kept], crowded]).astype(np.float64), truth, weights)
    return np.append(regression.coef_[0], regression.intercept_ - np.log(PRIOR))
