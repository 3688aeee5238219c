"""The DeepID2 extractor (Sun, Chen, Wang and Tang, 2014), with patches that share a residual
trunk. It learns well from names or signatures alone, which `edge.py`'s does not."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from facesearch.model.crop import VIEW
from facesearch.model.layers import Residual, Staged, Stem, conv, stage

PATCH_WIDTH = 160
WIDTH = 192
BLOCKS = (4, 4)
"""How many residual blocks work on the 10×10 maps, and on the 5×5 ones."""

# The top, bottom, left and right of each patch on the last two maps, which are 5×5 and 3×3.
PATCHES = {
    "whole": ((0, 5, 0, 5), (0, 3, 0, 3)),
    "eyes": ((1, 3, 0, 5), (0, 2, 0, 3)),
    "nose_and_mouth": ((2, 5, 1, 4), (1, 3, 1, 2)),
    "centre": ((1, 4, 1, 4), (1, 2, 1, 2)),
}


class Patch(nn.Module):
    """One DeepID2 layer, fed by its region of the last two convolution stages."""

    def __init__(self, regions: tuple[tuple[int, ...], ...], channels: tuple[int, int]) -> None:
        super().__init__()
        self.regions = regions
        inputs = sum(
            c * (b - t) * (r - x) for c, (t, b, x, r) in zip(channels, regions, strict=True)
        )
        self.linear = nn.Linear(inputs, PATCH_WIDTH, bias=False)
        self.norm = nn.BatchNorm1d(PATCH_WIDTH)

    def forward(self, maps: list[Tensor]) -> Tensor:
        parts = [
            m[:, t:b, x:r].flatten(1) for m, (t, b, x, r) in zip(maps, self.regions, strict=True)
        ]
        return self.norm(self.linear(torch.cat(parts, 1)))


class DeepID2(Staged):
    """Takes aligned faces, uint8 (n, 80, 80, 3), to features (n, WIDTH)."""

    input_side = VIEW
    adds_mirror = True

    def __init__(self, blocks: Sequence[int] = BLOCKS) -> None:
        super().__init__(blocks)
        middle, late = stage(32, 64, blocks[0]), stage(64, 128, blocks[1])
        self.trunk = nn.Sequential(Stem(32), Residual(32), middle, late)
        self.last = conv(128, 192, stride=2)
        self.patches = nn.ModuleDict({k: Patch(v, (128, 192)) for k, v in PATCHES.items()})
        # Weighs the patches against each other, so that PCA works in a learnt metric.
        self.mix = nn.Linear(PATCH_WIDTH * len(PATCHES), WIDTH, bias=False)

    def forward(self, faces: Tensor) -> Tensor:
        fine = self.trunk(faces)
        maps = [m.permute(0, 2, 3, 1) for m in (fine, self.last(fine))]
        return self.mix(torch.cat([patch(maps) for patch in self.patches.values()], 1))
