"""Building blocks that both networks share."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from torch import Tensor, nn


def conv(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    """Convolution, batch norm and ReLU."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel % 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Stem(nn.Module):
    """Takes uint8 RGB of shape (n, height, width, 3) to maps at a stride of four."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.conv = conv(3, outputs, stride=4, kernel=4)

    def forward(self, pixels: Tensor) -> Tensor:
        dtype = next(self.parameters()).dtype
        return self.conv(pixels.permute(0, 3, 1, 2).to(dtype) / 127.5 - 1)


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = conv(channels, channels)
        self.second = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(channels)
        nn.init.constant_(self.norm.weight, 0.2)

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.norm(self.second(self.first(x)))).relu()


class Staged(nn.Module):
    """A network whose design is how many residual blocks its later stages have."""

    def __init__(self, blocks: Sequence[int]) -> None:
        super().__init__()
        self.blocks = list(blocks)
        self.design = {"blocks": self.blocks}

    def deepened(self, blocks: Sequence[int] | None = None) -> Self:
        """A copy of the same function. Added blocks do nothing until they are trained."""
        deeper = type(self)(np.maximum(blocks or 0, self.blocks).tolist())
        for part in deeper.modules():
            if isinstance(part, Residual):
                nn.init.zeros_(part.norm.weight)
        deeper.load_state_dict(self.state_dict(), strict=False)
        return deeper


def stage(inputs: int, outputs: int, blocks: int) -> nn.Sequential:
    """Halves the resolution, then applies residual blocks."""
    return nn.Sequential(conv(inputs, outputs, 2), *(Residual(outputs) for _ in range(blocks)))
