"""Fits PCA and Joint Bayesian, and keeps of each only what held-out people bear out."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from sklearn.decomposition import PCA

from facesearch.arrays import Floats, Ints
from facesearch.model.joint_bayesian import JointBayesian, fit_covariances, shrink
from facesearch.model.maths import group_means, unit
from facesearch.model.scoring import SIGNATURE_WIDTH, Projection
from facesearch.training.calibration import Everyone, Sample

log = logging.getLogger(__name__)


_PULLS = (0, 0.2, 0.3, 0.4, 0.5)
# How far the covariances between and within people move toward the identity. The first is cosine.
_SHRINKS = ((1, 1), (0.9, 0.95), (0.8, 0.9), (0.6, 0.7), (0.3, 0.4), (0.1, 0.1))
_MOST_JUDGED = 4000


def fit_scores(held_out: Sample, everyone: Everyone) -> tuple[Projection, JointBayesian]:
    """Half of the held-out people fit Joint Bayesian, and the other half choose the settings."""
    fitted, judges = held_out.halves()
    features, order = fitted.mixed(0.2), to_judge(judges.people)
    judged, people = judges.mixed(0.1)[order], judges.people[order]

    seen = unit(np.concatenate([features, everyone.features]))
    pca = PCA(min(SIGNATURE_WIDTH, *seen.shape), random_state=0).fit(seen)
    components = np.pad(pca.components_.T, ((0, 0), (0, SIGNATURE_WIDTH - pca.n_components_)))
    plain = Projection(pca.mean_, components, components[:1], np.zeros(1, np.float32))
    plain = replace(plain, types=everyone.centres(plain))

    def pulled(pull: float) -> Projection:
        return replace(plain, pull=np.full(1, pull, np.float32))

    def cosines(pull: float) -> Floats:
        signatures = pulled(pull).signatures(judged)
        return signatures @ signatures.T

    pull = choose(_PULLS, cosines, people)
    projection = pulled(pull)
    signatures = projection.signatures(features).astype(np.float64)
    covariances = fit_covariances(signatures - signatures.mean(0), fitted.people)
    mean, faces = projection.signatures(seen).mean(0), projection.signatures(judged)

    def shrunk(amounts: Sequence[float]) -> JointBayesian:
        return JointBayesian.from_covariances(mean, *map(shrink, covariances, amounts, strict=True))

    amounts = choose(_SHRINKS, lambda a: shrunk(a).scores(faces, faces), people)
    log.info("chose a pull of %s, and shrinkage of %s and %s", pull, *amounts)
    return projection, shrunk(amounts)


def to_judge(people: Ints) -> Ints:
    """The positions of as many people's faces as can all be compared."""
    return np.argsort(people, kind="stable")[:_MOST_JUDGED]


def choose[Choice](
    choices: Sequence[Choice], scores: Callable[[Choice], Floats], people: Ints
) -> Choice:
    """The first choice, unless the best one beats it by more than chance would."""
    merits = np.array([merit(scores(choice), people) for choice in choices])
    best = int(merits.mean(1).argmax())
    gains = merits[best] - merits[0]
    return choices[best if gains.mean() > 2 * gains.std() / np.sqrt(len(gains)) else 0]


def merit(scores: Floats, people: Ints) -> Floats:
    """For each person, how far their own pairs stand out in (n, n) scores: the mean of minus the
    log of the share of two people's pairs that score higher."""
    same = people[:, None] == people
    strangers = np.sort(scores[np.triu(~same)])
    rows, columns = np.nonzero(np.triu(same, 1))
    higher = 1 - strangers.searchsorted(scores[rows, columns]) / len(strangers)
    merits = -np.log(higher + 30 / len(strangers))  # The last few say little but who has a twin.
    return group_means(merits[:, None], np.unique(people[rows], return_inverse=True)[1])[:, 0]
