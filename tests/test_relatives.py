"""What a gallery knows keeps look-alikes apart."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import families
from benchmarks.synthetic import fill, signatures
from facesearch.indexer.edit import edit
from facesearch.indexer.records import Authority
from facesearch.model.folder import DEFAULT_MODEL, Model
from facesearch.model.maths import group_means, unit
from facesearch.model.scoring import Calibration, chance
from facesearch.search.sharing import Faces, Query, shared_log_odds
from facesearch.training.relatives import moved_toward
from tests.helpers import side_by_side

SEEDS = pytest.mark.parametrize("seed", range(3))


@pytest.fixture(scope="module")
def model():
    return Model.load(DEFAULT_MODEL)


def brothers(model, seed):
    """Eight faces of each of two, alike enough to match when nothing else is known."""
    made = signatures(model, np.random.default_rng(seed), np.repeat([0, 1], 8), noise=0.6)
    alike = moved_toward(made[8:], np.zeros(8, int), made[:8].mean(0)[None], np.array([0.64]))
    return made[:8], alike


def confirm(gallery, faces_by_person):
    with gallery._database.write() as connection, edit(connection, undoable=True) as changes:
        for number, faces in enumerate(faces_by_person, 1):
            (person,) = changes.add_people(1)
            changes.set_name(person, f"Person {number}", f"person {number}")
            changes.assign([(face, person) for face in faces], Authority.USER)


def matched(model, query, faces, photos, beside=None, size=300):
    stored = Faces(faces, np.array(photos))
    asked = Query(query[None], faces[:0] if beside is None else beside)
    return (
        chance(shared_log_odds(model, asked, stored, size, stored.of_photos, [])) >= 0.8
    ).tolist()


@SEEDS
def test_a_face_that_fits_someone_who_stands_beside_the_person_is_theirs(model, seed):
    own, other = brothers(model, seed)
    faces = np.concatenate([own[1:], other[1:]])
    assert sum(matched(model, own[0], faces, range(14))[7:]) > 3
    in_group_photos = matched(model, own[0], faces, [*range(7), 0, 1, *range(9, 14)])
    in_the_query = matched(model, own[0], faces, range(14), beside=other[:1])
    for found in (in_group_photos, in_the_query):
        assert all(found[:7]) and sum(found[7:]) <= 1


@SEEDS
def test_a_mirror_or_a_collage_shows_one_person_twice(model, seed):
    own, _ = brothers(model, seed)
    found = matched(model, own[0], own[1:], [0, 0, 0, 1, 2, 3, 4])
    assert any(found[:3]) and all(found[3:])
    assert all(matched(model, own[0], own[2:], range(6), beside=own[1:2]))


@SEEDS
def test_a_close_likeness_matches_twice_in_one_photo(model, seed):
    own = signatures(model, np.random.default_rng(seed), np.zeros(4, int), noise=0.45)
    assert all(matched(model, own[0], own[1:], [0, 0, 0]))


def test_sure_matches_raise_the_odds_of_more(model):
    plain = replace(model, calibration=Calibration(model.calibration.weights))
    own, _ = brothers(model, 0)
    stranger = signatures(model, np.random.default_rng(9), np.arange(1))

    def odds(sure):
        stored = Faces(np.concatenate([stranger, own[1 : 1 + sure]]), np.arange(1 + sure))
        return shared_log_odds(plain, Query(own[:1], own[:0]), stored, 5000, stored.of_photos, [])[
            0
        ]

    assert odds(2) - odds(0) == pytest.approx(np.log(3), abs=0.01)


@SEEDS
def test_named_people_compete_for_a_face(gallery, model, seed):
    own, other = brothers(model, seed)
    fill(gallery, np.concatenate([own[1:], other]))
    confirm(gallery, [[1, 2], [8, 9]])
    name, matches = gallery.search(own[:1])
    assert (name, sorted(match.face_id for match in matches)) == ("Person 1", [*range(1, 8)])


def test_two_who_are_often_in_one_photo_are_not_reported_as_one(gallery, folder, hopper):
    for n in range(3):
        pair = side_by_side(hopper.rotate(4 * n), hopper.rotate(-4 * n))
        pair.reduce(2).save(folder / f"{n}.jpg")
    gallery.index(folder)
    faces = [face for person in gallery.people.list() for face in person.faces]
    on_left = [face.id for face in faces if face.box.x < hopper.width / 2]
    on_right = [face.id for face in faces if face.id not in on_left]
    assert len(on_left) == len(on_right) == 3
    confirm(gallery, [on_left, on_right])
    assert gallery.people.duplicates() == []


def test_a_made_up_relative_has_the_resemblance_asked_for(model):
    owners = np.repeat([0, 1], 20)
    made = signatures(model, np.random.default_rng(0), owners)
    targets = unit(np.random.default_rng(1).normal(size=(2, 180)))
    means = unit(group_means(moved_toward(made, owners, targets, np.array([0.2, 0.5])), owners))
    assert np.vecdot(means, targets) == pytest.approx([0.2, 0.5], abs=0.02)


def test_group_photos_cut_the_matches_to_relatives_in_made_up_families(model):
    owners = np.repeat(np.arange(60), 12)
    made, figures = signatures(model, np.random.default_rng(0), owners), []
    for together in (0, 0.5):
        rng = np.random.default_rng(0)
        albums = [families.make_album(made, owners, together, rng) for _ in range(20)]
        figures.append(families.measure(model, albums))
    apart, grouped = figures
    assert grouped["matches to a relative"] <= min(apart["matches to a relative"] / 2, 0.01)
    assert grouped["recall"] > 0.9 and grouped["pair precision"] > 0.9
