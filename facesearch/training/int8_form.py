"""The same networks, rewritten in the layers for which ONNX Runtime has fast int8 kernels."""

import copy
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from facesearch.arrays import Pixels
from facesearch.model.edge import (
    PATCHES,
    STAGES,
    Block,
    Downsample,
    EdgeDeepID2,
    Patches,
    Unstandardise,
    convolve,
)
from facesearch.model.edge import Stem as EdgeStem
from facesearch.model.layers import Stem
from facesearch.training.rounding import round_weights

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
    module = copy.deepcopy(module).eval()
    for path, part in list(module.named_modules()):
        if isinstance(part, Stem):
            module.set_submodule(path, _WideStem(part))
    operators = ["Conv", "Add", "Relu", "Resize", "MatMul"]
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
    _fold_skips(network)
    return Int8Form(
        network, lambda node: bool(_IN_MLP.search(node)), ["Conv", "Relu", "MatMul"], ["MatMul"]
    )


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


def _fold_skips(network: EdgeDeepID2) -> None:
    """Take each block's skip scale and position bias out, which saves two passes over its map.

    Within a stage the true map is `scale * map + offset`, and whatever reads it allows for that.
    """
    scale, offset = torch.ones(()), torch.zeros(())
    for number, layer in enumerate(network.layers):
        if isinstance(layer, Block):
            inner = layer.inner_position(convolve(layer.depthwise, offset[None]))[0]
            layer.depthwise.weight *= scale.view(-1, 1, 1, 1)
            scale, offset = (
                scale * layer.skip,
                layer.position(offset * layer.skip + layer.reduce.bias),
            )
            layer.reduce.weight /= scale[:, None]
            network.layers[number] = _FoldedBlock(layer, inner)
            continue
        if isinstance(layer, Downsample):
            if layer.conv.out_channels == STAGES[-1].channels:
                _fold_into_patches(network.patches, scale, offset)
            _fold_into(layer.unstandardise, scale, offset)
        assert isinstance(layer, Downsample | EdgeStem)
        offset = layer.position(torch.zeros(()))
        scale = torch.ones(offset.shape[-1])
        layer.set_submodule("position", nn.Identity())
    _fold_into(network.patches.unstandardise, scale, offset)


def _fold_into(reader: Unstandardise, scale: Tensor, offset: Tensor) -> None:
    reader.mean.add_(offset * reader.deviation)
    reader.deviation.mul_(scale)


def _fold_into_patches(patches: Patches, scale: Tensor, offset: Tensor) -> None:
    """For the finer of the two maps that they read."""
    for name, ((top, bottom, left, right), _) in PATCHES.items():
        weight, bias = (patches.layers[name].get_parameter(part) for part in ("weight", "bias"))
        bias.add_(weight[:, : len(scale)] @ offset[top:bottom, left:right].mean((0, 1)))
        weight[:, : len(scale)] *= scale


class _FoldedBlock(nn.Module):
    """Its MLP begins with a 1×1 convolution, since that kernel applies ReLU at no cost."""

    def __init__(self, block: Block, inner_bias: Tensor) -> None:
        super().__init__()
        self.depthwise, self.attention, self.norm = block.depthwise, block.attention, block.norm
        self.inner_bias = nn.Buffer(inner_bias)
        outputs, inputs = block.expand.weight.shape
        self.expand = nn.Sequential(nn.Conv2d(inputs, outputs, 1), nn.ReLU())
        weights = {"weight": block.expand.weight[..., None, None], "bias": block.expand.bias}
        self.expand[0].load_state_dict(weights)
        self.reduce = block.reduce
        self.reduce.register_parameter("bias", None)

    def forward(self, maps: Tensor) -> Tensor:
        inner = self.attention(convolve(self.depthwise, maps) + self.inner_bias)
        return maps + self.reduce(convolve(self.expand, self.norm(inner)))


class _WideStem(nn.Module):
    """The stem, reading each four pixels of a row as twelve channels.

    That costs no copy, and ONNX Runtime's fast int8 kernel needs channels in fours.
    """

    def __init__(self, stem: Stem) -> None:
        super().__init__()
        narrow, *rest = stem.conv
        assert isinstance(narrow, nn.Conv2d)
        wide = nn.Conv2d(12, narrow.out_channels, (4, 1), (4, 1), bias=False)
        wide.weight.data = narrow.weight.data.permute(0, 3, 1, 2).reshape(wide.weight.shape)
        self.conv = nn.Sequential(wide, *rest)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        wide = pixels.reshape(pixels.shape[0], pixels.shape[1], -1, 12)
        return self.conv(wide.permute(0, 3, 1, 2).float() / 127.5 - 1)
