"""DeepID2 on a trunk shaped like EdgeNeXt-XS (Maaz et al., 2022), so that each of its layers can
learn from one layer of a teacher. Maps are (n, height, width, channels) throughout.

It has SiLU where EdgeNeXt has GELU. Apart from scale the two are nearly one curve, so a block can
match its teacher's, and ONNX Runtime computes SiLU in under half the time.
"""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from facesearch.model.crop import CROP
from facesearch.model.deepid2 import PATCH_WIDTH, WIDTH


class Stage(NamedTuple):
    side: int  # of its maps
    channels: int  # a multiple of 16, which ONNX Runtime's fast int8 kernels need
    kernel: int
    blocks: int
    attends: bool  # in its last block


STAGES = (
    Stage(side=28, channels=32, kernel=3, blocks=3, attends=False),
    Stage(side=14, channels=64, kernel=5, blocks=3, attends=True),
    Stage(side=7, channels=112, kernel=7, blocks=9, attends=True),
    Stage(side=3, channels=192, kernel=5, blocks=2, attends=False),
)
TOP, LEFT, SIDE = 3, 6, 84
"""The square of the aligned crop that the first map covers: nearly the usual 112 px frame."""

# The top, bottom, left and right of each patch on the last two stages' maps, 7×7 and 3×3.
PATCHES = {
    "whole": ((0, 7, 0, 7), (0, 3, 0, 3)),
    "eyes": ((2, 4, 1, 6), (0, 2, 0, 3)),
    "nose_and_mouth": ((4, 7, 2, 5), (1, 3, 1, 2)),
    "centre": ((2, 6, 2, 5), (1, 2, 1, 2)),
}
type Activation = Literal["relu", "silu"]
_ACTIVATIONS = {"relu": nn.ReLU, "silu": nn.SiLU}
_GELU_SCALE = 1.702  # GELU(x) is near SiLU(1.702 x) / 1.702
_EXPANSION = 4
_HEADS = 4
_TINY = 1e-6
# Adam moves every parameter at one rate. Those that must travel far are stored divided by this.
GAIN = 4


def convolve(layer: nn.Module, maps: Tensor) -> Tensor:
    return layer(maps.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class PositionBias(nn.Module):
    """Aligned faces have each part in one place, so each position has a mean of its own."""

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(stage.side, stage.side, stage.channels))

    def forward(self, maps: Tensor) -> Tensor:
        return maps + GAIN * self.bias


class Unstandardise(nn.Module):
    """Maps have zero mean and unit variance. Layer norm between stages needs their true sizes."""

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.deviation = nn.Buffer(torch.ones(stage.channels))
        self.mean = nn.Buffer(torch.zeros(stage.side, stage.side, stage.channels))

    def forward(self, maps: Tensor) -> Tensor:
        return maps * self.deviation + self.mean


