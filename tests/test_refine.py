"""Doubtful faces are looked at again, alike on a CPU and in a GPU's code."""

import numpy as np
import pytest
from PIL import Image
from PIL.ImageFilter import GaussianBlur

from facesearch.boxes import Detections, iou
from facesearch.model.folder import DEFAULT_MODEL
from facesearch.vision.cpu import CpuEngine
from facesearch.vision.cuda import CudaEngine
from facesearch.vision.detect import detect, propose
from facesearch.vision.refine import in_company, refine
from tests.helpers import side_by_side


@pytest.fixture(params=[2, 6], ids=["large", "small"])
def pixels(request, hopper):
    return np.asarray(hopper.reduce(request.param))


@pytest.fixture
def face(pixels):
    return propose(CpuEngine(DEFAULT_MODEL), [pixels], 0.8)[0]


@pytest.fixture(params=["cpu", "gpu"])
def again(request, pixels, face):
    """Takes each guess as a score, and a shift from the face in widths of it."""
    engine, image = CpuEngine(DEFAULT_MODEL), pixels
    if request.param == "gpu":
        engine = CudaEngine(DEFAULT_MODEL, "cpu")
        image = engine._upload(pixels)

    def look(*guesses):
        (row,) = face.rows()
        rows = [[score, *row[1:] + np.tile(by, 7) * (row[3] - row[1])] for score, by in guesses]
        guessed = Detections.from_rows(np.array(rows))
        nothing, found = refine(engine, [image] * 2, [guessed[:0], guessed], 0.6)
        assert not len(nothing)
        return found

    return look


def test_a_doubtful_face_is_confirmed_and_placed_better(again, face):
    found, width = again((0.5, (0.2, 0))), face.boxes[0, 2] - face.boxes[0, 0]
    assert found.scores.tolist() == pytest.approx([0.7], abs=0.05)
    assert iou(found.boxes, face.boxes).item() > 0.78  # from 0.67
    assert np.abs((found.landmarks - face.landmarks).mean((0, 1))).max() < 0.12 * width


def test_what_is_no_face_is_dropped(again):
    assert not len(again((0.79, (0, 1.8))))


def test_a_sure_face_is_left_as_it_is(again, face):
    assert again((0.9, (0.2, 0))).scores.tolist() == [0.9]


def test_two_guesses_at_one_face_become_one(again):
    assert len(again((0.55, (0.26, 0)), (0.5, (-0.26, 0)))) == 1


def scores_in_company(*faces):
    """Takes each face as its score and its size."""
    rows = np.zeros((len(faces), 15))
    for number, (score, size) in enumerate(faces):
        rows[number, :5] = score, 200 * number, 0, 200 * number + size, size
    return in_company(Detections.from_rows(rows)).scores.tolist()


@pytest.mark.parametrize(
    ("faces", "scores"),
    [
        ([], []),
        ([(0.55, 20)], [0.55]),
        ([(0.9, 24), (0.55, 20)], [0.9, 0.63]),
        ([(0.9, 100), (0.55, 20)], [0.9, 0.55]),
        ([(0.9, 13), (0.55, 11)], [0.9, 0.55]),
        ([(0.57, 20), (0.55, 20), (0.54, 20)], [0.57] * 3),
        ([(0.9, 20), (0.75, 20), (0.68, 20)], [0.9, 0.75, 0.7]),
        ([(0.9, 20), (0.6, 100), (0.55, 20)], [0.9, 0.63, 0.6]),
    ],
    ids=["none", "alone", "beside", "other size", "tiny", "all faint", "never clear", "best first"],
)
def test_a_faint_face_gains_only_from_a_surer_one_of_like_size(faces, scores):
    assert scores_in_company(*faces) == pytest.approx(scores)


def test_a_faint_face_is_found_in_company_and_not_alone(hopper):
    engine, clear = CpuEngine(DEFAULT_MODEL), hopper.reduce(12)

    def found(*pictures):
        return len(detect(engine, [np.asarray(side_by_side(*pictures))], 0.6)[0])

    faint = [clear.filter(GaussianBlur(radius)) for radius in np.arange(0.5, 4, 0.1).tolist()]
    blank = Image.new("RGB", clear.size)
    gains = {found(one, blank, clear) - 1 - found(one, blank, blank) for one in faint}
    assert gains == {0, 1}
