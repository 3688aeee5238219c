"""Layer-by-layer distillation: each layer of the extractor learns one layer of the teacher.

A signature is one vector for each photo. The teacher's maps say a thousand times as much, and
give each layer an error of its own, so the student learns in minutes what signatures teach in
days. No weight is copied: the student sees only what the teacher's layers put out.
"""

from __future__ import annotations

from pathlib import Path
from typing import cast

import cv2
import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from facesearch.arrays import Floats, Pixels
from facesearch.model.crop import CROP
from facesearch.model.deepid2 import WIDTH
from facesearch.model.edge import LEFT, SIDE, STAGES, TOP, Block, Downsample, EdgeDeepID2, Patches
from facesearch.model.maths import unit
from facesearch.training.augment import jitter, recolour
from facesearch.training.spoiling import SPOILT_SHARE, spoil
from facesearch.training.teachers import teacher_input
from facesearch.training.training_set import TrainingSet
from facesearch.vision import foreign
from facesearch.vision.runtime import onnx_session

_RECOLOURED_SHARE = 0.3
_CHAINED_LAYER_WEIGHT = 0.03
# By progress. Spoilt faces' large errors would otherwise drown the clean ones' as those shrink.
_SPOILT_WEIGHT = (0.26, 0.4), (1, 0.5)
_FACES_FOR_STATISTICS = 1024
_FACES_AT_ONCE = 4  # More would not fit a core's cache.
_LEAST_DEVIATION = 0.3  # of the median channel's, so that a dead channel's noise is not a target
_STAGE_OF_LAYER = [stage for stage in STAGES for _ in range(stage.blocks + 1)]


class LayerTeacher:
    """An ONNX face model that also gives the output of each of its layers."""

    def __init__(self, file: Path, threads: int) -> None:
        self._session = onnx_session(file, threads)
        self._input = self._session.get_inputs()[0].name

    @classmethod
    def open(cls, file: Path, work: Path, threads: int) -> LayerTeacher | None:
        """None if the model's layers do not have the student's shapes."""
        model = onnx.shape_inference.infer_shapes(onnx.load(file))
        names = _residual_stream(model.graph)[: len(_STAGE_OF_LAYER)]
        if len(names) < len(_STAGE_OF_LAYER):
            return None
        del model.graph.output[1:]
        model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
        onnx.save(model, opened := work / "layers.onnx")
        teacher = cls(opened, threads)
        _, maps = teacher.teach(np.zeros((1, CROP, CROP, 3), np.uint8))
        fits = all(
            one.shape[2:] == (stage.side, stage.side) and one.shape[1] <= stage.channels
            for one, stage in zip(maps, _STAGE_OF_LAYER, strict=True)
        )
        return teacher if fits else None

    def teach(self, crops: Pixels) -> tuple[Floats, list[Floats]]:
        """The signatures of the square that the student sees, and each layer's (n, c, h, w) map."""
        squares, size = crops[:, TOP : TOP + SIDE, LEFT : LEFT + SIDE], (foreign.SIDE, foreign.SIDE)
        faces = teacher_input(
            [cv2.resize(one, size, interpolation=cv2.INTER_CUBIC) for one in squares]
        )
        parts = [
            self._session.run(None, {self._input: faces[start : start + _FACES_AT_ONCE]})
            for start in range(0, len(faces), _FACES_AT_ONCE)
        ]
        signatures, *maps = map(np.concatenate, zip(*parts, strict=True))
        return signatures, maps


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


class Standardise(nn.Module):
    """Takes a teacher's map to its student's: less each position's mean, over each channel's
    deviation. A few channels are fifty times the rest, and would drown them otherwise."""

    def __init__(self, examples: Tensor, channels: int) -> None:
        super().__init__()
        self.taught = examples.shape[1]  # The student's further channels are its own.
        self._padding = (0, channels - self.taught)
        examples = examples.permute(0, 2, 3, 1)
        deviation = examples.var(0).mean((0, 1)).sqrt()
        least = _LEAST_DEVIATION * float(deviation.median())
        self.mean = nn.Buffer(functional.pad(examples.mean(0), self._padding))
        self.deviation = nn.Buffer(functional.pad(deviation, self._padding).clamp(min=least))

    def forward(self, maps: Tensor) -> Tensor:
        padded = functional.pad(maps.permute(0, 2, 3, 1), self._padding)
        return (padded - self.mean) / self.deviation


