"""The training signals of both networks."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from facesearch.model.cells import Cells


def detection(
    grid: Cells, outputs: Tensor, progress: float, classes: Tensor, coordinates: Tensor
) -> dict[str, Tensor]:
    """A focal score loss toward the root of the overlap, an overlap loss, and landmark error."""
    positive = classes > 0
    count = positive.sum().clamp(min=1)
    origins, units = outputs.new_tensor(grid.origins), outputs.new_tensor(grid.units)
    found, true = (origins + units * outputs[..., 1:])[positive], coordinates[positive]

    def area(low: Tensor, high: Tensor) -> Tensor:
        return (high - low).clamp(min=0).prod(1)

    (low, high), (true_low, true_high) = found[:, :4].chunk(2, 1), true[:, :4].chunk(2, 1)
    shared = area(low.maximum(true_low), high.minimum(true_high))
    union = area(low, high) + area(true_low, true_high) - shared
    hull = area(low.minimum(true_low), high.maximum(true_high))
    overlap = shared / union

    logits, target = outputs[..., 0], torch.zeros_like(classes)
    target[positive] = overlap.detach().sqrt()
    entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    focal = entropy * (logits.sigmoid() - target).square() * (classes >= 0)

    known = ~true[:, 4].isnan()
    error = (found[known, 4:] - true[known, 4:]).abs().mean(1)
    error = error / area(true_low, true_high)[known].sqrt()
    return {
        "score": 2 * focal.sum() / count,
        "box": 2 * (2 - overlap - union / hull).sum() / count,
        "landmarks": 8 * error.sum() / known.sum().clamp(min=1),
    }


def identification(features: Tensor, people: Tensor, centres: Tensor, margin: float) -> Tensor:
    """Margin softmax of unit features over unit centres. A person of −1 is unnamed."""
    named = people >= 0
    cosines = features[named] @ centres.T
    cosines = cosines - margin * torch.zeros_like(cosines).scatter_(1, people[named, None], 1)
    return functional.cross_entropy(32 * cosines, people[named], reduction="sum") / len(features)


def verification(features: Tensor, people: Tensor, margin: float) -> Tensor:
    """DeepID2's L2 signal: ½‖a−b‖² for one person, and ½·max(0, margin − ‖a−b‖)² for two.

    It is taken over a batch's pairs of one person, and each named face with its nearest other.
    """
    features, people = features[people >= 0], people[people >= 0]
    squared = (2 - 2 * features @ features.T).clamp(min=1e-6)
    same = people[:, None] == people
    pairs = same.triu(1)
    pull = squared[pairs].sum() / pairs.sum().clamp(min=1)
    if same.all():
        return pull / 2
    nearest = squared.masked_fill(same, 4).amin(1).sqrt()
    return (pull + (margin - nearest).clamp(min=0).square().mean()) / 2


class Weights(NamedTuple):
    teacher: float
    identification: float
    verification: float


class Recognition(nn.Module):
    """The teacher's signatures, with DeepID2's identification and verification signals.

    The people's `centres` are a parameter if they are to be learnt, or else a buffer.
    """

    centres: Tensor

    def __init__(self, centres: Tensor, weights: Weights) -> None:
        super().__init__()
        self.centres, self._weights = centres, weights

    def forward(
        self, outputs: Tensor, progress: float, targets: Tensor, people: Tensor
    ) -> dict[str, Tensor]:
        features, centres = functional.normalize(outputs), functional.normalize(self.centres)
        terms = (
            (1 - (features * targets).sum(1)).mean(),
            identification(features, people, centres, margin=0.3 * min(1.0, progress / 0.3)),
            verification(features, people, margin=1.25),
        )
        named = zip(Weights._fields, self._weights, terms, strict=True)
        return {name: weight * term for name, weight, term in named if weight}
