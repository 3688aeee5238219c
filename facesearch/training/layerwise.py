"""Layer-by-layer distillation: each layer of the extractor learns one layer of the teacher.

A signature is one vector for each photo. The teacher's maps say a thousand times as much, and
give each layer an error of its own, so the student learns in minutes what signatures teach in
days. No weight is copied: the student sees only what the teacher's layers put out.
"""

import math
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from facesearch.arrays import Pixels
from facesearch.model.edge import STAGES, Block, Downsample, EdgeDeepID2, Patches
from facesearch.training.augment import jitter, recolour, reshape
from facesearch.training.blends import KINDS_OF_BLEND, blend, partners
from facesearch.training.layer_teacher import STAGE_OF_LAYER, LayerTeacher
from facesearch.training.spoiling import SPOILT_SHARE, spoil
from facesearch.training.training_set import TrainingSet

# The teacher labels each face as it is drawn, so a face may first be made into a new person's.
_BLENDED_SHARE, _RESHAPED_SHARE = 0.2, 0.25
_RECOLOURED_SHARE = 0.3
# By progress. In the end only the signature matters, and the maps just keep their ranges.
_CHAINED_LAYER_WEIGHT = (0.1, 0.7), (0.03, 0.005)
# By progress. Spoilt faces' large errors would otherwise drown the clean ones' as those shrink.
_SPOILT_WEIGHT = (0.26, 0.4), (1, 0.5)
_FULL_BATCH_SIDE = STAGES[-2].side
_FACES_FOR_STATISTICS = 1024
_LEAST_DEVIATION = 0.3  # of the median channel's, so that a dead channel's noise is not a target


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
    """An extractor that gives its errors: the cosine distance from the teacher's signature, and
    then each layer's squared error.

    While `forced`, each layer is given the teacher's input to it. Otherwise they are chained.
    """

    def __init__(
        self, network: EdgeDeepID2, training_set: TrainingSet, teacher: LayerTeacher
    ) -> None:
        super().__init__()
        self.network, self._training_set, self._teacher = network, training_set, teacher
        self.forced = True
        self.axes = nn.Buffer(torch.tensor(training_set.axes.copy()).float(), persistent=False)
        faces = self._faces(np.random.default_rng(0), _FACES_FOR_STATISTICS)
        _, *self._examples = teacher.teach(torch.from_numpy(faces))
        self.targets = nn.ModuleList(
            Standardise(one, stage.channels)
            for one, stage in zip(self._examples, STAGE_OF_LAYER, strict=True)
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

    def forward(self, crops: Tensor, spoilt: Tensor) -> Tensor:
        """The teacher sees `crops`. The student sees `spoilt` in place of the first of them."""
        signatures, *taught = self._teacher.teach(crops)
        maps, errors = [torch.cat([spoilt, crops[len(spoilt) :]])], []
        for layer, target, one in zip(self.network.layers, self.targets, taught, strict=True):
            wanted = target(one)
            if self.forced:
                # A larger map has more targets in each face, so its layer needs fewer faces.
                seen = math.ceil(len(crops) * _FULL_BATCH_SIDE / wanted.shape[1])
                error = (layer(maps[-1][:seen]).float() - wanted[:seen]).square().mean()
                errors.append(error.expand(len(crops)))
                maps.append(wanted)
            else:
                maps.append(layer(maps[-1]).float())
                errors.append((maps[-1] - wanted)[..., : target.taught].square().mean((1, 2, 3)))
        features = self.network.read(maps).float()
        distances = 1 - functional.cosine_similarity(features, (signatures @ self.axes).float())
        return torch.stack([distances, *errors], 1)

    def _faces(self, rng: np.random.Generator, count: int) -> Pixels:
        crops = self._training_set.read(self._training_set.draw(rng, count))
        faces = []
        for face, partner in zip(crops, partners(crops), strict=True):
            if rng.random() < _BLENDED_SHARE:
                face = blend(face, crops[partner], int(rng.integers(KINDS_OF_BLEND)))
            face = jitter(reshape(face, rng) if rng.random() < _RESHAPED_SHARE else face, rng)
            faces.append(recolour(face, rng) if rng.random() < _RECOLOURED_SHARE else face)
        return np.stack(faces)

    def sample(self, rng: np.random.Generator, batch: int) -> tuple[Pixels, Pixels]:
        """The two inputs."""
        crops = self._faces(rng, batch)
        spoilt = crops[: self._spoilt(batch)].copy()
        for face in spoilt:
            face[:] = spoil(face, rng)
        return crops, spoilt

    def _spoilt(self, batch: int) -> int:
        return 0 if self.forced else int(SPOILT_SHARE * batch)

    def loss(self, outputs: Tensor, progress: float) -> dict[str, Tensor]:
        """A spoilt face should give the clean one's signature, but cannot give its maps."""
        batch, spoilt = len(outputs), self._spoilt(len(outputs))
        spoilt_weight = float(np.interp(progress, *_SPOILT_WEIGHT))
        layer_weight = 1 if self.forced else float(np.interp(progress, *_CHAINED_LAYER_WEIGHT))
        return {
            "clean": outputs[spoilt:, 0].sum() / batch,
            "spoilt": spoilt_weight * outputs[:spoilt, 0].sum() / batch,
            "layers": layer_weight * outputs[spoilt:, 1:].mean(0).sum(),
        }
