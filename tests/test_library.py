"""The library as a newcomer calls it, rightly and wrongly."""

import io

import numpy as np
import pytest
from PIL import Image

from facesearch import FaceSearchError, Filter


def test_a_photo_is_the_same_in_any_form(gallery, tmp_path, hopper):
    exif = Image.Exif()
    exif[0x0112] = 6
    hopper.rotate(90, expand=True).save(file := tmp_path / "turned.png", exif=exif)
    (wanted,) = gallery.faces(file)
    with file.open("rb") as stream:
        forms = hopper, hopper.convert("RGBA"), Image.open(file), stream, stream
        for form in (*forms, io.BytesIO(file.read_bytes()), bytearray(file.read_bytes())):
            (face,) = gallery.faces(form)
            assert (face.box, face.crop) == (wanted.box, wanted.crop)


def test_faces_are_compared_with_no_gallery(gallery, db, hopper, collins, asked):
    known, (face,) = [gallery.faces(one)[0] for one in (hopper, collins)], gallery.faces(asked)
    assert [one.same for one in gallery.compare(known, face)] == [True, False]
    assert gallery.compare(known[0].signature, face.signature.tolist())[0].same
    assert gallery.compare([], face) == []
    points = face.points
    assert points.left_eye[0] < points.nose[0] < points.right_eye[0]
    assert points.left_eye[1] < points.nose[1] < points.mouth_left[1]
    assert not db.exists()


def test_search_takes_one_signature_or_several(gallery, two, asked):
    gallery.index(two)
    (face,) = gallery.faces(asked)
    for given in (face, face.signature, face.signature.tolist(), [face.signature], [face, face]):
        assert [match.path.name for match in gallery.search(given)[1]] == ["hopper.jpg"]


def test_all_bad_input_raises_a_short_error(gallery, two, asked, tmp_path):
    gallery.index(two)
    gallery.people.name_from(asked, "Grace")
    people, (face,), out = gallery.people, gallery.faces(asked), tmp_path / "out"
    (closed := io.BytesIO()).close()
    junk = [object(), 1.5j, {"a": 1.5}, [[None]], "x\0" * 50_000, closed]
    calls = [
        gallery.faces,
        gallery.query,
        gallery.query_person,
        gallery.search,
        gallery.index,
        gallery.remove,
        gallery.find,
        gallery.duplicates.find,
        people.show,
        people.add_from,
        people.forget,
        people.export,
        people.export_signatures,
        lambda bad: type(gallery)(bad),
        lambda bad: type(gallery)(model=bad),
        lambda bad: gallery.verify(asked, bad),
        lambda bad: gallery.compare(bad, face),
        lambda bad: gallery.compare(face, bad),
        lambda bad: gallery.query(asked, top=bad),
        lambda bad: gallery.query(asked, face=bad),
        lambda bad: gallery.query(asked, min_probability=bad),
        lambda bad: gallery.query(asked, where=bad),
        lambda bad: gallery.find(where=Filter(people=bad)),
        lambda bad: gallery.find(where=Filter(folders=bad)),
        lambda bad: gallery.find(where=Filter(taken_from=bad)),
        lambda bad: gallery.copy([asked], bad),
        lambda bad: gallery.write_sheet(bad, out),
        lambda bad: gallery.import_model(bad, out),
        lambda bad: gallery.duplicates.apply(bad),
        lambda bad: gallery.pictures.crop(bad),
        lambda bad: people.name("Grace", bad),
        lambda bad: people.add(bad, asked),
        lambda bad: people.confirm("Grace", bad),
        lambda bad: people.merge("Grace", bad),
        lambda bad: people.between(two, bad),
    ]
    escaped = []
    for number, call in enumerate(calls):
        for bad in junk:
            try:
                escaped.append((number, type(bad), call(bad)))
            except FaceSearchError as error:
                assert len(str(error)) < 500
            except Exception as error:
                escaped.append((number, type(bad), repr(error)[:80]))
    assert not escaped, "\n".join(map(str, escaped))


@pytest.mark.parametrize("pixels", [np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8), None])
def test_odd_pixels_are_refused(gallery, pixels):
    with pytest.raises(FaceSearchError):
        gallery.faces(pixels)
