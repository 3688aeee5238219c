"""Fits an imported model's scores on few people.

False matches are too rare to count in a small sample. So the model's scores for strangers are
lined up with the shipped model's for the same pairs, quantile by quantile, and it takes over the
shipped calibration, which many more people bear out.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from facesearch.arrays import Floats, Ints, Mask
from facesearch.importing.examples import Examples
from facesearch.model.folder import Model
from facesearch.model.joint_bayesian import JointBayesian, fit_covariances, shrink
from facesearch.model.maths import unit
from facesearch.model.scoring import MOST_POOLED, Calibration, Cosines, Projection, chance
from facesearch.people.sets import Sets

_PEOPLE_PER_CENTRE = 4
_FEWEST_BEYOND = 10  # pairs of people above the highest quantile that is lined up
_QUANTILES = 16
_SLIGHT_HUBNESS = 0.003  # Differences below this are noise, and earn no weight.
_LOOK_ALIKE = 0.98  # the quantile of a face's scores that shows its hubness


@dataclass(frozen=True)
class Scoring:
    projection: Projection
    bayesian: JointBayesian
    calibration: Calibration
    cosines: Cosines


def separation(features: Floats, people: Ints) -> float:
    """How many deviations one person's cosines are above two people's (d′)."""
    cosines, same = unit(features) @ unit(features).T, people[:, None] == people
    own, others = cosines[np.triu(same, 1)], cosines[np.triu(~same)]
    gap = (own.mean() - others.mean()) / np.sqrt((own.var() + others.var()) / 2 + 1e-9)
    return float(np.nan_to_num(gap))


def fit(features: Floats, examples: Examples, shipped: Model, known: Floats) -> Scoring:
    """`features` are the imported model's, and `known` the shipped model's signatures."""
    people, projection = examples.people, _projection(features, examples.people)
    signatures = projection.signatures(features)
    mean = np.zeros(signatures.shape[1])
    # So few people cannot give whole covariances, so only their sizes are kept.
    between, within = (
        shrink(one, 1) for one in fit_covariances(signatures.astype(float), people, 3)
    )
    bayesian = JointBayesian.from_covariances(mean, between, within)

    two = _two_people(examples, shipped, known)
    hubness = projection.hubness(signatures)
    cost = _cost_of_hubness(
        bayesian.scores(signatures, signatures), hubness, two[people][:, people], people
    )
    weights = np.zeros((MOST_POOLED, MOST_POOLED, 3))
    for n in range(1, MOST_POOLED + 1):
        for m in range(1, n + 1):
            first, second = _sets(people, n), _sets(people, m)
            strangers = two[people[first[:, :1]], people[second[:, 0]]]
            ours = _set_scores(bayesian, signatures, first, second)
            # Sets' scores are on another scale, and hubness costs as much in proportion.
            scaled_cost = cost * ours[strangers].std()
            ours = ours - scaled_cost * hubness[first].mean(1)[:, None]
            theirs = shipped.calibration.evidence(
                _set_scores(shipped.bayesian, known, first, second),
                shipped.hubness(known)[first].mean(1)[:, None],
                n,
                m,
            )
            slope, constant = _line_up(ours[strangers], theirs[strangers], two.sum() / 2)
            weights[n - 1, m - 1] = weights[m - 1, n - 1] = slope, -slope * scaled_cost, constant
    ratio = _spread(signatures, people) / _spread(known, people)
    cosines = Cosines(*(round(1 - (1 - cosine) * ratio, 3) for cosine in shipped.cosines))
    return Scoring(projection, bayesian, replace(shipped.calibration, weights=weights), cosines)


def _projection(features: Floats, people: Ints) -> Projection:
    """It keeps the features as they are, with a zero to make their number even, as FAISS needs.

    Every other person helps to make the cohort, and the rest show what hubness costs.
    """
    width = features.shape[1]
    components = np.eye(width, width + width % 2, dtype=np.float32)
    crowd = unit(features[people % 2 == 0]) @ components
    count, criteria = (
        (people.max() + 1) // 2 // _PEOPLE_PER_CENTRE,
        (cv2.TERM_CRITERIA_MAX_ITER, 20, 0),
    )
    start = (people[people % 2 == 0] // 2 % count).astype(np.int32)[:, None]
    centres = cv2.kmeans(crowd, count, start, criteria, 1, cv2.KMEANS_USE_INITIAL_LABELS)[2]
    return Projection(
        np.zeros(width, np.float32), components, unit(centres), np.zeros(1, np.float32)
    )


def _two_people(examples: Examples, shipped: Model, known: Floats) -> Mask:
    """(people, people). Two groups that are not known to differ may be one person's."""
    count = len(examples.apart)
    a, b = np.indices((count, count)).reshape(2, -1)
    odds = Sets(shipped, known, examples.people, count).log_odds(a, b, count)
    return examples.apart | ((chance(odds) < 0.5) & (a != b)).reshape(count, count)


def _cost_of_hubness(scores: Floats, hubness: Floats, strangers: Mask, people: Ints) -> float:
    """How much higher strangers score with a face for each unit of its hubness, in deviations."""
    judged = people % 2 == 1
    high = np.nanquantile(np.where(strangers, scores, np.nan)[judged], _LOOK_ALIKE, axis=1)
    raised = hubness[judged] - hubness[judged].mean()
    slope = np.nansum(raised * high) / (raised @ raised + _SLIGHT_HUBNESS**2 * len(raised))
    return max(float(slope), 0) / float(scores[strangers].std())


def _sets(people: Ints, size: int) -> Ints:
    """(sets, size) faces, each of one person. Someone with fewer faces gives some twice."""
    theirs = np.split(np.arange(len(people)), np.cumsum(np.bincount(people))[:-1])
    return np.vstack([np.resize(own, (math.ceil(len(own) / size), size)) for own in theirs])


def _set_scores(bayesian: JointBayesian, signatures: Floats, first: Ints, second: Ints) -> Floats:
    projected = bayesian.project(signatures)
    x, y = projected[first].mean(1), projected[second].mean(1)
    return bayesian.set_scores(x, first.shape[1], y, second.shape[1])


def _line_up(ours: Floats, theirs: Floats, pairs_of_people: float) -> tuple[float, float]:
    """The line that takes the upper half of our values to theirs."""
    quantiles = 1 - np.geomspace(0.5, min(_FEWEST_BEYOND / pairs_of_people, 0.05), _QUANTILES)
    slope, constant = np.polyfit(np.quantile(ours, quantiles), np.quantile(theirs, quantiles), 1)
    return float(slope), float(constant)


def _spread(signatures: Floats, people: Ints) -> float:
    """The mean distance, as 1 − cosine, between two faces of one person."""
    return 1 - float((signatures @ signatures.T)[np.triu(people[:, None] == people, 1)].mean())
