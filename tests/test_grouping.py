"""The rules of grouping, on seeded signatures."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.people import bcubed
from benchmarks.synthetic import signatures
from facesearch.model.folder import DEFAULT_MODEL, Model
from facesearch.model.maths import unit
from facesearch.people.grouping import Faces, find_originals, group


@pytest.fixture(scope="module")
def model():
    return Model.load(DEFAULT_MODEL)


def new_faces(vectors, **changes):
    n = len(vectors)
    plain = Faces(
        vectors,
        np.arange(n),
        np.zeros(n, bool),
        np.zeros(n, int),
        np.ones(n, bool),
        np.arange(n),
        {},
    )
    return replace(plain, **{k: v if k == "rejected" else np.array(v) for k, v in changes.items()})


def made(model, people, noise=0.5, seed=0):
    return signatures(model, np.random.default_rng(seed), np.array(people), noise)


@pytest.mark.parametrize("seed", range(3))
def test_people_are_found_in_any_order(model, seed):
    people = np.random.default_rng(seed).zipf(1.5, 1500) % 400
    labels = group(model, new_faces(made(model, people, seed=seed)))
    assert min(bcubed(people, labels).values()) > 0.99


def test_weak_faces_join_but_never_start_or_bridge(model):
    a, b = made(model, [0, 1])
    blurs = made(model, [0] * 5, seed=1)
    near = [
        unit(centre + 0.4 * made(model, range(3), seed=n + 2)) for n, centre in enumerate((a, b))
    ]
    vectors = np.concatenate([*near, unit(np.array([a, a + b, a + b])), blurs])
    labels = group(model, new_faces(vectors, weak=[False] * 6 + [True] * 8))
    assert len({*labels[:3], labels[6]}) == len({*labels[3:6]}) == 1
    assert labels[0] != labels[3] and labels[:7].all()
    assert not labels[9:].any()


def test_look_alikes_who_share_photos_stay_apart_but_a_mirror_does_not_split(model):
    a, b = made(model, [0, 0], noise=0.55)
    noise = 0.45 * made(model, range(12), seed=1)
    siblings = unit(np.repeat([a, b], 6, 0) + noise)
    assert len({*group(model, new_faces(siblings))}) == 1
    labels = group(model, new_faces(siblings, photos=[*range(6)] * 2))
    assert len({*labels[:6]}) == len({*labels[6:]}) == 1 and labels[0] != labels[6]
    mirrored = group(model, new_faces(siblings[:6], photos=[0, 0, 1, 2, 3, 4]))
    assert len({*mirrored}) == 1 and mirrored.all()


def test_copies_count_once(model):
    faces = new_faces(made(model, [0, 1, 1])[[0, 0, 0, 1, 1, 2]])
    faces = replace(faces, originals=find_originals(model, faces, lambda a, _: a < 0))
    assert faces.originals.tolist() == [0, 0, 0, 3, 3, 5]
    labels = group(model, faces)
    assert not labels[:3].any() and len({*labels[3:]}) == 1 and labels[3]


def test_existing_people_are_kept_and_rejections_hold(model):
    vectors, new = made(model, [0] * 5 + [1] * 3), [False] * 4 + [True, False, True, True]
    labels = group(
        model, new_faces(vectors, people=[7, 7, 8, 8, 0, 9, 0, 0], new=new, rejected={7: {9}})
    )
    assert labels[:4].tolist() == [7, 7, 8, 8] and labels[4] in (7, 8)
    assert labels[7] != 9
