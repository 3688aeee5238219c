"""The detector learns YuNet's feature maps beside the boxes.

A box says little about most cells. YuNet's maps say something of each, and it learnt them from
five times as many scenes.
"""

from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from torch import Tensor, nn

from facesearch.arrays import Floats, Pixels
from facesearch.errors import ModelError
from facesearch.model.cells import cells
from facesearch.model.detector import CHANNELS, Detector
from facesearch.training import losses
from facesearch.training.detector_data import SIDE, DetectorData
from facesearch.vision.runtime import onnx_session

_TAUGHT_CHANNELS = 64
_SCORES = ["obj_8", "obj_16", "obj_32"]
_FIRST_WEIGHT, _LAST_WEIGHT = 2.0, 0.5


class Imitator(nn.Module):
    """A detector whose outputs are followed by its guess at the teacher's maps."""

    def __init__(
        self, detector: Detector, data: DetectorData, yunet: Path, work: Path, threads: int
    ) -> None:
        super().__init__()
        self.detector, self._data = detector, data
        self.guesses = nn.ModuleList(nn.Conv2d(own, _TAUGHT_CHANNELS, 1) for own in CHANNELS)
        for values in self.guesses.parameters():
            nn.init.zeros_(values)
        _cut_at_maps(yunet, file := work / "maps.onnx")
        self._teacher = onnx_session(file, threads)

    def forward(self, pixels: Tensor) -> Tensor:
        maps = self.detector.maps(pixels)
        guesses = [guess(x).flatten(1) for guess, x in zip(self.guesses, maps, strict=True)]
        return torch.cat([self.detector.read(maps).flatten(1), *guesses], 1)

    def sample(self, rng: np.random.Generator, batch: int) -> tuple[Pixels | Floats, ...]:
        """The data's batch, and for each stride the teacher's maps and their cells' scores."""
        pixels, *labels = self._data.sample(rng, batch)
        inputs = cv2.dnn.blobFromImages(list(pixels), swapRB=True)
        outputs = [self._teacher.run(None, {"input": one[None]}) for one in inputs]
        return pixels, *labels, *map(np.concatenate, zip(*outputs, strict=True))

    def loss(
        self,
        outputs: Tensor,
        progress: float,
        classes: Tensor,
        coordinates: Tensor,
        *taught: Tensor,
    ) -> dict[str, Tensor]:
        """Cells count for more where the teacher sees a face, and for less as training goes."""
        maps, scores = taught[: len(_SCORES)], taught[len(_SCORES) :]
        lengths = [one[0].numel() for one in maps]
        own, *guesses = outputs.split([outputs.shape[1] - sum(lengths), *lengths], 1)
        errors = []
        for guess, wanted, score in zip(guesses, maps, scores, strict=True):
            wanted = wanted.flatten(2) - wanted.mean((0, 2, 3))[:, None]
            error = (guess.view_as(wanted) - wanted / wanted.std()).square().mean(1)
            weights = 0.1 + score[..., 0]
            errors.append((weights * error).sum() / weights.sum())
        weight = _FIRST_WEIGHT + progress * (_LAST_WEIGHT - _FIRST_WEIGHT)
        own = own.view(*classes.shape, -1)
        terms = losses.detection(cells(SIDE, SIDE), own, progress, classes, coordinates)
        return terms | {"imitation": weight * torch.stack(errors).mean()}


def _cut_at_maps(yunet: Path, target: Path) -> None:
    """Write YuNet with new outputs: the maps that its four heads share, and then their scores."""
    model = onnx.shape_inference.infer_shapes(onnx.load(yunet))
    readers = Counter(node.input[0] for node in model.graph.node if node.op_type == "Conv")
    maps = [name for name, count in readers.items() if count == 4]
    if len(maps) != len(_SCORES):
        raise ModelError(f"{yunet} does not have YuNet's heads")
    onnx.save(onnx.utils.Extractor(model).extract_model(["input"], maps + _SCORES), target)
