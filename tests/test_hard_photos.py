"""Crowds, pages of prints, and faces in poor light."""

import numpy as np
import pytest
from PIL import Image

from facesearch.evaluation import hard_faces
from facesearch.model.folder import DEFAULT_MODEL, Model
from facesearch.vision.cpu import CpuEngine
from facesearch.vision.cuda import CudaEngine
from facesearch.vision.finder import Finder


@pytest.fixture(params=["cpu", "torch"])
def finder(request):
    engine = (
        CpuEngine(DEFAULT_MODEL) if request.param == "cpu" else CudaEngine(DEFAULT_MODEL, "cpu")
    )
    return Finder(engine, Model.load(DEFAULT_MODEL).detection_threshold)


def test_a_crowd_in_a_large_photo_is_searched_at_a_larger_size(finder, tmp_path, hopper):
    photo, head = Image.new("RGB", (6000, 4000), (110, 125, 110)), hopper.resize((140, 164))
    corners = [(2000 + n % 6 * 170, 1500 + n // 6 * 190) for n in range(24)]
    for corner in corners:
        photo.paste(head, corner)
    photo.paste(hopper.resize((1024, 1200)), (3050, 1400))
    photo.save(tmp_path / "crowd.jpg", quality=92)
    boxes = finder.find(tmp_path / "crowd.jpg").faces.boxes
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    nearest = np.linalg.norm(centres[:, None] - np.add(corners, (72, 61)), axis=2).min(0)
    assert len(boxes) == 25 and nearest.max() < 10


def quarter_turns(finder, page):
    """How each face on the page lies, in order."""
    landmarks = finder.find(np.asarray(page)).faces.landmarks
    down = (landmarks[:, 3:].mean(1) - landmarks[:, :2].mean(1)) @ (1j, 1)
    return sorted(np.round(np.angle(down, deg=True) / 90) % 4)


def test_prints_on_one_page_may_lie_any_way_up(finder, hopper, collins):
    page = Image.new("RGB", (1800, 1300), (40, 35, 30))
    for n, turn in enumerate((0, 0, 90, 0, 270, 180)):
        portrait = hopper.crop((0, 0, 512, 512)) if n % 2 else collins.crop((100, 0, 356, 256))
        page.paste(portrait.resize((512, 512)).rotate(turn), (40 + n % 3 * 600, 60 + n // 3 * 620))
    assert quarter_turns(finder, page) == [0, 0, 0, 1, 2, 3]


def test_a_sideways_print_is_found_beside_a_larger_face(finder, real):
    page, people = Image.new("RGB", (2480, 3508), (40, 35, 30)), sorted((real / "people").iterdir())
    for n, turn in enumerate((0, 0, 0, 90, 270, 0)):
        portrait = Image.open(sorted(people[n].glob("*.jpg"))[2]).convert("L")
        portrait = portrait.resize((900, 900), Image.LANCZOS).rotate(turn)
        page.paste(portrait, (200 + n % 2 * 1150, 200 + n // 2 * 1100))
    assert quarter_turns(finder, page) == [0, 0, 0, 0, 1, 3, 3]  # The fifth print shows two.


@pytest.mark.parametrize("alter", hard_faces.ALTERATIONS.values())
def test_people_who_are_shaded_or_masked_alike_do_not_match(gallery, folder, real, alter):
    for number, person in enumerate(sorted((real / "people").iterdir())[:20]):
        for photo, path in enumerate(sorted(person.iterdir())[:2]):
            altered = alter(np.asarray(Image.open(path).convert("RGB")))
            Image.fromarray(altered[50:200, 60:190]).save(folder / f"{number} {photo}.png")
    gallery.index(folder)
    found = [
        (query.name.split()[0], match.path.name.split()[0])
        for query in folder.glob("* 0.png")
        for match in max(gallery.query(query), key=lambda face: face.box.width).matches
        if match.path != query
    ]
    assert len(found) >= 8 and sum(asked != given for asked, given in found) <= 1


def test_a_missing_face_is_a_miss():
    scores = np.array([[2, 1], [np.nan, np.nan], [3, 1]])
    assert hard_faces.rank_one(scores, np.array([0, 0, 1]), np.array([0, 1])) == pytest.approx(
        1 / 3
    )


def test_evaluate_measures_children_by_the_names_of_their_photos(run, folder, hopper, collins):
    for person, picture in enumerate((hopper, collins), 1):
        for age in (5, 30):
            picture.rotate(age / 5).save(folder / f"00{person}A{age:02}.JPG")
    assert run.json("evaluate", "--fgnet", folder) == [{"set": "FG-NET, under 13", "rank-1": 1}]
    assert run("evaluate", "--pointing04", folder).refused("needs --lfw")
