"""The convolutional networks as the same functions, in steps that suit ONNX Runtime's int8 kernels.

Those keep a map's channels last, where neighbours in a row can be read as more channels at no cost.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from facesearch.model.detector import Detector
from facesearch.model.layers import Stem

_STRIDE = 4  # the stem's
_CELLS_AT_ONCE = 4


def _narrowed(maps: Tensor, channels: int) -> Tensor:
    """Gives their own places to the neighbours in a row that a map's channels hold."""
    rows = maps.permute(0, 2, 3, 1)
    return rows.reshape(rows.shape[0], rows.shape[1], -1, channels).permute(0, 3, 1, 2)


class WideStem(nn.Module):
    """The fast kernel needs its inputs in fours, and is slow for few outputs."""

    @torch.no_grad()
    def __init__(self, stem: Stem) -> None:
        super().__init__()
        conv, norm, _ = stem.conv
        assert isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
        narrow, self._channels = fuse_conv_bn_eval(conv, norm), conv.out_channels
        rows = narrow.weight.permute(2, 0, 3, 1).flatten(2)
        weight = torch.stack([torch.block_diag(*[row] * _CELLS_AT_ONCE) for row in rows], 2)
        self.conv = nn.Conv2d(weight.shape[1], len(weight), (_STRIDE, 1), (_STRIDE, 1))
        bias = narrow.get_parameter("bias").repeat(_CELLS_AT_ONCE)
        self.conv.load_state_dict({"weight": weight[..., None], "bias": bias})

    def forward(self, pixels: Tensor) -> Tensor:
        wide = pixels.reshape(pixels.shape[0], pixels.shape[1], -1, self.conv.in_channels)
        maps = self.conv(wide.permute(0, 3, 1, 2).float() / 127.5 - 1).relu()
        return _narrowed(maps, self._channels)


class _Heads(nn.ModuleList):
    """1×1 convolutions in float, as matrix products that need no change of layout."""

    def forward(self, maps: Sequence[Tensor]) -> Tensor:
        cells = []
        for (weight, bias), one in zip((head.parameters() for head in self), maps, strict=True):
            outputs, inputs = map(int, weight.shape[:2])
            rows = one.permute(0, 2, 3, 1).reshape(-1, inputs)
            values = functional.linear(rows, weight.reshape(outputs, inputs), bias)
            cells.append(values.reshape(one.shape[0], -1, outputs))
        return torch.cat(cells, 1)


class WideDetector(Detector):
    def __init__(self, trained: Detector) -> None:
        super().__init__(trained.blocks)
        self.load_state_dict(trained.state_dict())
        self.heads = _Heads(self.heads)

    def doubled(self, narrow: nn.Conv2d, maps: Tensor) -> Tensor:
        """Resizing copies values one by one. This gives each cell twice, and then each row."""
        weight, bias = (torch.cat([values.detach()] * 2) for values in narrow.parameters())
        rows = functional.conv2d(maps, weight, bias).permute(0, 2, 3, 1)
        count, height, width, _ = rows.shape
        doubled = torch.cat([rows, rows], 2).reshape(count, 2 * height, 2 * width, -1)
        return doubled.permute(0, 3, 1, 2)

    def read(self, maps: Sequence[Tensor]) -> Tensor:
        return self.heads(maps)
