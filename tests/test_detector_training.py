"""What the detector learns from: collages that keep their labels, and a teacher's maps."""

import numpy as np
import pytest
import torch
from PIL import Image, ImageFilter

from facesearch.boxes import Detections, iou
from facesearch.datasets import Scene, read_personless
from facesearch.errors import ModelError
from facesearch.model.detector import Detector
from facesearch.model.folder import DEFAULT_MODEL
from facesearch.training import loop
from facesearch.training.collage import cut_out, paste
from facesearch.training.detector_data import SIDE, DetectorData
from facesearch.training.detector_photos import NOBODY, DetectorPhotos, Example
from facesearch.training.imitation import Imitator
from facesearch.training.threshold import choose_threshold
from facesearch.vision.cpu import CpuEngine
from facesearch.vision.finder import Finder


def marked(box, side=SIDE):
    """A black picture whose face is a white box."""
    pixels = np.zeros((side, side, 3), np.uint8)
    pixels[box[1] : box[3], box[0] : box[2]] = 255
    corner, far = np.array(box, float).reshape(2, 2)
    shares = np.array([[0.3, 0.4], [0.7, 0.4], [0.5, 0.6], [0.35, 0.75], [0.65, 0.75]])
    landmarks = corner + shares * (far - corner)
    return Example(pixels, Detections(np.array([box], float), landmarks[None], np.ones(1)))


def test_a_cut_out_is_an_oval_inside_the_picture_with_its_labels():
    example = marked([20, 30, 60, 80])
    piece = cut_out(example, np.array([-10, 20, 70, 90]), 0.1)
    assert piece.pixels.shape == (70, 70, 4)
    assert (piece.pixels[35, 35, 3], piece.pixels[0, 0, 3]) == (255, 0)
    assert piece.faces.boxes.tolist() == [[20, 10, 60, 60]]
    assert piece.faces.landmarks == pytest.approx(example.faces.landmarks - (0, 20))


@pytest.mark.parametrize(("left", "counts"), [(10, 0), (45, 1)])
def test_a_face_that_is_mostly_covered_is_ignored(left, counts):
    behind, front = marked([20, 30, 60, 80]), np.zeros((SIDE, SIDE, 4), np.uint8)
    front[20:90, left:90] = 9, 9, 9, 255
    both = paste(Example(front, NOBODY), behind)
    assert both.faces.scores.tolist() == [counts]
    assert (both.pixels[50, 50, 0], behind.pixels[50, 50, 0]) == (9, 255)


@pytest.fixture
def data(tmp_path):
    portrait, photos = marked([30, 30, 90, 100], 128), object.__new__(DetectorPhotos)
    Image.fromarray(portrait.pixels).save(tmp_path / "portrait.png")
    photos.portraits = [(tmp_path / "portrait.png", portrait.faces)]
    photos.crowds = [marked([200, 150, 260, 220], 400)]
    photos.scenes = photos.personless = [Example(np.zeros((300, 300, 3), np.uint8), NOBODY)]
    return DetectorData(photos)


@pytest.mark.parametrize("seed", range(3))
def test_every_target_lies_on_its_face(seed, data):
    pixels, classes, coordinates = data.sample(np.random.default_rng(seed), 64)
    crop, cell = np.nonzero(classes > 0)
    x, y = coordinates[crop, cell, 8:10].round().astype(int).clip(0, SIDE - 1).T  # the nose
    assert len({*crop}) > 30 and (pixels[crop, y, x].max(1) > 70).mean() > 0.85


def test_what_a_detector_mistakes_for_a_face_is_taught_as_none(data, hopper):
    photos, portrait = data._photos, np.asarray(hopper.reduce(2))
    labelled = Example(portrait, marked([90, 58, 174, 164]).faces)
    photos.scenes = [*photos.personless, labelled, Example(portrait, NOBODY)]
    (lookalike,) = photos.lookalikes(CpuEngine(DEFAULT_MODEL))
    assert iou(lookalike.faces.boxes[:1], labelled.faces.boxes).item() > 0.6

    def bright_but_no_face(*lookalikes):
        photos.scenes = photos.personless
        pixels, classes, _ = DetectorData(photos, lookalikes).sample(np.random.default_rng(0), 200)
        return ((pixels.min(3) > 120).mean((1, 2)) > 0.01)[~classes.any(1)].sum()

    assert bright_but_no_face(marked([200, 150, 260, 220], 400)) > bright_but_no_face() + 8


def test_photos_of_no_one_are_split_three_ways(tmp_path):
    for n in range(9):
        Image.new("RGB", (8, 8)).save(tmp_path / f"{n}.jpg")
        (tmp_path / f"{n}.txt").write_text("cat" if n < 8 else "cat person")
    splits = [read_personless(tmp_path, split) for split in ("train", "tune", "test")]
    assert ["".join(path.stem for path in paths) for paths in splits] == ["1357", "26", "04"]


class SmallYuNet(torch.nn.Module):
    """At each stride, one map of 64 channels that several heads read."""

    def __init__(self, heads):
        super().__init__()
        self.mix = torch.nn.Conv2d(3, 64, 1)
        self.heads = torch.nn.ModuleList(torch.nn.Conv2d(64, 1, 1) for _ in range(heads))

    def forward(self, pixels):
        maps = [self.mix(torch.nn.functional.avg_pool2d(pixels / 255, s)) for s in (8, 16, 32)]
        scores = [sum(head(one) for head in self.heads).sigmoid() for one in maps]
        return [score.flatten(2).transpose(1, 2) for score in scores]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_detector_learns_a_teachers_maps(data, tmp_path):
    def imitator(heads):
        names = {"input_names": ["input"], "output_names": ["obj_8", "obj_16", "obj_32"]}
        example, file = (torch.zeros(1, 3, SIDE, SIDE),), tmp_path / "yunet.onnx"
        torch.onnx.export(SmallYuNet(heads), example, file, dynamo=False, **names)
        return Imitator(Detector((1, 1)), data, file, tmp_path, 1)

    def error():
        pixels, *labels = map(torch.from_numpy, student.sample(np.random.default_rng(99), 8))
        return student.loss(student.train()(pixels), 0, *labels)["imitation"].item()

    torch.manual_seed(0)
    with pytest.raises(ModelError, match="YuNet's heads"):
        imitator(heads=2)
    student = imitator(heads=4)
    before = error()
    loop.fit(student, student.sample, student.loss, loop.Schedule(80, 4, 0.02), tmp_path / "a.pt")
    assert error() < 0.7 * before


def test_the_threshold_rises_above_what_photos_of_no_one_score(hopper, tmp_path):
    clear = np.asarray(hopper.reduce(2))
    Image.fromarray(clear).filter(ImageFilter.GaussianBlur(7)).save(tmp_path / "tune.png")
    tuning = [Scene(tmp_path / "tune.png", np.array([[90.0, 58, 174, 164]]), np.zeros(1, bool))]
    engine, blank = CpuEngine(DEFAULT_MODEL), np.zeros((64, 64, 3), np.uint8)
    plain, raised = (choose_threshold(engine, tuning, [photo]) for photo in (blank, clear))
    (face,) = Finder(engine, plain).find(clear).faces.scores
    assert plain < raised >= min(face, 0.9)
    assert plain <= choose_threshold(engine, tuning, [clear] + [blank] * 399) < raised
