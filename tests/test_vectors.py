"""The FAISS index against exact search, on seeded signatures in real SQLite."""

import numpy as np
import pytest

from benchmarks.synthetic import fill, signatures
from facesearch.indexer import neighbours, vectors
from facesearch.model.maths import unit


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("flat_up_to", [1000, 20_000])
def test_search_returns_the_exact_best_as_the_gallery_grows(gallery, monkeypatch, seed, flat_up_to):
    monkeypatch.setattr(vectors, "FLAT_UP_TO", flat_up_to)
    model, rng = gallery._recogniser.model, np.random.default_rng(seed)
    faces = signatures(model, rng, rng.integers(0, 300, 4000)).astype(np.float16).astype(np.float32)
    for start, end in ((0, 900), (900, 3990), (3990, 4000)):
        fill(gallery, faces[start:end])
        for query in faces[end - 5 : end]:
            best = np.sort(model.bayesian.scores(query[None], faces[:end])[0])[::-1][:10]
            found = gallery.search([query], min_probability=0)[1]
            assert [match.score for match in found] == pytest.approx(best, abs=1e-2)


def test_every_likely_match_is_given_however_many(gallery):
    people = np.repeat([0, *range(1, 501)], [1500] + [1] * 500)
    faces = signatures(gallery._recogniser.model, np.random.default_rng(0), people, noise=0.3)
    fill(gallery, faces)
    assert sorted(match.face_id for match in gallery.search(faces[:1])[1]) == [*range(1, 1501)]


def test_missing_photos_do_not_crowd_out_a_match(gallery):
    people = np.repeat([0, *range(1, 501)], [1000] + [1] * 500)
    faces = signatures(gallery._recogniser.model, np.random.default_rng(0), people, noise=0.3)
    faces[999] = unit(faces[999] + 0.7 * faces[-1])
    fill(gallery, faces)
    with gallery._database.write() as connection:
        connection.exec_driver_sql("UPDATE files SET state = 3 WHERE photo_id < 1000")
    assert [match.face_id for match in gallery.search(faces[:1])[1]] == [1000]


def test_a_few_new_faces_do_not_rewrite_the_file(gallery):
    faces = signatures(gallery._recogniser.model, np.random.default_rng(0), np.arange(2010))
    fill(gallery, faces[:2000])
    gallery.search(faces[:1])
    before = (gallery.folder / "faces.faiss").read_bytes()
    fill(gallery, faces[2000:])
    assert gallery.search(faces[-1:])[1][0].face_id == 2010
    assert (gallery.folder / "faces.faiss").read_bytes() == before


def test_approximate_neighbours_find_close_pairs(monkeypatch):
    monkeypatch.setattr(neighbours, "_MOST_EXACT_PAIRS", 0)
    monkeypatch.setattr(neighbours, "_FEW_QUERIES", 0)
    monkeypatch.setattr(neighbours, "_SCANNED", 1000)
    rng = np.random.default_rng(0)
    points = unit(rng.normal(size=(5000, 32)))
    found = neighbours.nearest(points, unit(points + 0.05 * rng.normal(size=points.shape)), 4)
    assert (found == np.arange(5000)[:, None]).any(1).mean() > 0.99


def test_pairs_are_distinct_and_unordered():
    a, b = neighbours.pairs(np.array([0, 2]), np.array([[0, 2, -1], [0, 1, 2]]))
    assert (a.tolist(), b.tolist()) == ([0, 1], [2, 2])
