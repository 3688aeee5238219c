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
_BANDS = (0.3, 0.6, 0.8, 0.9, 0.95, 0.98)  # quantiles
_ONE_PERSON_ABOVE = 0.75  # a cosine of the teacher's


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


@dataclass(frozen=True)
class Everyone:
    """Faces of every age and kind, with no names."""

    features: Floats  # (n, width)
    teacher: Floats  # (n, d) unit signatures, which tell when two are one person


def fit_scoring(
    held_out: Sample, everyone: Everyone
) -> tuple[Projection, JointBayesian, Calibration]:
    """Half of the people fit the scores, and the other half calibrate them.

    Two thirds of `everyone` make the crowd. The rest are strangers to one another in the
    calibration, since celebrities alone cannot show how alike two babies look.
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

    unnamed, third = projection.signatures(everyone.features), len(everyone.features) // 3
    clusters = KMeans(min(CROWD, third), init="random", n_init=1, max_iter=20, random_state=0)
    crowd = unit(clusters.fit(unnamed[third:]).cluster_centers_)
    scorer = _Scorer(bayesian, crowd)
    strangers = scorer.strangers(unnamed[:third], everyone.teacher[:third])

    signatures = projection.signatures(calibrated.mixed(0.25))
    singles = scorer.trials(signatures, calibrated.people, 1, 1)
    plain, wary = _regress(singles), _regress(singles, *strangers)
    # The strangers have one photo each, so sets take the change that they made for pairs.
    stretch, shift = (wary[0] / plain[0], 1, 1), (0, *(wary - plain)[1:])
    weights = np.zeros((MOST_POOLED, MOST_POOLED, 3))
    for n in range(1, MOST_POOLED + 1):
        for m in range(1, n + 1):
            line = plain if n == 1 else _regress(scorer.trials(signatures, calibrated.people, n, m))
            weights[n - 1, m - 1] = weights[m - 1, n - 1] = line * stretch + shift
    return projection, bayesian, Calibration(crowd, weights)


@dataclass(frozen=True)
class _Trials:
    inputs: Floats  # (n, 2): score and crowding
    same: Mask
    weights: Floats


@dataclass(frozen=True)
class _Scorer:
    bayesian: JointBayesian
    crowd: Floats

    def trials(self, signatures: Floats, people: Ints, n: int, m: int) -> _Trials:
        """Sets of n faces against sets of m that share no face with them."""
        rng = np.random.default_rng([n, m])
        members = [rng.permutation(np.flatnonzero(people == p)) for p in range(people.max() + 1)]
        first, second = (
            np.concatenate(
                [ids[::way][: len(ids) // size * size].reshape(-1, size) for ids in members]
            )
            for size, way in ((n, 1), (m, -1))
        )
        projected = self.bayesian.project(signatures)
        scores = self.bayesian.set_scores(projected[first].mean(1), n, projected[second].mean(1), m)
        same = people[first[:, :1]] == people[second[:, 0]]
        rows, columns, weights = _thin(scores, same)
        apart = (first[rows, :, None] != second[columns, None]).all((1, 2))
        rows, columns = rows[apart], columns[apart]
        if same[rows, columns].sum() < 5 and n > 1:  # too few people have so many photos
            return self.trials(signatures, people, n - 1, min(m, n - 1))
        crowded = crowding(signatures, self.crowd)[first].mean(1)[rows]
        return _Trials(
            np.column_stack([scores[rows, columns], crowded]),
            same[rows, columns],
            weights[apart] / weights.sum(),
        )

    def strangers(self, signatures: Floats, teacher: Floats) -> list[_Trials]:
        """Pairs within each band of crowding, as an album of babies holds other babies."""
        crowded, bands = crowding(signatures, self.crowd), []
        order = np.argsort(crowded)
        for band in np.split(order, (len(order) * np.array(_BANDS)).astype(int)):
            if len(band) < 2:
                continue
            scores = self.bayesian.scores(signatures[band], signatures[band])
            rows, columns, weights = _thin(scores, np.zeros(scores.shape, bool))
            two = (teacher[band] @ teacher[band].T)[rows, columns] < _ONE_PERSON_ABOVE
            inputs = np.column_stack([scores[rows, columns], crowded[band][rows]])
            bands.append(
                _Trials(
                    inputs[two],
                    np.zeros(two.sum(), bool),
                    weights[two] / weights.sum() / len(_BANDS),
                )
            )
        return bands


def _thin(scores: Floats, same: Mask) -> tuple[Ints, Ints, Floats]:
    """Low scores of two people are legion and teach little, so a weighted few stand for them."""
    share = float(np.clip(20_000 / scores.size, 0.005, 1))
    rare = same | (scores >= np.quantile(scores[::7], 1 - share))
    rows, columns = np.nonzero(
        rare | (np.random.default_rng(0).random(scores.shape, np.float32) < share)
    )
    return rows, columns, np.where(rare[rows, columns], 1, 1 / share)


def _regress(*parts: _Trials) -> Floats:
    """The weights that take a score, crowding and 1 to a log-likelihood ratio."""
    inputs, same = (
        np.concatenate([p.inputs for p in parts]),
        np.concatenate([p.same for p in parts]),
    )
    weights = np.concatenate([part.weights for part in parts])
    weights /= np.where(same, weights[same].sum(), weights[~same].sum() * PRIOR)
    regression = LogisticRegression(C=1e6, solver="newton-cholesky", tol=1e-10)
    regression.fit(inputs.astype(np.float64), same, weights)
    return np.append(regression.coef_[0], regression.intercept_ - np.log(PRIOR))
