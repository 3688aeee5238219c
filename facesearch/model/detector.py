"""The face detector: a score, a box and five landmarks for each cell at three strides."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from facesearch.model.layers import Staged, Stem, conv, stage

CHANNELS = (32, 64, 96)  # of the maps at each stride
BLOCKS = (3, 3, 2)
"""How many residual blocks work at a stride of 16, at 32, and at 8. The last is 1 if not given."""


class Detector(Staged):
    """Takes uint8 (n, height, width, 3), in multiples of 32, to (n, cells, 15).

    Cells are in the order of `facesearch.model.cells`, which also says what the 15 values mean.
    """

    def __init__(self, blocks: Sequence[int] = BLOCKS) -> None:
        super().__init__(blocks := [*blocks, 1][:3])
        fine, middle, coarse = CHANNELS
        self.down8 = nn.Sequential(Stem(16), stage(16, fine, blocks[2]))
        self.down16 = stage(fine, middle, blocks[0])
        self.down32 = stage(middle, coarse, blocks[1])
        self.narrow32 = nn.Conv2d(coarse, middle, 1)
        self.merge16 = conv(middle, middle)
        self.narrow16 = nn.Conv2d(middle, fine, 1)
        self.merge8 = conv(fine, fine)
        self.heads = nn.ModuleList(nn.Conv2d(channels, 15, 1) for channels in CHANNELS)
        for name, values in self.heads.named_parameters():
            values.data *= 0.1
            if name.endswith("bias"):
                values.data[0] = -4.5  # faces are rare

    def forward(self, pixels: Tensor) -> Tensor:
        return self.read(self.maps(pixels))

    def maps(self, pixels: Tensor) -> list[Tensor]:
        """What the heads read, at each stride."""
        at8 = self.down8(pixels)
        at16 = self.down16(at8)
        at32 = self.down32(at16)
        at16 = self.merge16(at16 + self.doubled(self.narrow32, at32))
        at8 = self.merge8(at8 + self.doubled(self.narrow16, at16))
        return [at8, at16, at32]

    def doubled(self, narrow: nn.Conv2d, maps: Tensor) -> Tensor:
        """A map with the channels and the size of the next finer one."""
        return functional.interpolate(narrow(maps), scale_factor=2)

    def read(self, maps: Sequence[Tensor]) -> Tensor:
        cells = [head(x) for head, x in zip(self.heads, maps, strict=True)]
        return torch.cat([c.permute(0, 2, 3, 1).flatten(1, 2) for c in cells], 1)
