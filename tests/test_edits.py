"""What the user says of a face: only they confirm, it follows the face, and it can be undone."""

import pytest
from PIL import Image

from facesearch import Filter, Gallery
from facesearch.errors import PersonError
from tests.helpers import side_by_side

# An angle and a stretch for each. A face that is only turned may count as a copy.
SHOTS = (0, 1), (9, 1.18), (-14, 0.85)


@pytest.fixture
def album(folder, gallery, hopper, collins):
    """Three shots of each of two people, and one of both, with the two named."""
    for name, portrait in (("hopper", hopper), ("collins", collins)):
        (folder / name).mkdir()
        for number, (angle, stretch) in enumerate(SHOTS):
            shot = portrait.resize((round(stretch * portrait.width), portrait.height))
            shot = shot.rotate(angle, Image.Resampling.BICUBIC, translate=(25 * number, 0))
            shot.reduce(2).save(folder / name / f"{number}.jpg", quality=92)
    side_by_side(hopper, collins).reduce(2).save(folder / "both.jpg", quality=92)
    gallery.index(folder)
    for person in gallery.people.list():
        is_hopper = any(face.path.parent.name == "hopper" for face in person.faces)
        gallery.people.name(person.id, "Grace" if is_hopper else "Eileen")
    return folder


def state(gallery):
    return {
        (person.id, person.name, face.id, face.confirmed)
        for person in gallery.people.list()
        for face in person.faces
    }


def confirmed(gallery):
    return {face for _, _, face, is_confirmed in state(gallery) if is_confirmed}


def face_at(gallery, name, path):
    return next(face.id for face in gallery.people.show(name).faces if face.path == path)


def test_naming_merging_exporting_and_indexing_confirm_nothing(gallery, album):
    face = face_at(gallery, "Grace", album / "both.jpg")
    gallery.people.confirm("Grace", [face])
    before = confirmed(gallery)
    assert face in before and len(before) < 8
    gallery.people.name("Grace", "Grace Hopper")
    gallery.people.export_sidecars()
    gallery.index()
    gallery.people.merge("Grace Hopper", "Eileen")
    assert confirmed(gallery) == before
    assert [(person.name, len(person.faces)) for person in gallery.people.list()] == [
        ("Grace Hopper", 8)
    ]


def test_every_edit_is_undone_in_order_by_later_commands(run, gallery, album):
    face, history = face_at(gallery, "Eileen", album / "both.jpg"), []
    for command in (
        ("name", "Grace", "Grace Hopper"),
        ("confirm", "Eileen", face),
        ("split", "Eileen", face, "--name", "Eileen Collins"),
        ("merge", "Eileen", "Eileen Collins"),
        ("reject", "Eileen", face),
        ("unname", "Grace Hopper"),
    ):
        history.append(state(gallery))
        assert run("people", *command).status == 0
        assert state(gallery) != history[-1]
    while history:
        assert run("people", "undo").status == 0
        assert state(gallery) == history.pop()
    assert [run("people", "undo").status for _ in range(2)] == [0, 0]  # the two namings
    assert run("people", "undo").refused("no edit to undo")


def test_rejected_faces_are_grouped_again_elsewhere(gallery, album):
    eileen = [face.id for face in gallery.people.show("Eileen").faces]
    gallery.people.merge("Grace", "Eileen")
    gallery.people.reject("Grace", eileen)
    gallery.index()
    groups = {p.name: sorted(face.id for face in p.faces) for p in gallery.people.list()}
    assert groups[None] == sorted(eileen) and not {*groups["Grace"]} & {*eileen}


def rewrite(photo, how):
    picture, target = Image.open(photo).copy(), photo.with_name(f"{how}.jpg")
    photo.unlink()
    if how == "turned":
        picture = picture.transpose(Image.Transpose.ROTATE_90)
    elif how == "resized":
        picture = picture.resize((picture.width * 2 // 3, picture.height * 2 // 3))
    picture.save(target, quality=90, comment="tagged")
    return target


@pytest.mark.parametrize("how", ["tagged", "turned", "resized"])
def test_a_correction_follows_its_face(gallery, album, how):
    photo = album / "hopper" / "2.jpg"
    gallery.people.split("Grace", [face_at(gallery, "Grace", photo)], name="Admiral Hopper")
    target = rewrite(photo, how)
    gallery.index()
    gallery.prune()
    assert target in gallery.find("Admiral Hopper") and target not in gallery.find("Grace")


@pytest.mark.parametrize("how", ["tagged", "turned", "resized"])
def test_forgetting_follows_its_faces_and_cannot_be_undone(gallery, album, how):
    assert gallery.people.forget("Grace") == 4
    rewrite(album / "hopper" / "2.jpg", how)
    assert gallery.index().faces == 4
    with pytest.raises(PersonError, match="no edit to undo"):
        gallery.people.undo()
    assert not any(b"grace" in file.read_bytes().lower() for file in gallery.folder.iterdir())


def test_reading_people_writes_nothing(db, gallery, album):
    before = gallery.version()
    with Gallery(db) as reader:
        assert len(reader.people.list()) == 2 and len(reader.find("Grace")) == 4
        assert reader.people.duplicates(unnamed=True) == []
    assert gallery.version() == before


def test_a_filter_gives_find_and_query_the_same_photos(gallery, album, asked):
    hers, both = {*(album / "hopper").iterdir()}, {album / "both.jpg"}
    for where, photos in (
        (Filter(), hers | both),
        (Filter(people=["Eileen"]), both),
        (Filter(any_of=["Eileen", "Grace"]), hers | both),
        (Filter(without=["Eileen"]), hers),
        (Filter(people=["Grace"], only=True), hers),
        (Filter(folders=[album / "hopper"]), hers),
        (Filter(folders=[album / "collins"]), set()),
    ):
        assert {*gallery.find("Grace", where=where)} == photos
        assert {match.path for match in gallery.query(asked, where=where)[0].matches} == photos
