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
from facesearch.model.folder import update_manifest
from facesearch.model.modules import NetworkName, load_module, save_module
from facesearch.training.int8_form import Int8Form, int8_form


class _Batches(quantization.CalibrationDataReader):
    def __init__(self, batches: Iterable[Pixels]) -> None:
        self._feeds = ({"pixels": batch} for batch in batches)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)


def export(module: nn.Module, name: NetworkName, batches: list[Pixels], folder: Path) -> None:
    """`batches` are typical inputs, by which the weights are rounded and the ranges set."""
    form = int8_form(module, batches)
    save_module(module, folder, name)
    axes = {0: "n", 1: "height", 2: "width"} if name == "detector" else {0: "n"}
    logging.disable(logging.WARNING)  # the quantiser's advice goes to the root logger
    try:
        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
            floats = Path(scratch, "floats.onnx")
            _to_onnx(form.module, batches[0][:2], axes, floats)
            _quantise(floats, folder / f"{name}.onnx", form, batches)
    finally:
        logging.disable(logging.NOTSET)
    if name == "extractor":
        update_manifest(folder, add_mirror=module.adds_mirror, input_side=module.input_side)


def export_floats(extractor: nn.Module, example: Pixels, folder: Path) -> None:
    """For the paper's networks, which are not quantised, and choose their own mirrored views."""
    save_module(extractor, folder, "extractor")
    _to_onnx(load_module(folder, "extractor"), example, {0: "n"}, folder / "extractor.onnx")
    update_manifest(folder, add_mirror=False, input_side=example.shape[1])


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


def _quantise(floats: Path, target: Path, form: Int8Form, batches: list[Pixels]) -> None:
    nodes = onnx.load(floats).graph.node
    chosen = [n for n in nodes if n.op_type in form.operators and form.holds(n.name)]
    first = next(node for node in nodes if node.op_type == "Conv")
    scaled = [first.input[0]] if first in chosen else []
    as_pixels = {"scale": np.array(1 / 127.5, np.float32), "zero_point": np.array(128, np.uint8)}
    quantization.quantize_static(
        floats,
        target,
        _Batches(batches),
        op_types_to_quantize=form.operators,
        nodes_to_quantize=[node.name for node in chosen],
        per_channel=True,
        reduce_range=True,  # 7-bit weights cannot saturate on x86 CPUs without VNNI
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType.QInt8,
        extra_options={
            "CalibMovingAverage": True,
            "CalibMovingAverageConstant": 0.1,
            "TensorQuantOverrides": {name: [as_pixels] for name in scaled},
            "OpTypesToExcludeOutputQuantization": form.float_outputs,
        },
    )
    model = onnx.load(target)
    for name in scaled:
        _skip_scaling(model.graph, name)
    _take_shapes_in_int8(model.graph)
    onnx.save(model, target)


def _take_shapes_in_int8(graph: onnx.GraphProto) -> None:
    """Or a map would be turned into floats only to be measured."""
    in_int8 = {n.output[0]: n.input[0] for n in graph.node if n.op_type == "DequantizeLinear"}
    for node in graph.node:
        if node.op_type == "Shape":
            node.input[0] = in_int8.get(node.input[0], node.input[0])


def _skip_scaling(graph: onnx.GraphProto, scaled: str) -> None:
    """Scaling pixels and quantising them gives the pixels again, so all four steps can go."""
    nodes = graph.node
    makers = {output: node for node in nodes for output in node.output}
    steps = [next(node for node in nodes if node.input[:1] == [scaled])]
    while steps[-1].op_type != "Cast":
        steps.append(makers[steps[-1].input[0]])
    for node in nodes:
        if node.input[:1] == steps[0].output[:]:
            node.input[0] = steps[-1].input[0]
    for step in steps:
        nodes.remove(step)
