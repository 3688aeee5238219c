"""Loads a model folder's networks in torch. Imported only for a card, or for training."""

from pathlib import Path
from typing import Literal, TypeAlias

import safetensors.torch
from torch import nn

from facesearch.errors import ModelError
from facesearch.model.deepid2 import DeepID2
from facesearch.model.detector import Detector

NetworkName: TypeAlias = Literal["detector", "extractor"]


def load_module(folder: Path, name: NetworkName) -> nn.Module:
    module = Detector() if name == "detector" else DeepID2()
    file = folder / f"{name}.safetensors"
    try:
        module.load_state_dict(safetensors.torch.load_file(file))
    except (OSError, RuntimeError, safetensors.SafetensorError) as error:
        raise ModelError(f"cannot load {file}: {' '.join(str(error).split())}") from error
    return module.eval()
