"""Rounds a network's weights to the steps that int8 inference will have.

Each weight's rounding error is passed on to the weights of inputs that move with its own, as in
GPTQ (Frantar, Ashkboos, Hoefler and Alistarh, 2022). Plain rounding to 7 bits costs far more.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from facesearch.arrays import Pixels

STEPS = 64  # each side of zero: ONNX Runtime's reduced range
_ROWS_PER_BATCH = 1024


@torch.no_grad()
def round_weights(network: nn.Module, layers: Sequence[str], batches: Sequence[Pixels]) -> None:
    """`layers` are the paths of the parts to round. `batches` are typical inputs."""
    moments: dict[nn.Conv2d | nn.Linear, Tensor] = {}

    def note(layer: nn.Conv2d | nn.Linear, inputs: tuple[Tensor]) -> None:
        (rows,) = inputs
        if isinstance(layer, nn.Conv2d):
            assert not isinstance(layer.padding, str)
            patches = functional.unfold(rows, layer.kernel_size, 1, layer.padding, layer.stride)
            rows = patches.transpose(1, 2)
        rows = rows.flatten(0, -2)
        rows = rows[torch.randperm(len(rows))[:_ROWS_PER_BATCH]]
        moments[layer] = moments.get(layer, 0) + rows.T @ rows

    hooks = [
        layer.register_forward_pre_hook(note)
        for path in layers
        for layer in network.get_submodule(path).modules()
        if isinstance(layer, nn.Conv2d | nn.Linear)
    ]
    for batch in batches:
        network.eval()(torch.from_numpy(batch))
    for hook in hooks:
        hook.remove()
    for layer, moment in moments.items():
        layer.weight.copy_(rounded(layer.weight.flatten(1), moment).view(layer.weight.shape))


def rounded(weights: Tensor, moment: Tensor) -> Tensor:
    """(outputs, inputs) weights on each row's steps, given the inputs' second moments."""
    largest, places = weights.abs().max(1)
    step = largest.clamp(min=1e-12) / STEPS
    damped = moment + (0.01 * moment.diagonal().mean() + 1e-12) * torch.eye(len(moment))
    shares = torch.linalg.cholesky(
        torch.cholesky_inverse(torch.linalg.cholesky(damped)), upper=True
    )
    columns = (weights / step[:, None]).T.contiguous()
    extremes = columns[places, torch.arange(len(places))].round()
    for n, (column, share) in enumerate(zip(columns, shares.contiguous(), strict=True)):
        # The largest weight stays, since the quantiser takes each row's step from it.
        whole = torch.where(places == n, extremes, column.round().clamp(-STEPS, STEPS))
        columns[n + 1 :].addr_(share[n + 1 :], (column - whole) / share[n], alpha=-1)
        column.copy_(whole)
    return columns.T * step[:, None]
