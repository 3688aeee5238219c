"""Writes a trained network into a model folder, for torch and in int8 for ONNX Runtime."""

import logging
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

import onnx
import safetensors.torch
import torch
from onnxruntime import quantization
from torch import nn

from facesearch.arrays import Pixels
from facesearch.vision.runtime import NetworkName
from facesearch.vision.torch_runtime import load_module


class _Batches(quantization.CalibrationDataReader):
    def __init__(self, batches: Iterable[Pixels]) -> None:
        self._feeds = ({"pixels": batch} for batch in batches)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)


def export(module: nn.Module, name: NetworkName, batches: list[Pixels], folder: Path) -> None:
    """`batches` are typical inputs, from which the int8 ranges are taken."""
    folder.mkdir(parents=True, exist_ok=True)
    state = {
        key: (value.half() if value.ndim > 1 else value).contiguous()
        for key, value in module.state_dict().items()
    }
    (folder / f"{name}.safetensors").write_bytes(safetensors.torch.save(state))
    axes = {0: "n", 1: "height", 2: "width"} if name == "detector" else {0: "n"}
    logging.disable(logging.WARNING)  # the quantiser's advice goes to the root logger
    try:
        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
            floats = Path(scratch, "floats.onnx")
            torch.onnx.export(
                load_module(folder, name),
                (torch.tensor(batches[0][:2]),),
                floats,
                input_names=["pixels"],
                dynamic_axes={"pixels": axes},
                opset_version=19,
                dynamo=False,
            )
            _quantise(floats, folder / f"{name}.onnx", batches)
    finally:
        logging.disable(logging.NOTSET)


def _quantise(floats: Path, target: Path, batches: list[Pixels]) -> None:
    # The output layers stay in float: one 8-bit range cannot hold both scores and coordinates.
    nodes = onnx.load(floats).graph.node
    quantization.quantize_static(
        floats,
        target,
        _Batches(batches),
        op_types_to_quantize=["Conv", "Add", "Relu", "Resize", "MatMul"],
        nodes_to_exclude=[n.name for n in nodes if n.name.startswith(("/heads", "/mix"))],
        per_channel=True,
        reduce_range=True,  # 7-bit weights cannot saturate on x86 CPUs without VNNI
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType.QInt8,
        extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
    )
