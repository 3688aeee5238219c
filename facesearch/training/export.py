"""Writes a trained network into a model folder, for torch and in int8 for ONNX Runtime."""

import logging
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import nn

from facesearch.arrays import Pixels
from facesearch.model.folder import update_card
from facesearch.model.layers import Stem
from facesearch.model.modules import NetworkName, load_module, save_module
from facesearch.training.rounding import IN_FLOAT, round_weights


class _Batches(quantization.CalibrationDataReader):
    def __init__(self, batches: Iterable[Pixels]) -> None:
        self._feeds = ({"pixels": batch} for batch in batches)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)


def export(module: nn.Module, name: NetworkName, batches: list[Pixels], folder: Path) -> None:
    """`batches` are typical inputs, by which the weights are rounded and the ranges set."""
    round_weights(module, batches)
    save_module(module, folder, name)
    axes = {0: "n", 1: "height", 2: "width"} if name == "detector" else {0: "n"}
    logging.disable(logging.WARNING)  # the quantiser's advice goes to the root logger
    try:
        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
            floats = Path(scratch, "floats.onnx")
            _to_onnx(_with_wide_stem(load_module(folder, name)), batches[0][:2], axes, floats)
            _quantise(floats, folder / f"{name}.onnx", batches)
    finally:
        logging.disable(logging.NOTSET)
    if name == "extractor":
        update_card(folder, add_mirror=True)


def export_floats(extractor: nn.Module, example: Pixels, folder: Path) -> None:
    """For the paper's networks, which are not quantised, and choose their own mirrored views."""
    save_module(extractor, folder, "extractor")
    _to_onnx(load_module(folder, "extractor"), example, {0: "n"}, folder / "extractor.onnx")
    update_card(folder, add_mirror=False)


def _to_onnx(module: nn.Module, example: Pixels, axes: dict[int, str], file: Path) -> None:
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module,
            (torch.tensor(example),),
            file,
            input_names=["pixels"],
            dynamic_axes={"pixels": axes},
            opset_version=19,
            dynamo=False,
        )


class _WideStem(nn.Module):
    """The stem, reading each four pixels of a row as twelve channels.

    That costs no copy, and ONNX Runtime's fast int8 kernel needs channels in fours.
    """

    def __init__(self, stem: Stem) -> None:
        super().__init__()
        narrow, *rest = stem.conv
        assert isinstance(narrow, nn.Conv2d)
        wide = nn.Conv2d(12, narrow.out_channels, (4, 1), (4, 1), bias=False)
        wide.weight.data = narrow.weight.data.permute(0, 3, 1, 2).reshape(wide.weight.shape)
        self.conv = nn.Sequential(wide, *rest)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        wide = pixels.reshape(pixels.shape[0], pixels.shape[1], -1, 12)
        return self.conv(wide.permute(0, 3, 1, 2).float() / 127.5 - 1)


def _with_wide_stem(module: nn.Module) -> nn.Module:
    for path, part in list(module.named_modules()):
        if isinstance(part, Stem):
            module.set_submodule(path, _WideStem(part))
    return module.eval()


def _quantise(floats: Path, target: Path, batches: list[Pixels]) -> None:
    nodes = onnx.load(floats).graph.node
    scaled = next(node.input[0] for node in nodes if node.op_type == "Conv")
    as_pixels = {"scale": np.array(1 / 127.5, np.float32), "zero_point": np.array(128, np.uint8)}
    quantization.quantize_static(
        floats,
        target,
        _Batches(batches),
        op_types_to_quantize=["Conv", "Add", "Relu", "Resize", "MatMul"],
        nodes_to_exclude=[n.name for n in nodes if n.name[1:].startswith(IN_FLOAT)],
        per_channel=True,
        reduce_range=True,  # 7-bit weights cannot saturate on x86 CPUs without VNNI
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType.QInt8,
        extra_options={
            "CalibMovingAverage": True,
            "CalibMovingAverageConstant": 0.1,
            "TensorQuantOverrides": {scaled: [as_pixels]},
        },
    )
    _skip_scaling(target, scaled)


def _skip_scaling(file: Path, scaled: str) -> None:
    """Scaling pixels and quantising them gives the pixels again, so all four steps can go."""
    model = onnx.load(file)
    nodes = model.graph.node
    makers = {output: node for node in nodes for output in node.output}
    steps = [next(node for node in nodes if node.input[:1] == [scaled])]
    while steps[-1].op_type != "Cast":
        steps.append(makers[steps[-1].input[0]])
    for node in nodes:
        if node.input[:1] == steps[0].output[:]:
            node.input[0] = steps[-1].input[0]
    for step in steps:
        nodes.remove(step)
    onnx.save(model, file)
