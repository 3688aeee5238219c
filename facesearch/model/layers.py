"""Building blocks that both networks share."""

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


def stage(inputs: int, outputs: int, blocks: int) -> nn.Sequential:
    """Halves the resolution, then applies residual blocks."""
    return nn.Sequential(conv(inputs, outputs, 2), *(Residual(outputs) for _ in range(blocks)))