class Student(nn.Module):
    """An extractor whose features are followed by each layer's squared error.

    While `forced`, each layer is given the teacher's input to it. Otherwise they are chained.
    """

    def __init__(
        self, network: EdgeDeepID2, training_set: TrainingSet, teacher: LayerTeacher
    ) -> None:
        super().__init__()
        self.network, self._training_set, self._teacher = network, training_set, teacher
        self.forced = True
        _, maps = teacher.teach(self._faces(np.random.default_rng(0), _FACES_FOR_STATISTICS))
        self._examples = [torch.from_numpy(one) for one in maps]
        self.targets = nn.ModuleList(
            Standardise(one, stage.channels)
            for one, stage in zip(self._examples, _STAGE_OF_LAYER, strict=True)
        )

    @torch.no_grad()
    def set_scales(self) -> None:
        """Tell a new network how large each map is, so that its layers start well conditioned."""
        following = [*self.network.layers[1:], self.network.patches]
        targets = cast(list[Standardise], list(self.targets))
        for number, (layer, target) in enumerate(zip(following, targets, strict=True)):
            if isinstance(layer, Block):
                layer.skip.copy_(target.deviation / targets[number + 1].deviation)
                layer.skip[target.taught :] = 1
                continue
            assert isinstance(layer, Downsample | Patches)
            layer.unstandardise.mean.copy_(target.mean)
            layer.unstandardise.deviation.copy_(target.deviation)
            normed = layer.norm(layer.unstandardise(target(self._examples[number])))
            deviation = normed.std((0, 1, 2))
            deviation = deviation.clamp(min=_LEAST_DEVIATION * float(deviation.median()))
            layer.norm.weight.copy_(1 / deviation)
            layer.norm.bias.copy_(-normed.mean((0, 1, 2)) / deviation)

    def forward(self, crops: Tensor, *taught: Tensor) -> Tensor:
        maps, errors = [crops], []
        for layer, target, one in zip(self.network.layers, self.targets, taught, strict=True):
            own, wanted = layer(maps[-1]).float(), target(one)
            errors.append((own - wanted)[..., : target.taught].square().mean((1, 2, 3)))
            maps.append(wanted if self.forced else own)
        return torch.cat([self.network.read(maps).float(), torch.stack(errors, 1)], 1)

    def _faces(self, rng: np.random.Generator, count: int) -> Pixels:
        crops = [
            jitter(crop, rng)
            for crop in self._training_set.read(self._training_set.draw(rng, count))
        ]
        return np.stack(
            [recolour(crop, rng) if rng.random() < _RECOLOURED_SHARE else crop for crop in crops]
        )

    def sample(self, rng: np.random.Generator, batch: int) -> tuple[Pixels | Floats, ...]:
        """Crops and the teacher's maps, which are the inputs, and then its signatures."""
        crops = self._faces(rng, batch)
        signatures, maps = self._teacher.teach(crops)
        for number in range(self._spoilt(batch)):
            crops[number] = spoil(crops[number], rng)
        return crops, *maps, unit(signatures @ self._training_set.axes)

    def _spoilt(self, batch: int) -> int:
        """How many of a batch's first faces are spoilt after the teacher has seen them clean."""
        return 0 if self.forced else int(SPOILT_SHARE * batch)

    def loss(self, outputs: Tensor, progress: float, signatures: Tensor) -> dict[str, Tensor]:
        """A spoilt face should give the clean one's signature, but cannot give its maps."""
        spoilt = self._spoilt(len(outputs))
        features, errors = outputs[:, :WIDTH], outputs[spoilt:, WIDTH:]
        distances = 1 - (functional.normalize(features) * signatures).sum(1)
        weights = torch.ones_like(distances)
        weights[:spoilt] = float(np.interp(progress, *_SPOILT_WEIGHT))
        layer_weight = 1 if self.forced else _CHAINED_LAYER_WEIGHT
        return {
            "teacher": (weights * distances).mean(),
            "layers": layer_weight * errors.mean(0).sum(),
        }
