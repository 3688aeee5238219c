"""Both trainings, for a few steps on made-up data, through the command line."""

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data

from facesearch.model.folder import DEFAULT_MODEL, Model
from facesearch.training import loop, losses, rounding
from facesearch.training.detector_data import SIDE, cell_targets
from facesearch.vision.boxes import Detections
from facesearch.vision.cells import cells


class ColourTeacher(torch.nn.Module):
    """Knows people by the patches of colour that `people` paints on them."""

    def forward(self, faces):
        return torch.nn.functional.avg_pool2d(faces[:, :1] - faces[:, 2:], 8).flatten(1)


@pytest.fixture
def people(folder, hopper):
    rng, face = (
        np.random.default_rng(0),
        np.asarray(hopper.convert("L").crop((120, 50, 420, 400)).reduce(2)),
    )
    for person in range(36):
        (folder / str(person)).mkdir()
        tint = cv2.resize(rng.uniform(-25, 25, (14, 12)), face.shape[::-1])[..., None] * (1, 0, -1)
        for photo in range(5):
            pixels = (face[..., None] + tint + rng.normal(0, 4, tint.shape)).clip(0, 255)
            Image.fromarray(pixels.astype(np.uint8)).save(
                folder / str(person) / f"{photo}.jpg", quality=95
            )
    return folder


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_trained_extractor_is_a_model_folder_that_works(run, people, tmp_path, asked):
    teacher, out = tmp_path / "teacher.onnx", tmp_path / "model"
    torch.onnx.export(ColourTeacher(), (torch.zeros(1, 3, 112, 112),), teacher, dynamo=False)
    command = [
        "train",
        "extractor",
        out,
        "--work",
        tmp_path / "work",
        "--people",
        people,
        "--threads",
        1,
    ]
    assert run(*command, "--teacher", asked).refused("cannot load")
    assert run(*command, "--teacher", teacher, "--exclude-people", people).refused(
        "needs 30 people"
    )
    assert (
        run(*command, "--teacher", teacher, "--steps", 6, "--batch", 16, "--blends", 40).status == 0
    )
    assert Model.load(out).id != Model.load(DEFAULT_MODEL).id
    run.index(people, "--model", out)
    found = run.matches(people / "7" / "0.jpg", "--min-probability", 0, "--top", 1)
    assert found[0]["path"] == str(people / "7" / "0.jpg")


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
    command = ["train", "detector", out, "--work", tmp_path / "work", "--portraits", two, *sets]
    assert run(*command, "--steps", 2, "--batch", 4, "--threads", 1).status == 0
    assert (out / "detector.onnx").read_bytes() != (DEFAULT_MODEL / "detector.onnx").read_bytes()
    assert run.json("evaluate", *sets, "--model", out)[0]["average precision"] < 0.5
    shipped = run.json("evaluate", *sets)
    assert (shipped[0]["average precision"], shipped[1]["false faces in 100"]) == (1, 0)
    command[2:5] = tmp_path / "further", "--work", tmp_path / "more"
    assert run(*command, "--start-from", two).refused("cannot load")
    assert run(*command, "--start-from", "default", "--steps", 1, "--batch", 8).status == 0
    assert run.json("evaluate", *sets, "--model", command[2])[0]["average precision"] > 0.5
    assert run("evaluate").refused("test set")
    assert run("evaluate", "--lfw", two).refused("pairs.txt")


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_EVERY", 3)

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
