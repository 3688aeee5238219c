"""Layer-by-layer distillation, spoilt faces, and the int8 form of the network that they train."""

import shutil

import numpy as np
import pytest
import torch
from torch import nn

from facesearch.model.deepid2 import DeepID2
from facesearch.model.detector import Detector
from facesearch.model.edge import STAGES, Block, EdgeDeepID2
from facesearch.model.folder import DEFAULT_MODEL, read_manifest
from facesearch.model.maths import unit
from facesearch.model.modules import load_module, save_module
from facesearch.training import int8_form, spoiling
from facesearch.training.layer_teacher import LayerTeacher
from facesearch.vision.cpu import CpuEngine
from facesearch.vision.finder import Finder
from tests.test_networks import needs_gpu
from tests.test_training import ColourTeacher, finds_its_own

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


class ConvNextBlock(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.linear, self.scale = nn.Linear(channels, channels), nn.Parameter(torch.rand(channels))

    def forward(self, maps):
        return maps + (self.scale * self.linear(maps.permute(0, 2, 3, 1)).tanh()).permute(
            0, 3, 1, 2
        )


class LayeredTeacher(ColourTeacher):
    """With layers of the student's shapes, but narrower."""

    def __init__(self, sides=(4, 2, 2, 2)):
        super().__init__()
        self.layers = nn.Sequential()
        for before, step, stage in zip((3, 8, 8, 8), sides, STAGES, strict=True):
            self.layers.append(nn.Conv2d(before, 8, step, step))
            self.layers.extend(ConvNextBlock(8) for _ in range(stage.blocks))

    def forward(self, faces):
        return super().forward(faces) + 1e-3 * self.layers(faces).mean((1, 2, 3))[:, None]


def exported(teacher, file):
    axes = {"input_names": ["x"], "dynamic_axes": {"x": {0: "n"}}}
    torch.onnx.export(teacher, (torch.zeros(2, 3, 112, 112),), file, dynamo=False, **axes)
    return file


@pytest.fixture(scope="module")
def crop(hopper):
    return Finder(CpuEngine(DEFAULT_MODEL), 0.6).find(np.asarray(hopper)).crops[0]


def test_a_teacher_gives_its_layers_only_if_they_fit(tmp_path, crop):
    def opened(teacher):
        return LayerTeacher.open(exported(teacher, tmp_path / "teacher.onnx"), tmp_path, 1)

    assert opened(ColourTeacher()) is None and opened(LayeredTeacher((2, 2, 2, 2))) is None
    _, *maps = opened(LayeredTeacher()).teach(torch.tensor(np.stack([crop] * 5)))
    assert [one.shape[2] for one in maps] == [28] * 4 + [14] * 4 + [7] * 10 + [3] * 3


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_a_teacher_in_torch_teaches_what_onnx_runtime_does(tmp_path, crop, device):
    torch.manual_seed(0)
    teacher = LayerTeacher.open(exported(LayeredTeacher(), tmp_path / "t.onnx"), tmp_path, 1)
    crops = torch.tensor(np.stack([crop, crop[::-1], 255 - crop]))
    expected = teacher.teach(crops)
    teacher.move_to_torch(device, len(crops))
    for ours, theirs in zip(teacher.teach(crops.to(device)), expected, strict=True):
        assert ours.float().cpu().numpy() == pytest.approx(theirs.numpy(), abs=0.02)


def test_a_student_of_layers_is_a_model_folder_that_works(
    run, tinted, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr("facesearch.training.layerwise._FACES_FOR_STATISTICS", 16)
    teacher, out = exported(LayeredTeacher(), tmp_path / "teacher.onnx"), tmp_path / "model"
    options = ["--teacher", teacher, "--from-scratch", "--steps", 2, "--batch", 8]
    assert run("train", tinted, "--out", out, *options).status == 0
    assert "forced" in caplog.text and "chained" in caplog.text
    assert isinstance(load_module(out, "extractor"), EdgeDeepID2)
    assert (read_manifest(out)["input_side"], read_manifest(out)["add_mirror"]) == (96, False)
    assert finds_its_own(run, tinted, out)


@torch.no_grad()
def random_network(activation, seed=0):
    """With some crops for it."""
    torch.manual_seed(seed)
    network = EdgeDeepID2(activation).eval()
    for values in (*network.parameters(), *network.patches.buffers()):
        values += 0.02 * torch.randn_like(values)
    return network, torch.randint(256, (4, 96, 96, 3), dtype=torch.uint8)


@pytest.mark.parametrize(("activation", "is_forced"), [("relu", True), ("silu", False)])
def test_only_a_start_with_relu_repeats_the_forced_phase(
    activation, is_forced, run, tinted, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr("facesearch.training.layerwise._FACES_FOR_STATISTICS", 16)
    start, out = shutil.copytree(DEFAULT_MODEL, tmp_path / "start"), tmp_path / "model"
    save_module(random_network(activation)[0], start, "extractor")
    teacher = exported(LayeredTeacher(), tmp_path / "teacher.onnx")
    options = ["--teacher", teacher, "--start-from", start, "--steps", 1, "--batch", 8]
    assert run("train", tinted, "--out", out, *options).status == 0
    assert ("layers, forced" in caplog.text) == is_forced and "layers, chained" in caplog.text
    assert load_module(out, "extractor").design == {"activation": "silu"}


@pytest.mark.parametrize(("activation", "design"), [("relu", {}), ("silu", {"activation": "silu"})])
@torch.no_grad()
def test_a_stored_network_keeps_its_activation(activation, design, tmp_path):
    network, crops = random_network(activation)
    network.design = design
    save_module(network, tmp_path, "extractor")
    loaded = load_module(tmp_path, "extractor")
    assert unit(loaded(crops).numpy()) == pytest.approx(unit(network(crops).numpy()), abs=1e-3)


@torch.no_grad()
def test_with_silu_a_network_acts_as_it_would_with_gelu():
    network, crops = random_network("relu")
    smooth = network.with_silu()
    for layer in network.layers:
        if isinstance(layer, Block):
            layer.activation = nn.GELU()
    assert unit(smooth(crops).numpy()) == pytest.approx(unit(network(crops).numpy()), abs=0.01)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("activation", ["relu", "silu"])
@torch.no_grad()
def test_the_int8_form_is_the_same_function_before_rounding(activation, seed, monkeypatch):
    monkeypatch.setattr(int8_form, "round_weights", lambda *_: None)
    network, crops = random_network(activation, seed)
    rewritten = int8_form.int8_form(network, [crops.numpy()]).module
    assert unit(rewritten(crops).numpy()) == pytest.approx(unit(network(crops).numpy()), abs=1e-4)


@pytest.mark.parametrize(("design", "shape"), [(Detector, (64, 96)), (DeepID2, (80, 80))])
@torch.no_grad()
def test_a_wide_form_is_the_same_function_before_rounding(design, shape, monkeypatch):
    monkeypatch.setattr(int8_form, "round_weights", lambda *_: None)
    torch.manual_seed(0)
    network, pixels = design(), torch.randint(256, (3, *shape, 3), dtype=torch.uint8)
    network(pixels)  # which gives batch norm statistics to fold
    expected = network.eval()(pixels).numpy()
    assert int8_form.int8_form(network, []).module(pixels).numpy() == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize("kind", spoiling.KINDS)
def test_each_kind_of_spoiling_gives_another_crop_and_leaves_the_first(kind, crop):
    before = crop.copy()
    for seed in range(10):
        spoilt = kind(crop, np.random.default_rng(seed))
        assert (spoilt.shape, spoilt.dtype) == (crop.shape, crop.dtype)
        assert not np.array_equal(spoilt, crop) and np.array_equal(crop, before)