class Stem(nn.Module):
    """Takes uint8 aligned crops to the first map."""

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.conv = nn.Conv2d(3, 48, 5, stride=SIDE // stage.side)
        self.norm = nn.LayerNorm(48, elementwise_affine=False)
        self.linear = nn.Linear(48, stage.channels)
        self.position = PositionBias(stage)

    @staticmethod
    def planes(crops: Tensor) -> Tensor:
        """The pixels that it reads, channels first."""
        return crops[:, TOP - 1 : TOP + SIDE + 1, LEFT - 1 : LEFT + SIDE + 1].permute(0, 3, 1, 2)

    def forward(self, crops: Tensor) -> Tensor:
        scaled = self.planes(crops).to(self.conv.weight.dtype) / 127.5 - 1
        maps = self.conv(scaled).permute(0, 2, 3, 1)
        return self.position(GAIN * self.linear(self.norm(maps)))


class Downsample(nn.Module):
    def __init__(self, before: Stage, stage: Stage) -> None:
        super().__init__()
        self.unstandardise = Unstandardise(before)
        self.norm = nn.LayerNorm(before.channels)
        self.conv = nn.Conv2d(before.channels, stage.channels, 2, stride=2)
        self.position = PositionBias(stage)

    def forward(self, maps: Tensor) -> Tensor:
        return self.position(convolve(self.conv, self.norm(self.unstandardise(maps))))


class Attention(nn.Module):
    """Cross-covariance attention (El-Nouby et al., 2021): between channels, not positions."""

    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self.stage = stage
        self.norm = nn.LayerNorm(stage.channels, elementwise_affine=False)
        self.project = nn.Linear(stage.channels, 3 * stage.channels)
        self.temperature = nn.Parameter(torch.ones(_HEADS, 1, 1))
        self.output = nn.Linear(stage.channels, stage.channels)
        nn.init.zeros_(self.output.weight)
        heads = torch.arange(stage.channels) // (stage.channels // _HEADS)
        self.heads = nn.Buffer(heads, persistent=False)
        self.other_heads = nn.Buffer(-1e4 * (heads[:, None] != heads), persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        """All heads share one matrix of cosines, which spares slow transposes."""
        side, channels = self.stage.side, self.stage.channels
        projected = self.project(self.norm(maps)).reshape(-1, side**2, 3 * channels)
        queries, keys, values = projected.float().split(channels, -1)
        rows, columns = (((one * one).sum(1) + _TINY).rsqrt() for one in (queries, keys))
        rows = rows * (GAIN * self.temperature).flatten()[self.heads]
        cosines = queries.transpose(1, 2) @ keys * rows[:, :, None] * columns[:, None]
        mixed = values @ (cosines + self.other_heads).softmax(-1).transpose(1, 2)
        return maps + self.output(mixed.reshape(-1, side, side, channels).to(maps.dtype))


class Block(nn.Module):
    """A depthwise convolution, layer norm and an MLP, beside a skip with a scale."""

    def __init__(self, stage: Stage, attends: bool, activation: Activation) -> None:
        super().__init__()
        channels, middle = stage.channels, stage.kernel // 2
        self.depthwise = nn.Conv2d(
            channels, channels, stage.kernel, padding=middle, groups=channels, bias=False
        )
        self.depthwise.weight.data *= 0.5
        self.depthwise.weight.data[:, 0, middle, middle] += 0.4  # starts near the identity
        self.inner_position = PositionBias(stage)
        self.attention = Attention(stage) if attends else nn.Identity()
        self.norm = nn.LayerNorm(channels, elementwise_affine=False)
        self.expand = nn.Linear(channels, _EXPANSION * channels)
        self.activation = _ACTIVATIONS[activation]()
        self.reduce = nn.Linear(_EXPANSION * channels, channels)
        nn.init.zeros_(self.reduce.weight)
        self.skip = nn.Parameter(torch.ones(channels))
        self.position = PositionBias(stage)

    def forward(self, maps: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):  # Its gradient is slower in bfloat16.
            inner = self.inner_position(convolve(self.depthwise, maps))
        inner = self.attention(inner)
        hidden = self.activation(self.expand(self.norm(inner)))
        return self.position(maps * self.skip + self.reduce(hidden))


class Patches(nn.Module):
    """DeepID2's layers. Each is fed by the mean of its region of the last two stages."""

    def __init__(self, fine: Stage, coarse: Stage) -> None:
        super().__init__()
        self.unstandardise = Unstandardise(coarse)
        self.norm = nn.LayerNorm(coarse.channels)
        self.layers = nn.ModuleDict(
            {name: nn.Linear(fine.channels + coarse.channels, PATCH_WIDTH) for name in PATCHES}
        )

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        maps, outputs = (fine, self.unstandardise(coarse)), []
        for name, regions in PATCHES.items():
            detail, summary = (
                one[:, top:bottom, left:right].mean((1, 2))
                for one, (top, bottom, left, right) in zip(maps, regions, strict=True)
            )
            outputs.append(self.layers[name](torch.cat([detail, self.norm(summary)], 1)))
        return torch.cat(outputs, 1)


class EdgeDeepID2(nn.Module):
    """Takes whole aligned crops, uint8 (n, CROP, CROP, 3), to features (n, WIDTH)."""

    input_side = CROP
    adds_mirror = False  # It learnt from both sides, and a second view would double its cost.

    def __init__(self, activation: Activation = "relu") -> None:
        """A stored design that names no activation has ReLU."""
        super().__init__()
        self.design = {"activation": activation}
        self.layers = nn.ModuleList()
        for before, stage in zip((None, *STAGES), STAGES, strict=False):
            self.layers.append(Downsample(before, stage) if before else Stem(stage))
            for number in range(1, stage.blocks + 1):
                attends = stage.attends and number == stage.blocks
                self.layers.append(Block(stage, attends, activation))
        self.patches = Patches(*STAGES[-2:])
        # Weighs the patches against each other, so that PCA works in a learnt metric.
        self.mix = nn.Linear(PATCH_WIDTH * len(PATCHES), WIDTH, bias=False)

    def forward(self, crops: Tensor) -> Tensor:
        maps = [crops]
        for layer in self.layers:
            maps.append(layer(maps[-1]))
        return self.read(maps)

    @torch.no_grad()
    def with_silu(self) -> EdgeDeepID2:
        """A copy of a network with ReLU, whose layers are a good start for learning anew."""
        smooth = EdgeDeepID2("silu")
        smooth.load_state_dict(self.state_dict())
        for block in smooth.layers:
            if isinstance(block, Block):
                block.expand.weight.mul_(_GELU_SCALE)
                block.expand.bias.mul_(_GELU_SCALE)
                block.reduce.weight.div_(_GELU_SCALE)
        return smooth

    def read(self, maps: list[Tensor]) -> Tensor:
        """The features, given every layer's output."""
        return self.mix(self.patches(maps[-STAGES[-1].blocks - 2], maps[-1]))
