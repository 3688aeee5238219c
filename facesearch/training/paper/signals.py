"""The paper's loss: softmax identification, plus λ times a verification signal on pairs."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from facesearch.evaluation.pairs import best_threshold
from facesearch.model.deepid2 import PATCH_WIDTH
from facesearch.training.loop import half_precision

MARGIN_EVERY = 8192  # pairs
# The softmax sees features centred and enlarged. It can express no more, but learns far sooner.
_GAIN = 3
# With little identification, the features and the margin would shrink each other to nothing.
_LEAST_MARGIN = 2


@dataclass(frozen=True)
class Signals:
    verification: str = "l2"  # l2, l2+ (one person's pairs alone), l2- (two's alone), l1 or cosine
    weight: float = 0.05  # λ. With 0 this is DeepID, and with infinity, verification alone.
    identities: int | None = None  # how many people the softmax tells apart, if not all


class JointLoss(nn.Module):
    """Face i of a batch's first half is paired with face i of its second."""

    margin: Tensor
    recent: Tensor
    seen: Tensor

    def __init__(self, signals: Signals, people: int) -> None:
        super().__init__()
        self.signals = signals
        self.softmax = nn.Linear(PATCH_WIDTH, min(signals.identities or people, people))
        nn.init.zeros_(self.softmax.weight)
        self.cosine = nn.Parameter(torch.tensor([10.0, -7.0]))  # the paper's w and b
        self.register_buffer("margin", torch.zeros(()))
        self.register_buffer("seen", torch.zeros((), dtype=torch.int64))
        self.register_buffer(
            "recent", torch.zeros(MARGIN_EVERY, 2)
        )  # distances, and 1 for one person

    def forward(self, features: Tensor, progress: float, people: Tensor) -> dict[str, Tensor]:
        weight, terms = self.signals.weight, {}
        if weight < math.inf:
            known = people < self.softmax.out_features
            with half_precision(features.device):
                logits = self.softmax(_GAIN * (features - features.mean(0))[known])
            entropy = functional.cross_entropy(logits.float(), people[known], reduction="sum")
            terms["identification"] = 2 * entropy / len(features)  # of both faces of a pair
        if weight > 0:
            a, b = features.chunk(2)
            costs = self.verification(a, b, torch.eq(*people.chunk(2)))
            terms["verification"] = (weight if terms else 1) * costs.mean()
        return terms

    def verification(self, a: Tensor, b: Tensor, same: Tensor) -> Tensor:
        """The (n,) costs of pairs."""
        kind = self.signals.verification
        if kind == "cosine":
            logits = self.cosine[0] * functional.cosine_similarity(a, b) + self.cosine[1]
            return (same.float() - logits.sigmoid()).square() / 2
        distances = (a - b).norm(1 if kind == "l1" else 2, dim=1)
        self._reset_margin(distances.detach(), same)
        pull, push = distances * same, (self.margin - distances).relu() * ~same
        if kind == "l1":
            return pull + push
        return {"l2": pull + push, "l2+": pull, "l2-": push}[kind].square() / 2

    def _reset_margin(self, distances: Tensor, same: Tensor) -> None:
        """To the threshold that best tells the latest pairs apart: at first, and each so often."""
        before, after = int(self.seen), int(self.seen) + len(same)
        latest = torch.stack([distances, same.to(distances)], 1)
        self.recent = torch.cat([self.recent, latest])[-MARGIN_EVERY:]
        self.seen.fill_(after)
        if not before or before // MARGIN_EVERY < after // MARGIN_EVERY:
            apart, one = self.recent[-after:].T.cpu().numpy()
            self.margin.fill_(max(-best_threshold(-apart, one > 0), _LEAST_MARGIN))
