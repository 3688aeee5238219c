"""The networks in torch. Imported only for a card, or for training."""

from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from facesearch.arrays import Floats, Pixels
from facesearch.errors import ModelError
from facesearch.model.deepid2 import DeepID2
from facesearch.model.detector import Detector
from facesearch.vision.runtime import NetworkName


def load_module(folder: Path, name: NetworkName) -> nn.Module:
    module = Detector() if name == "detector" else DeepID2()
    file = folder / f"{name}.safetensors"
    try:
        module.load_state_dict(safetensors.torch.load_file(file))
    except (OSError, RuntimeError, safetensors.SafetensorError) as error:
        raise ModelError(f"cannot load {file}: {' '.join(str(error).split())}") from error
    return module.eval()


class TorchNetwork:
    """Half precision on a card, and single on a CPU. A batch that does not fit is halved."""

    def __init__(self, folder: Path, name: NetworkName, device: str) -> None:
        self._device = torch.device(device)
        dtype = torch.float16 if self._device.type == "cuda" else torch.float32
        self._module = load_module(folder, name).to(self._device, dtype)

    @torch.inference_mode()
    def __call__(self, pixels: Pixels) -> Floats:
        return self._run(torch.tensor(pixels)).numpy()

    def _run(self, pixels: torch.Tensor) -> torch.Tensor:
        try:
            return self._module(pixels.to(self._device)).float().cpu()
        except torch.OutOfMemoryError as error:
            if len(pixels) == 1:
                raise ModelError("the card is out of memory; use the cpu device") from error
        return torch.cat([self._run(half) for half in pixels.chunk(2)])
