"""Torch and int8 ONNX give the same faces. `pytest -k cuda` runs the cases that need a card."""

import numpy as np
import pytest
import torch

from facesearch import Gallery
from facesearch.model.folder import DEFAULT_MODEL, Model
from facesearch.vision.analyser import extract
from facesearch.vision.boxes import overlaps
from facesearch.vision.finder import Finder
from facesearch.vision.runtime import load_network
from facesearch.vision.torch_runtime import TorchNetwork
from tests.helpers import side_by_side

needs_card = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA card")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_card)])
def test_torch_agrees_with_onnx(device, hopper, collins):
    model = Model.load(DEFAULT_MODEL)
    pixels = np.asarray(side_by_side(hopper, collins, hopper.rotate(25).reduce(3)))
    in_torch, in_onnx = (
        Finder(network, model.detection_threshold).find(pixels)
        for network in (
            TorchNetwork(DEFAULT_MODEL, "detector", device),
            load_network(DEFAULT_MODEL, "detector", "cpu", 1),
        )
    )
    assert len(in_torch.faces) == len(in_onnx.faces) == 3
    assert overlaps(in_torch.faces.boxes, in_onnx.faces.boxes).diagonal().min() > 0.9
    a, b = (
        model.projection.signatures(extract(network, in_onnx.crops))
        for network in (
            TorchNetwork(DEFAULT_MODEL, "extractor", device),
            load_network(DEFAULT_MODEL, "extractor", "cpu", 1),
        )
    )
    assert np.vecdot(a, b).min() > 0.99


def test_a_batch_that_does_not_fit_is_halved():
    network = TorchNetwork(DEFAULT_MODEL, "extractor", "cpu")
    faces = np.random.default_rng(0).integers(0, 256, (7, 80, 80, 3), np.uint8)
    whole = network(faces)

    def refuse_large(module, inputs):
        if len(inputs[0]) > 2:
            raise torch.OutOfMemoryError

    network._module.register_forward_pre_hook(refuse_large)
    assert network(faces) == pytest.approx(whole, abs=1e-2)


@needs_card
def test_a_gallery_indexed_with_cuda_serves_a_cpu(db, two, asked):
    Gallery(db, device="cuda").index(two)
    assert [m.path.name for m in Gallery(db, device="cpu").query(asked)[0].matches] == [
        "hopper.jpg"
    ]


def test_the_shipped_model_is_small_and_holds_no_code():
    files = [file for file in DEFAULT_MODEL.iterdir() if file.name != "LICENSE"]
    assert sum(file.stat().st_size for file in files) < 20e6
    assert {file.suffix for file in files} == {".json", ".onnx", ".safetensors"}
