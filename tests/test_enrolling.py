"""Enrolling people from reference photos."""

import shutil

import pytest
from PIL import Image

from facesearch import FaceSearchError, Gallery
from facesearch.people import guest_list
from tests.helpers import contents, side_by_side


@pytest.fixture
def portraits(tmp_path, hopper, collins):
    (folder := tmp_path / "portraits").mkdir()
    hopper.crop((60, 20, 460, 460)).rotate(12).save(folder / "Grace Hopper.jpg")
    collins.crop((100, 0, 360, 300)).rotate(-10).save(folder / "Eileen.jpg")
    return folder


@pytest.mark.parametrize("enrolled_first", [True, False])
def test_guests_get_their_photos_in_either_order(
    run, gallery, folder, portraits, hopper, tmp_path, enrolled_first
):
    for angle in (0, -8):
        hopper.rotate(angle).save(folder / f"{angle}.jpg")
    steps = [("people", "add", "--from", portraits), ("index", folder)]
    for step in steps[:: 1 if enrolled_first else -1]:
        assert run(*step).status == 0
    shutil.rmtree(portraits)
    gallery.prune()
    assert [(p.name, p.photos) for p in gallery.people.list()] == [
        ("Grace Hopper", 2),
        ("Eileen", 0),
    ]
    assert run.found(folder / "0.jpg", "--min-probability", "0") == ["-8.jpg", "0.jpg"]
    (done,) = run.json("people", "export", "--format", "folders", "--to", tmp_path / "out")
    assert (len(done["added"]), done["not_found"]) == (2, ["Eileen"])


def test_a_guest_who_comes_later_is_named(gallery, two, portraits):
    (two / "collins.jpg").rename(later := two.parent / "later.jpg")
    gallery.index(two)
    gallery.people.add_from(portraits)
    assert gallery.find("Eileen") == []
    later.rename(two / "later.jpg")
    gallery.index()
    assert gallery.find("Eileen") == [two / "later.jpg"]


def test_poor_references_are_named(run, portraits, hopper, collins):
    hopper.rotate(-5).save(portraits / "Her double.jpg")
    side_by_side(hopper, hopper).save(portraits / "Two.jpg")
    Image.new("RGB", (300, 300), "grey").save(portraits / "Blank.jpg")
    collins.reduce(3).save(portraits / "Eileen.png")
    (portraits / "Broken.jpg").write_text("no")
    outcome = run("people", "add", "--from", portraits, "--json")
    remarks = {(r["name"], r["used"]): r["reason"] for r in outcome.lines[0]["remarks"]}
    assert outcome.status == 2
    assert "several faces" in remarks.pop(("Two", False))
    assert "no face" in remarks.pop(("Blank", False))
    assert "not a photo" in remarks.pop(("Broken", False))
    assert "small" in remarks.pop(("Eileen", True))
    assert "Grace Hopper" in remarks.pop(("Her double", True))
    assert "Her double" in remarks.pop(("Grace Hopper", True))
    assert not remarks
    assert run("people", "add", "Right", portraits / "Two.jpg", "--face", "2").status == 0


def test_enrolling_can_be_repeated_undone_and_forgotten(gallery, db, two, portraits):
    gallery.index(two)
    before = contents(db)
    gallery.people.add_from(portraits)
    once = contents(db)
    gallery.people.add_from(portraits)
    assert contents(db) == once != before
    gallery.people.undo()
    assert gallery.people.undo() == "enrolling 2 people"
    assert (gallery.people.list(), contents(db)) == ([], before)
    gallery.people.add_from(portraits)
    assert gallery.people.forget("Eileen") == 2
    assert gallery.status().faces == 1


def test_a_rejected_face_is_not_claimed_again(gallery, real, folder):
    first, second, *_ = sorted(min((real / "people").iterdir()).iterdir())
    shutil.copy(second, folder)
    gallery.index(folder)
    gallery.people.add("Guest", first)
    gallery.people.reject("Guest", [gallery.people.show("Guest").faces[0].id])
    gallery.people.add("Guest", first)
    assert gallery.find("Guest") == []


def test_real_guests_get_their_own_photos(real, tmp_path, folder):
    people = sorted((real / "people").iterdir())
    for number, person in enumerate(people):
        first, *rest = sorted(person.iterdir())
        (tmp_path / "portraits" / person.name).mkdir(parents=True)
        shutil.copy(first, tmp_path / "portraits" / person.name)
        for photo in rest if number >= 10 else ():
            shutil.copy(photo, folder)
    with Gallery(tmp_path / "db") as gallery:
        gallery.index(folder)
        gallery.people.add_from(tmp_path / "portraits")
        given = [
            (p.name, f.path.stem[:-5]) for p in gallery.people.list() if p.name for f in p.faces
        ]
    right = sum(name == subject for name, subject in given)
    assert right >= 0.95 * 250
    assert len(given) - right <= 4  # Some stand behind another.


@pytest.mark.parametrize(
    "data",
    [
        "name,photo\nZoë Müller,a.jpg\nBo,b/b.JPG\n".encode(),
        "Zoë Müller;a.jpg\r\nBo;b\\b.JPG\r\n".encode("cp1252"),
        "Photo\tGuest\n a.jpg \tZoë  Müller\n\nb/b.JPG\tBo".encode("utf-16"),
        'Guests, 2026\n\nTable,Name,File name,\n1,"Zoë Müller",a.jpg,\n,,,\n2,Bo,b/b.JPG,'.encode(
            "utf-8-sig"
        ),
        "sep=;\nLast name;First name;Photo\nMüller;Zoë;a.jpg\n;Bo;b/b.JPG\n".encode(),
    ],
)
def test_a_list_is_read_as_spreadsheets_save_it(tmp_path, data):
    (file := tmp_path / "guests.csv").write_bytes(data)
    wanted = {"Zoë Müller": [tmp_path / "a.jpg"], "Bo": [tmp_path / "b" / "b.JPG"]}
    assert guest_list.read(file) == wanted


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Ann,Bo\n", "no column of photos"),
        ("Ann,table 1,a.jpg\n", "which column holds names"),
        ("name,photo\nAnn,a.jpg\n,b.jpg\n", "row 3"),
        ("PK\3\4\0\0", "not a CSV"),
    ],
)
def test_an_unclear_list_is_refused(tmp_path, text, words):
    (file := tmp_path / "guests.csv").write_text(text)
    with pytest.raises(FaceSearchError, match=words):
        guest_list.read(file)
