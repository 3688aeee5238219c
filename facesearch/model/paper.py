"""The network of the DeepID2 paper as it was published, and a set of them on patches of a face."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from facesearch.model.deepid2 import PATCH_WIDTH


class Patch(NamedTuple):
    """A box of the 80×80 face, and the size and colours in which a network sees it."""

    top: int
    bottom: int
    left: int
    right: int
    height: int
    width: int
    grey: bool


class LocalConv(nn.Module):
    """A convolution in which each `tile`×`tile` square of outputs has filters of its own.

    It takes (n, height, width, inputs) to (n, rows, columns, tile², outputs).
    """

    def __init__(self, shape: Sequence[int], outputs: int, kernel: int, tile: int) -> None:
        super().__init__()
        height, width, inputs = shape
        self.kernel, self.tile = kernel, tile
        self.rows, self.columns = ((side - kernel + 1) // tile for side in (height, width))
        tiles, window = self.rows * self.columns, kernel * kernel * inputs
        self.weight = nn.Parameter(torch.randn(tiles * outputs, window) * (2 / window) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(tiles * outputs))

    def forward(self, maps: Tensor) -> Tensor:
        rows, columns, tile, shifts = self.rows, self.columns, self.tile, range(self.kernel)
        tiles, window = rows * columns, self.weight.shape[1]
        lines = torch.cat([maps[:, :, x : x + columns * tile] for x in shifts], 3)
        windows = torch.cat([lines[:, y : y + rows * tile] for y in shifts], 3)
        windows = windows.reshape(-1, rows, tile, columns, tile, window).permute(1, 3, 0, 2, 4, 5)
        outputs = torch.baddbmm(
            self.bias.view(tiles, 1, -1),
            windows.reshape(tiles, -1, window),
            self.weight.view(tiles, -1, window).transpose(1, 2),
        )
        return outputs.view(rows, columns, -1, tile * tile, len(self.bias) // tiles).movedim(2, 0)


class _Standardise(nn.BatchNorm1d):
    """ONNX's export cannot take a batch norm that has no weights, so it gets the arithmetic."""

    def forward(self, x: Tensor) -> Tensor:
        if self.training:
            return super().forward(x)
        assert self.running_mean is not None and self.running_var is not None
        return (x - self.running_mean) * (self.running_var + self.eps).rsqrt()


class ConvNet(nn.Module):
    """Takes aligned faces, uint8 (n, 80, 80, 3), to the (n, 160) DeepID2 layer of one patch.

    For 55×47, the four convolutions give maps of 52×44×20, 24×20×40, 10×8×60 and 4×3×80.
    """

    def __init__(self, patch: Patch) -> None:
        super().__init__()
        self.patch = patch
        self.first = nn.Conv2d(1 if patch.grey else 3, 20, 4)
        self.second = nn.Conv2d(20, 40, 3)
        sides = [((side - 3) // 2 - 2) // 2 for side in (patch.height, patch.width)]
        self.third = LocalConv([*sides, 40], 60, kernel=3, tile=2)
        self.fourth = LocalConv([self.third.rows, self.third.columns, 60], 80, kernel=2, tile=1)
        inputs = len(self.third.bias) + len(self.fourth.bias)
        # Keeps units from dying in training. After it, this is only part of the linear layer.
        self.standardise = _Standardise(inputs, eps=0.01, affine=False)
        self.deepid = nn.Linear(inputs, PATCH_WIDTH)
        for layer in (self.first, self.second):
            nn.init.kaiming_normal_(layer.weight)

    def forward(self, faces: Tensor) -> Tensor:
        top, bottom, left, right, height, width, grey = self.patch
        x = faces[:, top:bottom, left:right].permute(0, 3, 1, 2).to(self.deepid.weight.dtype)
        x = functional.interpolate(x, (height, width), mode="bilinear") / 127.5 - 1
        if grey:
            x = 0.299 * x[:, :1] + 0.587 * x[:, 1:2] + 0.114 * x[:, 2:]
        # ReLU gives the same after max-pooling as before it, for a quarter of the work.
        x = functional.max_pool2d(self.first(x), 2).relu()
        x = functional.max_pool2d(self.second(x), 2).relu()
        third = self.third(x.permute(0, 2, 3, 1)).amax(3).relu()
        fourth = self.fourth(third).relu()
        both = torch.cat([third.flatten(1), fourth.flatten(1)], 1)
        return self.deepid(self.standardise(both)).relu()


class Ensemble(nn.Module):
    """The features of chosen patches, side by side.

    Each of `views` is a position in `patches`, and whether that network sees the face's mirror.
    """

    def __init__(self, patches: Sequence[Patch], views: Sequence[tuple[int, bool]]) -> None:
        super().__init__()
        self.design = {"patches": patches, "views": views}
        self.views = views
        self.networks = nn.ModuleList(ConvNet(Patch(*patch)) for patch in patches)

    def forward(self, faces: Tensor) -> Tensor:
        sides = faces, faces.flip(2)
        return torch.cat([self.networks[n](sides[mirrored]) for n, mirrored in self.views], 1)
