"""Muon (Jordan and others, 2024): momentum, with each matrix's update made nearly orthogonal.

Torch's own always works in bfloat16, which takes a CPU without it fifteen times as long. It also
takes the matrices one by one, where a GPU is quicker with those of one shape together.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM = 0.9
_QUINTIC = 3.4445, -4.775, 2.0315  # which takes each singular value to about 1
_ITERATIONS = 5
_TINY = 1e-7


def _orthogonalised(matrices: Tensor) -> Tensor:
    """By Newton-Schulz iteration, on (n, rows, columns)."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    linear, cubic, quintic = _QUINTIC
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=_TINY)
    for _ in range(_ITERATIONS):
        gram = matrices @ matrices.mT
        mix = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, mix, matrices, beta=linear)
    return matrices


class Muon(torch.optim.Optimizer):
    def __init__(
        self, matrices: Sequence[Tensor], rate: float, decay: float, precision: torch.dtype
    ) -> None:
        super().__init__(matrices, {"lr": rate, "weight_decay": decay})
        self._precision = precision
        self._by_shape = defaultdict[torch.Size, list[Tensor]](list)
        for matrix in matrices:
            self._by_shape[matrix.shape].append(matrix)
            self.state[matrix]["momentum_buffer"] = torch.zeros_like(matrix)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate, decay = (self.param_groups[0][name] for name in ("lr", "weight_decay"))
        for (rows, columns), matrices in self._by_shape.items():
            gradients = [matrix.grad for matrix in matrices if matrix.grad is not None]
            momenta = [self.state[matrix]["momentum_buffer"] for matrix in matrices]
            torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
            ahead = torch.stack(torch._foreach_lerp(gradients, momenta, _MOMENTUM))  # Nesterov's
            updates = _orthogonalised(ahead.to(self._precision)).to(ahead.dtype).contiguous()
            size = rate * math.sqrt(max(rows / columns, 1))
            torch._foreach_mul_(matrices, 1 - rate * decay)
            torch._foreach_add_(matrices, updates.unbind(), alpha=-size)
