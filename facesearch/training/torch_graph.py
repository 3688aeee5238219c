"""Runs a teacher's ONNX graph in torch, so that it can label faces on the GPU that trains.

ONNX Runtime's usual build has no GPU support, and its results would pass through main memory.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from torch import Tensor
from torch.nn import functional

from facesearch.errors import ModelError


def _conv(maps: Tensor, weight: Tensor, bias: Tensor | None = None, **settings: Any) -> Tensor:
    # `pads` gives the top and left, and then the bottom and right, which exporters make the same.
    spacing = settings["strides"], settings["pads"][:2], settings["dilations"]
    return functional.conv2d(maps, weight, bias, *spacing, settings["group"])


def _gemm(rows: Tensor, weight: Tensor, bias: Tensor | None = None, **settings: Any) -> Tensor:
    return functional.linear(rows, weight if settings.get("transB") else weight.T, bias)


def _reshape(values: Tensor, shape: list[int], **_: Any) -> Tensor:
    """A length of 0 keeps that axis as it is."""
    return values.reshape([length or values.shape[axis] for axis, length in enumerate(shape)])


def _slice(
    values: Tensor, starts: list[int], ends: list[int], axes: list[int], steps: Sequence[int] = ()
) -> Tensor:
    for start, end, axis, step in zip(starts, ends, axes, steps or [1] * len(axes), strict=True):
        values = torch.ops.aten.slice(values, axis, start, end, step)
    return values


# The operators of ConvNeXt and EdgeNeXt. Each takes a node's inputs, and its attributes by name.
_OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": torch.add,
    "AveragePool": lambda x, kernel_shape, strides, **_: functional.avg_pool2d(
        x, kernel_shape, strides
    ),
    "Clip": torch.clamp,
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Conv": _conv,
    "Div": torch.div,
    "Expand": Tensor.expand,
    "Flatten": lambda x, axis: x.flatten(axis),
    "Gelu": lambda x, approximate: functional.gelu(x, approximate=approximate.decode()),
    "Gemm": _gemm,
    "GlobalAveragePool": lambda x: x.mean((2, 3), keepdim=True),
    "LayerNormalization": lambda x, weight, bias, epsilon, **_: functional.layer_norm(
        x, weight.shape, weight, bias, epsilon
    ),
    "MatMul": torch.matmul,
    "Mul": torch.mul,
    "ReduceL2": lambda x, axes, keepdims, **_: torch.linalg.vector_norm(
        x, dim=axes, keepdim=bool(keepdims)
    ),
    "ReduceMean": lambda x, axes, keepdims, **_: x.mean(axes, keepdim=bool(keepdims)),
    "Reshape": _reshape,
    "Slice": _slice,
    "Softmax": lambda x, axis: x.softmax(axis),
    "Split": lambda x, lengths, axis: x.split(lengths, axis),
    "Squeeze": lambda x, axes: x.squeeze(axes),
    "Sub": torch.sub,
    "Tanh": torch.tanh,
    "Transpose": lambda x, perm: x.permute(perm),
    "Unsqueeze": lambda x, axes: x.unsqueeze(*axes),
}


class TorchGraph:
    """An ONNX model with one input, for batches of one size on one device."""

    def __init__(self, file: Path, batch: int, device: str) -> None:
        graph = _with_known_shapes(file, batch)
        if unknown := {node.op_type for node in graph.node} - {*_OPERATORS}:
            names = ", ".join(sorted(unknown))
            raise ModelError(f"the teacher uses {names}, so it can teach only on the cpu device")
        self._input, self._outputs = graph.input[0].name, [one.name for one in graph.output]
        self._constants: dict[str, Any] = {"": None}  # an optional input that is left out
        for constant in graph.initializer:
            values = numpy_helper.to_array(constant)
            is_shape = values.dtype.kind == "i"
            self._constants[constant.name] = (
                values.tolist() if is_shape else torch.tensor(values, device=device)
            )
        self._nodes = [
            (
                _OPERATORS[node.op_type],
                [*node.input],
                {one.name: helper.get_attribute_value(one) for one in node.attribute},
                [*node.output],
            )
            for node in graph.node
        ]

    def __call__(self, batch: Tensor) -> list[Tensor]:
        values = {**self._constants, self._input: batch}
        for operator, inputs, attributes, outputs in self._nodes:
            results = operator(*[values[name] for name in inputs], **attributes)
            values.update(zip(outputs, results if len(outputs) > 1 else [results], strict=True))
        return [values[name] for name in self._outputs]


def _with_known_shapes(file: Path, batch: int) -> onnx.GraphProto:
    """Once the batch size is fixed, ONNX Runtime folds all arithmetic on shapes into constants."""
    model = onnx.load(file)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    batch_axis = model.graph.input[0].type.tensor_type.shape.dim[0].dim_param
    options.add_free_dimension_override_by_name(batch_axis, batch)
    with TemporaryDirectory() as scratch:
        options.optimized_model_filepath = str(Path(scratch, "folded.onnx"))
        onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
        return onnx.load(options.optimized_model_filepath).graph
