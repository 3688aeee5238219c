"""Seeded checks of the scoring, the geometry and the measures against their definitions."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from facesearch.boxes import Detections
from facesearch.evaluation import detection
from facesearch.model.folder import DEFAULT_MODEL, Model
from facesearch.model.joint_bayesian import JointBayesian, fit_covariances
from facesearch.model.maths import unit
from facesearch.model.scoring import Calibration
from facesearch.people.sets import Sets
from facesearch.vision.align import TEMPLATE, similarity, transform

SEEDS = pytest.mark.parametrize("seed", range(5))


def covariances(rng, width=6):
    a, b = rng.normal(size=(2, width, 2 * width))
    return a @ a.T / width, b @ b.T / (2 * width)


def log_density(faces, between, within):
    """Of faces that are all one person's."""
    n = len(faces)
    joint = np.kron(np.ones((n, n)), between) + np.kron(np.eye(n), within)
    return multivariate_normal(cov=joint).logpdf(np.ravel(faces))


@SEEDS
@pytest.mark.parametrize(("n", "m"), [(1, 1), (3, 1), (2, 4)])
def test_joint_bayesian_is_the_gaussian_likelihood_ratio(seed, n, m):
    rng = np.random.default_rng(seed)
    both, mean = covariances(rng), rng.normal(size=6)
    model = JointBayesian.from_covariances(mean, *both)
    a, b = rng.normal(size=(n, 6)), rng.normal(size=(m, 6))
    direct = log_density([*a, *b], *both) - log_density(a, *both) - log_density(b, *both)
    x, y = (model.project(faces + mean).mean(0, keepdims=True) for faces in (a, b))
    assert model.set_scores(x, n, y, m).item() == pytest.approx(direct, abs=1e-3)
    if n == m == 1:
        assert model.scores(a + mean, b + mean).item() == pytest.approx(direct, abs=1e-3)
        assert model.pair_scores(b + mean, a + mean).item() == pytest.approx(direct, abs=1e-3)


@SEEDS
def test_em_recovers_both_covariances(seed):
    rng = np.random.default_rng(seed)
    between, within = covariances(rng)
    people = np.repeat(np.arange(6000), rng.integers(1, 5, 6000))
    signatures = rng.multivariate_normal(np.zeros(6), between, 6000)[people]
    signatures += rng.multivariate_normal(np.zeros(6), within, len(people))
    for fitted, true in zip(fit_covariances(signatures, people), (between, within), strict=True):
        assert np.linalg.norm(fitted - true) < 0.07 * np.linalg.norm(true)


@SEEDS
def test_the_nearest_keys_are_the_best_scores(seed):
    rng = np.random.default_rng(seed)
    model = JointBayesian.from_covariances(np.zeros(6), *covariances(rng))
    query, faces = rng.normal(size=(1, 6)), rng.normal(size=(50, 6))
    distances = ((model.keys(faces) - model.probe(query, 1)) ** 2).sum(1)
    assert np.ptp(model.scores(query, faces)[0] + distances) < 1e-3


@SEEDS
def test_sets_that_grow_score_as_pooled_queries_do(seed):
    model, faces = (
        Model.load(DEFAULT_MODEL),
        unit(np.random.default_rng(seed).normal(size=(4, 180))),
    )
    whole, grown = (
        Sets(model, faces, np.array([0, 0, 0, 1]), 2),
        Sets(model, faces, np.arange(4), 4),
    )
    grown.absorb(0, 1)
    grown.absorb(0, 2)
    score = model.compare(faces[:3], faces[3:])[0]
    expected = model.calibration.evidence(score, whole.hubness.mean(), 3, 1).item()
    assert whole.evidence(np.array([1]), np.array([0])).item() == pytest.approx(expected, abs=1e-2)
    assert grown.evidence(np.array([0]), np.array([3])).item() == pytest.approx(expected, abs=1e-2)


def test_faces_that_resemble_the_crowd_match_themselves_but_not_each_other():
    model, rng = Model.load(DEFAULT_MODEL), np.random.default_rng(0)
    crowd = model.projection.types
    ordinary = unit(crowd[model.hubness(crowd).argmax()] + 0.5 * unit(rng.normal(size=(2, 180))))
    rare = unit(unit(rng.normal(size=180)) + 0.5 * unit(rng.normal(size=(2, 180))))
    chances = [
        model.calibration.probability(model.compare(pair[:1], pair)[1], 1000)
        for pair in (ordinary, rare)
    ]
    assert (np.array(chances) > 0.8).tolist() == [[True, False], [True, True]]


def test_probability_allows_for_the_size_of_the_gallery():
    probability = Calibration(np.zeros((4, 4, 3))).probability
    assert probability(np.log([100.0, 900.0]), 100) == pytest.approx([0.5, 0.9])
    assert probability(np.array([-1e4, 1e4]), 10).tolist() == [0, 1]
    assert probability(np.log([20.0]), 1) == pytest.approx([0.5])


def test_probability_allows_for_a_relative_however_small_the_gallery():
    calibration = Calibration(np.zeros((4, 4, 3)), np.tile([0.5, -10], (4, 4, 1)))
    assert calibration.probability(np.array([20.0]), 20) == pytest.approx([0.5])


@SEEDS
def test_alignment_undoes_any_similarity(seed):
    a, b, x, y = np.random.default_rng(seed).normal(size=4) * (2, 2, 300, 300)
    moved = transform(TEMPLATE, np.array([[a, -b, x], [b, a, y]]))
    assert transform(moved, similarity(moved)) == pytest.approx(TEMPLATE)


def test_detection_counts_a_face_once_and_small_ones_neither_way():
    truth = np.array([[0, 0, 50, 50], [100, 0, 110, 10]], float)
    boxes = np.array([truth[0], truth[0] + 1, truth[1], [200, 0, 210, 10], [300, 0, 350, 50]])
    found = Detections(boxes, np.zeros((5, 5, 2)), np.array([0.9, 0.8, 0.7, 0.6, 0.5]))
    scores, hits = detection.judge(found, truth, np.array([False, True]), 0.5)
    assert (scores.tolist(), hits.tolist()) == ([0.9, 0.8, 0.5], [True, False, False])
    precision, recall = np.array([1, 0.5, 2 / 3]), np.array([0.5, 0.5, 1])
    assert detection.average_precision(precision, recall) == pytest.approx(5 / 6)
