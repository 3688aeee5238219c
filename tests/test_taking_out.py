"""Copying photos out, and exporting faces."""

import csv
import errno
import io
import os
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from facesearch.export import copies
from facesearch.export.portable import folded, portable
from facesearch.text import name_key, tidy_name
from tests.helpers import side_by_side, tree


@pytest.fixture
def album(folder, gallery, hopper, collins, asked):
    """Three photos of Grace, two with one file name, and two copies of the first."""
    for part in ("2018", "2019", "sent"):
        (folder / part).mkdir()
    hopper.save(folder / "2018" / "IMG_1.jpg", quality=95)
    side_by_side(hopper.rotate(9), collins).save(folder / "2019" / "img_1.JPG")
    side_by_side(hopper.rotate(-14), Image.new("RGB", (900, 700), "teal")).save(folder / "z.jpg")
    shutil.copy2(folder / "2018" / "IMG_1.jpg", folder / "sent" / "the same one.jpg")
    hopper.reduce(2).save(folder / "sent" / "a small one.jpg", quality=70)
    os.utime(folder / "z.jpg", (1e9, 1e9))
    gallery.index(folder)
    gallery.people.name_from(asked, "Grace")
    return folder


def best(album):
    return sorted(tree(album)[album / n] for n in ("2018/IMG_1.jpg", "2019/img_1.JPG", "z.jpg"))


def test_the_best_copy_of_each_photo_is_copied_once(run, album, tmp_path):
    before, stick = tree(album), tmp_path / "stick"
    stick.mkdir()
    (stick / "Z.jpg").write_text("mine")
    assert "3 photos copied" in run("find", "Grace", "--copy-to", stick).err
    copied = tree(stick)
    assert copied.pop(stick / "Z.jpg")[0] == b"mine"
    assert sorted(copied.values()) == best(album)
    assert {path.name for path in copied} == {"IMG_1.jpg", "img_1 (2).JPG", "z (2).jpg"}
    (stick / "IMG_1.jpg").rename(stick / "renamed.jpg")
    (stick / "z (2).jpg").unlink()
    assert "1 photo copied" in run("find", "Grace", "--copy-to", stick).err
    assert len(tree(stick)) == 4
    assert tree(album) == before


def test_a_query_links_its_matches(run, album, asked, tmp_path):
    for _ in range(2):
        assert run("query", asked, "--link-to", links := tmp_path / "links").status == 0
    assert all(path.is_symlink() for path in links.iterdir())
    assert sorted(tree(links).values()) == best(album)


def test_offline_and_changed_photos_are_reported(run, gallery, album, tmp_path):
    paths = gallery.find("Grace")
    (album / "z.jpg").write_bytes((album / "z.jpg").read_bytes() + b"more")
    copied = gallery.copy(paths, tmp_path / "one")
    assert [(one.path.name, "changed" in one.reason) for one in copied.skipped] == [("z.jpg", True)]
    assert sorted((tmp_path / "one").iterdir()) == sorted(copied.added)
    album.rename(tmp_path / "unplugged")
    outcome = run("find", "Grace", "--copy-to", tmp_path / "two")
    assert outcome.status == 2
    assert outcome.err.count("it is offline") == 4


def test_a_full_drive_keeps_no_partial_photo(run, album, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(copies.os, "fsync", full)
    assert run("find", "Grace", "--copy-to", tmp_path / "stick").refused("No space left")
    assert not [*(tmp_path / "stick").iterdir()]


@pytest.mark.parametrize("name", ["../x", "CON", "nul.txt", "..", 'a:b?"', "é" * 200])
def test_any_name_gets_one_folder(run, gallery, album, tmp_path, name):
    gallery.people.name("Grace", name)
    run.json("people", "export", "--format", "folders", "--to", out := tmp_path / "deep" / "out")
    assert [*out.parent.iterdir()] == [out]
    (theirs,) = out.iterdir()
    assert theirs.name.split(".")[0].upper() not in ("CON", "NUL", "")
    assert sorted(tree(theirs).values()) == best(album)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.text('./\\:*?"<>| _conNUL1éß／', max_size=6), max_size=8))
def test_different_people_get_different_portable_names(texts):
    names = {name_key(text): tidy_name(text) for text in texts if name_key(text)}.values()
    safe = [portable(name) for name in names]
    assert len({*map(folded, safe)}) == len(safe)
    assert not any({*one} & {*'/\\:*?"<>|'} or one[0] == "." or one[-1] in ". " for one in safe)


def test_faces_are_exported_without_their_photos(run, gallery, album, tmp_path):
    signature = gallery.faces(album / "z.jpg")[0].signature
    album.rename(tmp_path / "unplugged")
    run.json("people", "export", "--format", "npz", "--to", file := tmp_path / "faces.npz")
    arrays = np.load(file)
    (row,) = np.flatnonzero(arrays["paths"] == str(album / "z.jpg"))
    assert arrays["signatures"][row] @ signature > 0.98
    assert sorted(arrays["names"]) == ["", *["Grace"] * 5]
    assert arrays["boxes"].shape == (6, 4)
    assert run("people", "export", "--format", "npz", "--to", file).refused("exists")

    run.json("people", "export", "--format", "crops", "--to", crops := tmp_path / "crops")
    assert {int(path.stem) for path in tree(crops)} == {*arrays["face_ids"].tolist()}
    assert Image.open(crops / "Grace" / f"{arrays['face_ids'][row]}.jpg").size == (96, 96)

    rows = [*csv.DictReader(io.StringIO(run("people", "export", "--unknown").out))]
    assert [row["path"] for row in rows if not row["name"]] == [str(album / "2019" / "img_1.JPG")]


def test_sheets_show_faces_with_their_numbers(run, gallery, album, tmp_path):
    gallery.people.name("Grace", "<b>Grace")
    (person,) = run.json("people", "show", "<b>Grace", "--html", sheet := tmp_path / "sheet.html")
    order = [(face["confirmed"], face["probability"]) for face in person["faces"]]
    assert order == sorted(order)
    numbers = dict.fromkeys(face["id"] for face in person["faces"])
    places = [sheet.read_text().index(f"<b>{number}</b>") for number in numbers]
    assert places == sorted(places)
    for command, pictures in ((("people", "list"), 4), (("find", "<b>Grace"), 5)):
        run.json(*command, "--html", sheet)
        assert sheet.read_text().count("<img") == pictures
        assert "<b>Grace" not in sheet.read_text()


def test_a_misplaced_face_is_the_least_sure(gallery, real, folder):
    for person in (people := sorted((real / "people").iterdir())[:2]):
        shutil.copytree(person, folder / person.name)
    gallery.index(folder, names_from_folders=True)
    ours, theirs = (gallery.people.show(person.name) for person in people)
    gallery.people.split(theirs.id, [theirs.faces[0].id], name=ours.name)
    first, *rest = gallery.people.show(ours.id).faces
    assert first.id == theirs.faces[0].id
    assert first.probability < 0.1 < 0.9 < rest[0].probability
