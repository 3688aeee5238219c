"""Fits the step from a score to a probability, on people whom the network never saw."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from facesearch.arrays import Floats, Ints, Mask
from facesearch.model.folder import Model
from facesearch.model.joint_bayesian import JointBayesian
from facesearch.model.maths import group_means, unit
from facesearch.model.scoring import MOST_POOLED, Calibration, Projection
from facesearch.training.relatives import moved_toward, resemblances

CROWD = 1024
_PEOPLE_PER_CENTRE = 8  # so that no centre is one person's own
# The share of true pairs in the fit. It decides where the line is most exact: at the strength
# of evidence that a gallery of some thousands needs.
PRIOR = 2e-4
_BANDS = (0.3, 0.6, 0.8, 0.9, 0.95, 0.98)  # quantiles
_FEWEST_TRIALS = 5
_ONE_PERSON_ABOVE = 0.75  # a cosine of the teacher's


@dataclass(frozen=True)
class Sample:
    """Faces as the extractor sees them, each once as it is and once made worse."""

    features: Floats  # (2, n, width)
    people: Ints  # (n,) from 0

    def __getitem__(self, which: Mask) -> Sample:
        return Sample(
            self.features[:, which], np.unique(self.people[which], return_inverse=True)[1]
        )

    def halves(self) -> tuple[Sample, Sample]:
        return self[self.people % 2 == 0], self[self.people % 2 == 1]

    def mixed(self, share: float) -> Floats:
        """(n, width), with a seeded `share` of the faces made worse."""
        worse = np.random.default_rng(0).random(len(self.people)) < share
        return np.where(worse[:, None], self.features[1], self.features[0])


@dataclass(frozen=True)
class Everyone:
    """Training faces of every age and kind, in random order.

    Two thirds make the crowd. The rest are strangers to one another in the calibration, since
    celebrities alone cannot show how alike two babies look.
    """

    features: Floats  # (n, width)
    people: Ints  # (n,) −1 for a face with no name
    teacher: Floats  # (n, d) unit signatures, which tell when two with no name are one person

    def centres(self, projection: Projection) -> Floats:
        """The unit centres of clusters of the crowd's signatures."""
        crowd = slice(len(self.people) // 3, None)
        people = len(np.unique(self.people[crowd])) + np.count_nonzero(self.people[crowd] < 0)
        count = int(np.clip(people // _PEOPLE_PER_CENTRE, 1, CROWD))
        clusters = KMeans(count, init="random", n_init=1, max_iter=20, random_state=0)
        return unit(clusters.fit(projection.signatures(self.features[crowd])).cluster_centers_)


def calibrate(
    projection: Projection, bayesian: JointBayesian, held_out: Sample, everyone: Everyone
) -> Calibration:
    """On the half of the people who did not fit Joint Bayesian."""
    calibrated = held_out.halves()[1]
    scorer, third = _Scorer(projection, bayesian), len(everyone.people) // 3
    strangers = scorer.strangers(projection.signatures(everyone.features[:third]), everyone)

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
    return Calibration(
        weights, _against_relatives(scorer, Calibration(weights), signatures, calibrated.people)
    )


def _against_relatives(
    scorer: _Scorer, calibration: Calibration, signatures: Floats, people: Ints
) -> Floats:
    """For each pair of set sizes, the line from evidence to the log odds of a person against
    a made-up relative. Each person lends their photos to a relative of the one before them."""
    means, rng = group_means(signatures, people), np.random.default_rng(0)
    related = moved_toward(signatures, people, np.roll(means, 1, 0), resemblances(len(means), rng))
    lines = np.zeros((MOST_POOLED, MOST_POOLED, 2))
    for n in range(1, MOST_POOLED + 1):
        for m in range(1, n + 1):
            own, theirs = scorer.own_and_relatives(signatures, related, people, n, m)
            if min(len(own), len(theirs)) >= _FEWEST_TRIALS or n == 1:
                scores, hubness = np.concatenate([own, theirs]).T
                evidence = calibration.evidence(scores, hubness, n, m)
                regression = LogisticRegression(class_weight="balanced")
                regression.fit(evidence[:, None], np.arange(len(evidence)) < len(own))
                line = regression.coef_.item(), regression.intercept_.item()
            lines[n - 1, m - 1] = lines[m - 1, n - 1] = line
    return lines


def adjust(model: Model, held_out: Sample) -> Calibration:
    """The model's calibration, made warier if a few people's faces show that it should be."""
    signatures = model.projection.signatures(held_out.mixed(0.25))
    trials = _Scorer(model.projection, model.bayesian).trials(signatures, held_out.people, 1, 1)
    shifts = np.linspace(0, -10, 101)
    logits = model.calibration.evidence(*trials.inputs.T) + np.log(PRIOR) + shifts[:, None]
    costs = np.logaddexp(0, np.where(trials.same, -logits, logits)) @ _balanced(trials)
    weights = np.add(model.calibration.weights, (0, 0, shifts[costs.argmin()]))
    return replace(model.calibration, weights=weights)


@dataclass(frozen=True)
class _Trials:
    inputs: Floats  # (n, 2): score and hubness
    same: Mask
    weights: Floats


@dataclass(frozen=True)
class _Scorer:
    projection: Projection
    bayesian: JointBayesian

    def trials(self, signatures: Floats, people: Ints, n: int, m: int) -> _Trials:
        """Sets of n faces against sets of m that share no face with them."""
        first, second = _sets(people, n, m)
        projected = self.bayesian.project(signatures)
        scores = self.bayesian.set_scores(projected[first].mean(1), n, projected[second].mean(1), m)
        same = people[first[:, :1]] == people[second[:, 0]]
        rows, columns, weights = _thin(scores, same)
        apart = (first[rows, :, None] != second[columns, None]).all((1, 2))
        rows, columns = rows[apart], columns[apart]
        if (
            same[rows, columns].sum() < _FEWEST_TRIALS and n > 1
        ):  # too few people have so many photos
            return self.trials(signatures, people, n - 1, min(m, n - 1))
        hubness = self.projection.hubness(signatures)[first].mean(1)[rows]
        return _Trials(
            np.column_stack([scores[rows, columns], hubness]),
            same[rows, columns],
            weights[apart] / weights.sum(),
        )

    def own_and_relatives(
        self, signatures: Floats, related: Floats, people: Ints, n: int, m: int
    ) -> tuple[Floats, Floats]:
        """(trials, 2) scores and hubness: of sets of one person, and of a person and their
        relative, whose faces are the next person's in `related`."""
        first, second = _sets(people, n, m)
        ours, hubness = (
            self.bayesian.project(signatures)[first].mean(1),
            self.projection.hubness(signatures),
        )
        found = []
        for faces, step in ((signatures, 0), (related, 1)):
            theirs = self.bayesian.project(faces)[second].mean(1)
            rows, columns = np.nonzero(people[first[:, :1]] + step == people[second[:, 0]])
            apart = (first[rows, :, None] != second[columns, None]).all((1, 2))
            scores = self.bayesian.set_scores(ours, n, theirs, m)[rows, columns]
            found.append(np.column_stack([scores, hubness[first].mean(1)[rows]])[apart])
        return found[0], found[1]

    def strangers(self, signatures: Floats, everyone: Everyone) -> list[_Trials]:
        """Pairs within each band of hubness, as an album of babies holds other babies."""
        hubness, bands = self.projection.hubness(signatures), []
        order = np.argsort(hubness)
        for band in np.split(order, (len(order) * np.array(_BANDS)).astype(int)):
            if len(band) < 2:
                continue
            scores = self.bayesian.scores(signatures[band], signatures[band])
            rows, columns, weights = _thin(scores, np.zeros(scores.shape, bool))
            teacher, people = everyone.teacher[band], everyone.people[band]
            two = (teacher @ teacher.T)[rows, columns] < _ONE_PERSON_ABOVE
            two &= (people[rows] != people[columns]) | (people[rows] < 0)
            inputs = np.column_stack([scores[rows, columns], hubness[band][rows]])
            bands.append(
                _Trials(
                    inputs[two],
                    np.zeros(two.sum(), bool),
                    weights[two] / weights.sum() / len(_BANDS),
                )
            )
        return bands


def _sets(people: Ints, n: int, m: int) -> tuple[Ints, Ints]:
    """Seeded sets of n faces of one person, and of m, drawn from opposite ends of their faces."""
    rng = np.random.default_rng([n, m])
    members = [rng.permutation(np.flatnonzero(people == p)) for p in range(people.max() + 1)]
    first, second = (
        np.concatenate([ids[::way][: len(ids) // size * size].reshape(-1, size) for ids in members])
        for size, way in ((n, 1), (m, -1))
    )
    return first, second


def _thin(scores: Floats, same: Mask) -> tuple[Ints, Ints, Floats]:
    """Low scores of two people are legion and teach little, so a weighted few stand for them."""
    share = float(np.clip(20_000 / scores.size, 0.005, 1))
    rare = same | (scores >= np.quantile(scores[::7], 1 - share))
    rows, columns = np.nonzero(
        rare | (np.random.default_rng(0).random(scores.shape, np.float32) < share)
    )
    return rows, columns, np.where(rare[rows, columns], 1, 1 / share)


def _balanced(trials: _Trials) -> Floats:
    """Weights under which PRIOR is the share of true pairs."""
    weights, same = trials.weights, trials.same
    return weights / np.where(same, weights[same].sum(), weights[~same].sum() * PRIOR)


def _regress(*parts: _Trials) -> Floats:
    """The weights that take a score, hubness and 1 to a log-likelihood ratio."""
    trials = _Trials(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))
    regression = LogisticRegression(alpha=1e-6, solver="newton-cholesky", tol=1e-10)
    regression.fit(trials.inputs.astype(np.float64), trials.same, _balanced(trials))
    return np.append(regression.coef_[0], regression.intercept_ - np.log(PRIOR))
