"""A trained EdgeDeepID2 as the same function in fewer steps, for ONNX Runtime on a CPU.

Each scale or bias costs a pass over a map there, so those that can be are folded into the weights
beside them. Within a stage the true map is `scale * map + offset`, and its readers allow for that.
"""

import math
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn

from facesearch.model.edge import (
    GAIN,
    PATCHES,
    STAGES,
    Block,
    EdgeDeepID2,
    Patches,
    Stem,
    Unstandardise,
    convolve,
)


class Folded(nn.Module):
    """It takes over the network's layers, and changes them."""

    @torch.no_grad()
    def __init__(self, network: EdgeDeepID2) -> None:
        super().__init__()
        layers = iter(network.layers)
        stages: list[list[Any]] = [[*islice(layers, stage.blocks + 1)] for stage in STAGES]
        readers = [first for first, *_ in stages[1:]] + [network.patches]
        self.stages = nn.ModuleList(
            _Stage(first, blocks, reader.unstandardise)
            for (first, *blocks), reader in zip(stages, readers, strict=True)
        )
        self.head = _Head(network.patches, network.mix, readers[-2].unstandardise)

    def forward(self, crops: Tensor) -> Tensor:
        maps = [crops]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return self.head(*maps[-2:])


class _Stage(nn.Module):
    """Gives its last map at its true size, as the next stage's layer norm needs it."""

    def __init__(self, first: Any, blocks: list[Block], true: Unstandardise) -> None:
        super().__init__()
        # Chosen so that the skips leave no scale to apply at the end.
        scale = 1 / math.prod((block.skip for block in blocks), start=true.deviation)
        if isinstance(first, Stem):
            self.first: nn.Module = _Stem(first)
            last = first.linear
        else:
            self.first, last = _Downsample(first.norm, first.conv), first.conv
        offset = first.position(last.bias)
        last.register_parameter("bias", None)
        last.weight.movedim(0, -1).div_(scale)
        self.blocks = nn.Sequential()
        for block in blocks:
            inner_bias = block.inner_position(convolve(block.depthwise, offset[None]))[0]
            block.depthwise.weight *= scale.view(-1, 1, 1, 1)
            scale = scale * block.skip
            offset = block.position(offset * block.skip + block.reduce.bias)
            block.reduce.weight /= scale[:, None]
            self.blocks.append(_Block(block, inner_bias))
        self.offset = nn.Buffer(true(offset))

    def forward(self, maps: Tensor) -> Tensor:
        return self.blocks(self.first(maps)) + self.offset


class _Stem(nn.Module):
    """Its convolution reads pixels as they are stored."""

    def __init__(self, stem: Stem) -> None:
        super().__init__()
        self.conv, self.norm, self.linear = stem.conv, stem.norm, stem.linear
        assert self.conv.bias is not None
        self.conv.bias -= self.conv.weight.sum((1, 2, 3))
        self.conv.weight /= 127.5
        for values in self.linear.parameters():
            values.mul_(GAIN)

    def forward(self, crops: Tensor) -> Tensor:
        maps = self.conv(Stem.planes(crops).float()).permute(0, 2, 3, 1)
        return self.linear(self.norm(maps))


class _Downsample(nn.Module):
    def __init__(self, norm: nn.LayerNorm, conv: nn.Conv2d) -> None:
        super().__init__()
        self.norm, self.conv = norm, conv

    def forward(self, maps: Tensor) -> Tensor:
        return convolve(self.conv, self.norm(maps))


class _Block(nn.Module):
    """Its MLP reads the map as rows, since a Gemm adds its bias at no cost."""

    def __init__(self, block: Block, inner_bias: Tensor) -> None:
        super().__init__()
        self.depthwise, self.attention, self.norm = block.depthwise, block.attention, block.norm
        self.inner_bias = nn.Buffer(inner_bias)
        self.expand, self.activation, self.reduce = block.expand, block.activation, block.reduce
        self.reduce.register_parameter("bias", None)

    def forward(self, maps: Tensor) -> Tensor:
        inner = self.attention(convolve(self.depthwise, maps) + self.inner_bias)
        side, _, channels = self.inner_bias.shape
        hidden = self.activation(self.expand(self.norm(inner).reshape(-1, channels)))
        return maps + self.reduce(hidden).reshape(-1, side, side, channels)


class _Head(nn.Module):
    """The patches' layers and their mix, which are linear, as one matrix for each of two maps."""

    def __init__(self, patches: Patches, mix: nn.Linear, fine: Unstandardise) -> None:
        super().__init__()
        self.norm = patches.norm
        self.fine_means, self.coarse_means = nn.Buffer(_means(0)), nn.Buffer(_means(1))
        shares = mix.weight.unflatten(1, (len(PATCHES), -1))
        weights, biases = (
            torch.stack([layer.get_parameter(part) for layer in patches.layers.values()])
            for part in ("weight", "bias")
        )
        mixed = torch.einsum("opw,pwc->pco", shares, weights)
        of_fine, of_coarse = mixed.split([stage.channels for stage in STAGES[-2:]], 1)
        # The layers learnt from the finer map in its standardised form.
        self.of_fine = nn.Buffer((of_fine / fine.deviation[:, None]).flatten(0, 1))
        self.of_coarse = nn.Buffer(of_coarse.flatten(0, 1))
        centre = (self.fine_means @ fine.mean.flatten(0, 1)).flatten()
        self.bias = nn.Buffer(mix(biases.flatten()) - centre @ self.of_fine)

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        detail = self.fine_means @ _rows(fine, -2)
        summary = self.norm(self.coarse_means @ _rows(coarse, -1))
        return detail.flatten(1) @ self.of_fine + summary.flatten(1) @ self.of_coarse + self.bias


def _rows(maps: Tensor, stage: int) -> Tensor:
    return maps.reshape(-1, STAGES[stage].side ** 2, STAGES[stage].channels)


def _means(which: int) -> Tensor:
    """(patches, positions): the weights of each patch's mean, on the finer map or the coarser."""
    side = STAGES[which - 2].side
    weights = torch.zeros(len(PATCHES), side, side)
    for patch, regions in zip(weights, PATCHES.values(), strict=True):
        top, bottom, left, right = regions[which]
        patch[top:bottom, left:right] = 1 / ((bottom - top) * (right - left))
    return weights.flatten(1)
