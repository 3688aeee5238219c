"""The same networks, rewritten in the layers for which ONNX Runtime has fast int8 kernels."""

import copy
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from facesearch.arrays import Pixels
from facesearch.model.detector import Detector
from facesearch.model.edge import Block, EdgeDeepID2
from facesearch.model.layers import Stem
from facesearch.training.folded import Folded
from facesearch.training.rounding import round_weights
from facesearch.training.wide import WideDetector, WideStem

_OUTPUT_LAYERS = ("heads", "mix")  # One 8-bit range cannot hold both scores and coordinates.
_IN_MLP = re.compile("/(expand|reduce|project|output)/")
_EVENING = 0.5  # the power of a channel's deviation that moves into the weights


class Int8Form(NamedTuple):
    module: nn.Module
    holds: Callable[[str], bool]  # whether the ONNX node of this name is to be quantised
    operators: list[str]  # the types of node that are
    float_outputs: list[str]  # operators whose result is not rounded again


def int8_form(module: nn.Module, batches: Sequence[Pixels]) -> Int8Form:
    """`batches` are typical inputs."""
    if isinstance(module, EdgeDeepID2):
        return _mlps_in_int8(copy.deepcopy(module).eval(), batches)
    # The module itself takes the rounded weights, so that a GPU runs the same network.
    layers = [name for name, _ in module.named_children() if name not in _OUTPUT_LAYERS]
    round_weights(module, layers, batches)
    module = WideDetector(module) if isinstance(module, Detector) else copy.deepcopy(module)
    module.eval()
    for path, part in list(module.named_modules()):
        if isinstance(part, Stem):
            module.set_submodule(path, WideStem(part))
    operators = ["Conv", "Add", "Relu", "MatMul", "Reshape", "Transpose", "Concat"]
    return Int8Form(module, lambda node: not node[1:].startswith(_OUTPUT_LAYERS), operators, [])


@torch.no_grad()
def _mlps_in_int8(network: EdgeDeepID2, batches: Sequence[Pixels]) -> Int8Form:
    """The blocks' linear layers are four fifths of the work. The maps between them stay in float,
    or the errors of twenty layers would add up."""
    blocks = {p: part for p, part in network.named_modules() if isinstance(part, Block)}
    seen = defaultdict(list)
    hooks = [
        block.norm.register_forward_hook(lambda norm, _, maps: seen[norm].append(maps[:4].clone()))
        for block in blocks.values()
    ]
    for batch in batches:
        network(torch.from_numpy(batch))
    for hook in hooks:
        hook.remove()
    for block in blocks.values():
        _even_out(block, torch.cat(seen[block.norm]).flatten(0, -2))
    layers = [f"{path}.{name}" for path in blocks for name in ("expand", "reduce", "attention")]
    round_weights(network, layers, batches)
    operators = ["Gemm", "MatMul"]
    return Int8Form(Folded(network), lambda node: bool(_IN_MLP.search(node)), operators, operators)


def _even_out(block: Block, normed: Tensor) -> None:
    """Centre the MLP's inputs and bring their sizes together, so that one 8-bit range suits all.

    Layer norm applies that at no cost, and the weights undo it, as in SmoothQuant
    (Xiao et al., 2023).
    """
    mean, scale = normed.mean(0), normed.std(0).clamp(min=1e-4) ** _EVENING
    block.norm = nn.LayerNorm(len(mean))
    block.norm.weight.copy_(1 / scale)
    block.norm.bias.copy_(-mean / scale)
    block.expand.bias.add_(block.expand.weight @ mean)
    block.expand.weight *= scale
