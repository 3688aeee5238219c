"""Who is found among real photos of many people."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from facesearch import Gallery
from tests.helpers import copy_people, overlap


@pytest.fixture(scope="module")
def known(real, tmp_path_factory):
    """Sixty people, less each one's first photo: 300 photos."""
    with Gallery(tmp_path_factory.mktemp("db")) as gallery:
        firsts = [min(person.iterdir()) for person in sorted((real / "people").iterdir())]
        assert gallery.index(real / "people", exclude=[str(path) for path in firsts]).photos == 300
        yield gallery, firsts


def subject(results):
    return min(results, key=lambda r: np.hypot(*(np.add(r.box[:2], np.divide(r.box[2:], 2)) - 125)))


def test_the_nearest_photo_is_of_the_right_person(known):
    gallery, firsts = known
    nearest = [subject(gallery.query(p, top=1, min_probability=0)).matches[0].path for p in firsts]
    assert sum(found.parent == p.parent for found, p in zip(nearest, firsts, strict=True)) >= 57


def test_default_matches_are_right_and_most_are_found(known):
    gallery, firsts = known
    right = [m.path.parent == p.parent for p in firsts for m in subject(gallery.query(p)).matches]
    assert np.mean(right) >= 0.98
    assert sum(right) >= 0.65 * 300


def test_few_strangers_get_any_match(known, real):
    strangers = sorted((real / "strangers").iterdir())
    assert sum(bool(subject(known[0].query(path)).matches) for path in strangers) <= 5


def test_pooled_photos_find_more_than_one_does(known):
    gallery, firsts = known
    alone = pooled = 0
    for first in firsts:
        photos = sorted(first.parent.iterdir())
        alone += len({m.path for m in subject(gallery.query(first)).matches} & {*photos[3:]})
        pooled += len({m.path for m in gallery.query_person(photos[:3]).matches} & {*photos[3:]})
    assert pooled > alone and pooled >= 0.85 * 180


def test_the_faces_of_group_photos_are_found(gallery, real):
    hits = []
    for listing in ("training.xml", "testing.xml"):
        for image in ElementTree.parse(real / "groups" / listing).iter("image"):
            found = [
                face.box for face in gallery.faces(real / "groups" / Path(image.get("file")).name)
            ]
            for box in image.iter("box"):
                drawn = [int(box.get(key)) for key in ("left", "top", "width", "height")]
                hits.append(any(overlap(drawn, ours) > 0.3 for ours in found))
    assert len(hits) > 40 and np.mean(hits) >= 0.95


def test_files_from_real_cameras_and_encoders_are_read(run, real):
    report = run.index(real / "formats")
    assert (report["photos"], run.skipped()) == (8, {})


def test_evaluate_measures_pairs_in_the_layout_of_lfw(run, real, folder):
    names = [person.name for person in copy_people(real, folder, 20)]
    for name in names:
        for number, photo in enumerate(sorted((folder / name).iterdir()), 1):
            photo.rename(photo.with_name(f"{name}x_{number:04}.jpg"))
    for number, photo in enumerate(sorted((real / "strangers").iterdir())[:20]):
        shutil.copyfile(photo, folder / f"{number}_0001.jpg")
    pairs = [f"{a}x 1 2\n{a}x 3 {b}x 4\n" for a, b in zip(names, np.roll(names, 1), strict=True)]
    (folder / "pairs.txt").write_text("10 2\n" + "".join(pairs))
    figures = {line["set"]: line for line in run.json("evaluate", "--lfw", folder)}
    assert figures["LFW"]["accuracy"] >= 0.9 and figures["LFW"]["rank-1"] >= 0.9
    assert figures["LFW calibration"]["right at 0.99 to 1"] > 0.98
    assert figures["LFW with small faces"]["accuracy at 48 px"] >= 0.85


def test_a_few_new_faces_join_the_groups_that_they_would_among_many(real, tmp_path, monkeypatch):
    """A few are compared with only their neighbours' people."""
    later = tmp_path / "later"
    later.mkdir()
    for person in sorted((real / "people").iterdir()):
        *first, last = sorted(person.iterdir())
        (tmp_path / "first").mkdir(exist_ok=True)
        for photo in first:
            shutil.copy(photo, tmp_path / "first")
        shutil.copy(last, later)
    with Gallery(tmp_path / "many") as gallery:
        gallery.index(tmp_path / "first")
    shutil.copytree(tmp_path / "many", tmp_path / "few")

    def groups(db):
        with Gallery(db) as gallery:
            gallery.index(later)
            return {frozenset(f.path.name for f in one.faces) for one in gallery.people.list()}

    among_many = groups(tmp_path / "many")
    monkeypatch.setattr("facesearch.people.regroup._FEW", 1)
    assert groups(tmp_path / "few") == among_many
    assert sum(len(group) == 6 for group in among_many) > 50
