"""An ONNX face model, opened so that it also gives the output of each of its layers."""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn import functional

from facesearch.model.crop import CROP
from facesearch.model.edge import LEFT, SIDE, STAGES, TOP
from facesearch.training.torch_graph import TorchGraph
from facesearch.vision import foreign
from facesearch.vision.runtime import onnx_session

STAGE_OF_LAYER = [stage for stage in STAGES for _ in range(stage.blocks + 1)]
_FACES_AT_ONCE = 4  # More would not fit a core's cache.


class LayerTeacher:
    def __init__(self, file: Path, threads: int) -> None:
        self._file, self._session = file, onnx_session(file, threads)
        self._in_torch: TorchGraph | None = None

    @classmethod
    def open(cls, file: Path, work: Path, threads: int) -> LayerTeacher | None:
        """None if the model's layers do not have the student's shapes."""
        model = onnx.shape_inference.infer_shapes(onnx.load(file))
        names = _residual_stream(model.graph)[: len(STAGE_OF_LAYER)]
        if len(names) < len(STAGE_OF_LAYER):
            return None
        del model.graph.output[1:]
        model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
        onnx.save(model, opened := work / "layers.onnx")
        teacher = cls(opened, threads)
        _, *maps = teacher.teach(torch.zeros((1, CROP, CROP, 3), dtype=torch.uint8))
        fits = all(
            one.shape[2:] == (stage.side, stage.side) and one.shape[1] <= stage.channels
            for one, stage in zip(maps, STAGE_OF_LAYER, strict=True)
        )
        return teacher if fits else None

    def move_to_torch(self, device: str, batch: int) -> None:
        """From now on it is given batches of this size, on this device."""
        self._in_torch = TorchGraph(self._file, batch, device)

    @torch.no_grad()
    def teach(self, crops: Tensor) -> list[Tensor]:
        """The signatures of the square that the student sees, then each (n, c, h, w) map."""
        squares = crops[:, TOP : TOP + SIDE, LEFT : LEFT + SIDE].permute(0, 3, 1, 2).float()
        faces = functional.interpolate(squares, foreign.SIDE, mode="bicubic")
        faces = faces.clamp(0, 255) / 127.5 - 1
        if not self._in_torch:
            return self._in_onnx_runtime(faces)
        # The student's bfloat16 is too coarse for targets.
        with torch.autocast("cuda", torch.float16, enabled=crops.is_cuda):
            return self._in_torch(faces)

    @torch.compiler.disable
    def _in_onnx_runtime(self, faces: Tensor) -> list[Tensor]:
        name = self._session.get_inputs()[0].name
        parts = [
            self._session.run(None, {name: part.contiguous().numpy()})
            for part in faces.split(_FACES_AT_ONCE)
        ]
        return [torch.from_numpy(np.concatenate(output)) for output in zip(*parts, strict=True)]


def _residual_stream(graph: onnx.GraphProto) -> list[str]:
    """The names of the maps that enter and leave each ConvNeXt block, in order.

    Such a block ends by scaling its MLP's output, transposing it, and adding it to its input.
    """
    scaled = {node.output[0] for node in graph.node if node.op_type == "Mul"}
    branches = {
        node.output[0]
        for node in graph.node
        if node.op_type == "Transpose" and node.input[0] in scaled
    }
    ends = [node for node in graph.node if node.op_type == "Add" and node.input[1] in branches]
    return list(dict.fromkeys(name for end in ends for name in (end.input[0], end.output[0])))
