"""The product's trainings, for a few steps on made-up data, through the command line."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data

from facesearch.boxes import Detections
from facesearch.model.cells import cells
from facesearch.model.detector import Detector
from facesearch.model.folder import DEFAULT_MODEL, Model
from facesearch.training import loop, losses, rounding
from facesearch.training.crops import prepare_crops
from facesearch.training.detector_data import SIDE, cell_targets
from facesearch.training.extractor_data import ExtractorData
from facesearch.training.run import Run
from facesearch.training.teachers import OwnTeacher
from tests.helpers import tree


class ColourTeacher(torch.nn.Module):
    """Knows people by the patches of colour that `tinted` paints on them."""

    def forward(self, faces):
        return torch.nn.functional.avg_pool2d(faces[:, :1] - faces[:, 2:], 8).flatten(1)


def finds_its_own(run, people, model):
    run.index(people / "7", people / "8", "--model", model)
    found = run.matches(people / "7" / "0.jpg", "--min-probability", 0, "--top", 1)
    return found[0]["path"] == str(people / "7" / "0.jpg")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_taught_extractor_is_a_model_folder_that_works(run, tinted, tmp_path, asked):
    teacher, out = tmp_path / "teacher.onnx", tmp_path / "model"
    torch.onnx.export(ColourTeacher(), (torch.zeros(1, 3, 112, 112),), teacher, dynamo=False)
    command = ["train", tinted, "--out", out, "--steps", 4, "--batch", 16]
    assert run(*command, "--teacher", asked).refused("cannot load")
    command += ["--teacher", teacher]
    assert run(*command, "--exclude-people", tinted).refused("needs 30 people")
    assert run(*command, "--blends", 40).status == 0
    assert Model.load(out).id != Model.load(DEFAULT_MODEL).id
    assert finds_its_own(run, tinted, out)


def test_names_alone_train_a_model_from_scratch(run, tinted, tmp_path):
    command = ["train", tinted, "--out", tmp_path / "model", "--from-scratch", "--batch", 16]
    assert run(*command, "--faces", tinted).refused("--teacher")
    assert run(*command, "--steps", 4).status == 0
    assert finds_its_own(run, tinted, tmp_path / "model")


def test_a_stopped_tuning_goes_on_and_keeps_what_the_model_knew(
    run, tinted, tmp_path, monkeypatch, caplog, hopper, collins, asked
):
    out, sample, calls = tmp_path / "model", ExtractorData.sample, itertools.count()

    def stop_once(*arguments):
        if next(calls) == 3:
            raise KeyboardInterrupt
        return sample(*arguments)

    monkeypatch.setattr(ExtractorData, "sample", stop_once)
    command = ["train", tinted, "--out", out, "--steps", 5, "--batch", 16]
    assert run(*command).status != 0 and not out.exists()
    assert run(*command).status == 0
    assert "going on from step 3" in caplog.text
    for name, picture, status in (("a.jpg", hopper, 0), ("b.jpg", collins, 1)):
        picture.save(tmp_path / name)
        assert run("verify", asked, tmp_path / name, "--model", out).status == status


def test_training_refuses_too_few_people_and_overwrites_nothing(run, two, tinted, tmp_path):
    assert run("train", two, "--out", tmp_path / "model").refused("needs 30 people")
    before = tree(two)
    assert run("train", tinted, "--out", two).refused("not empty")
    assert tree(two) == before


def test_a_checkpoint_serves_only_its_own_settings(tmp_path):
    run = Run(tmp_path / "out", tmp_path, 10, 8, 1)
    assert replace(run, steps=20, threads=2).checkpoint("a", 1) == run.checkpoint("a", 1)
    others = [replace(run, seed=1), replace(run, pace=0.5), replace(run, from_scratch=False), run]
    assert len({other.checkpoint("a", 1) for other in others} | {run.checkpoint("a", 2)}) == 5


def test_a_changed_photo_is_cropped_again(tmp_path, two, collins):
    paths, teacher = sorted(two.iterdir()), OwnTeacher(DEFAULT_MODEL)
    likeness = []
    for _ in range(2):
        a, b = prepare_crops(paths, None, teacher, tmp_path / "crops", 1).signatures
        likeness.append(a @ b)
        collins.save(paths[1])
    assert likeness[0] < 0.4 and likeness[1] > 0.9


def test_a_deepened_detector_starts_as_the_same_function():
    network, faces = Detector((1, 1)).eval(), torch.randint(256, (2, 64, 64, 3), dtype=torch.uint8)
    assert torch.allclose(network.deepened((2, 3, 2)).eval()(faces), network(faces), atol=1e-6)


def test_a_trained_detector_is_exported_and_evaluated(run, two, tmp_path, hopper):
    wider, scenes, out = tmp_path / "wider", tmp_path / "scenes", tmp_path / "model"
    wider.mkdir()
    scenes.mkdir()
    for n in range(4):
        hopper.reduce(2).save(wider / f"{n}.jpg")
        Image.fromarray(data.coffee()).save(scenes / f"{n}.jpg")
        (scenes / f"{n}.txt").write_text("cup")
    rows = "".join(f"{n}.jpg\n1\n90 58 84 106 0 0 0 0 0 0\n" for n in range(4))
    (wider / "wider_face_val_bbx_gt.txt").write_text(rows)
    sets = ["--wider", wider, "--scenes", scenes]
    command = ["train-detector", "--out", out, "--portraits", two, *sets]
    assert run(*command, "--steps", 2, "--batch", 4, "--from-scratch").status == 0
    assert (out / "detector.onnx").read_bytes() != (DEFAULT_MODEL / "detector.onnx").read_bytes()
    assert run.json("evaluate", *sets, "--model", out)[0]["average precision"] < 0.5
    shipped = run.json("evaluate", *sets)
    assert (shipped[0]["average precision"], shipped[-1]["false faces in 100"]) == (1, 0)
    command[2] = tmp_path / "further"
    assert run(*command, "--start-from", two).refused("not a whole model")
    assert run(*command, "--steps", 1, "--batch", 8).status == 0
    assert run.json("evaluate", *sets, "--model", command[2])[0]["average precision"] > 0.5
    assert run("evaluate").refused("test set")
    assert run("evaluate", "--lfw", two).refused("pairs.txt")


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setitem(loop.SAVE_EVERY, "cpu", 3)

    def train(checkpoint, stop_at=None):
        def loss(outputs, progress, wanted):
            if progress == stop_at:
                raise KeyboardInterrupt
            return {"error": (outputs - wanted).square().mean()}

        def sample(rng, batch):
            inputs = rng.standard_normal((batch, 32), np.float32)
            return inputs, 2 * inputs

        torch.manual_seed(0)
        network = torch.nn.Linear(32, 32)
        loop.fit(network, sample, loss, loop.Schedule(10, 8, 0.02), tmp_path / checkpoint)
        return network.weight

    with pytest.raises(KeyboardInterrupt):
        train("broken.pt", stop_at=0.5)
    assert torch.equal(train("broken.pt"), train("whole.pt"))


@pytest.mark.parametrize("seed", range(3))
def test_rounding_stays_on_the_steps_and_beats_plain_rounding(seed):
    torch.manual_seed(seed)
    weights, inputs = torch.randn(8, 64), torch.randn(500, 6) @ torch.randn(6, 64)
    step = weights.abs().amax(1, keepdim=True) / rounding.STEPS
    ours = rounding.rounded(weights, inputs.T @ inputs)
    assert torch.allclose(ours / step, (ours / step).round(), atol=1e-3)
    assert torch.allclose(ours.abs().amax(1), weights.abs().amax(1))
    plain = (weights / step).round() * step
    assert (inputs @ (ours - weights).T).norm() < 0.7 * (inputs @ (plain - weights).T).norm()


def test_outputs_that_equal_the_targets_cost_nothing():
    faces = Detections(np.array([[40.0, 50, 100, 120]]), np.full((1, 5, 2), 70.0), np.ones(1))
    grid, (classes, coordinates) = cells(SIDE, SIDE), cell_targets(faces)
    outputs = np.column_stack(
        [np.where(classes > 0, 20, -20), (coordinates - grid.origins) / grid.units]
    )
    tensors = (torch.tensor(a[None], dtype=torch.float32) for a in (outputs, classes, coordinates))
    terms = losses.detection(grid, next(tensors), 0, *tensors)
    assert classes.sum() > 3 and sum(terms.values()) < 1e-3


def test_verification_pulls_one_person_together_and_pushes_two_apart():
    near, far = torch.tensor([[1.0, 0], [1, 0]]), torch.tensor([[1.0, 0], [-1, 0]])
    one, two = torch.tensor([0, 0]), torch.tensor([0, 1])
    costs = [losses.verification(x, people, 1).item() for people in (one, two) for x in (near, far)]
    assert costs == pytest.approx([0, 2, 0.5, 0], abs=0.01)
