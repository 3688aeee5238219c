"""A model folder's networks in torch. Imported only for a GPU, or for training."""

import json
from pathlib import Path
from typing import Literal

import safetensors.torch
from torch import nn

from facesearch.errors import ModelError
from facesearch.model.deepid2 import DeepID2
from facesearch.model.detector import Detector
from facesearch.model.edge import EdgeDeepID2
from facesearch.model.paper import Ensemble

type NetworkName = Literal["detector", "extractor"]
_KINDS = {kind.__name__: kind for kind in (Detector, DeepID2, EdgeDeepID2, Ensemble)}


def save_module(module: nn.Module, folder: Path, name: NetworkName) -> None:
    """The file names the module's class, and holds its `design`: the arguments that made it."""
    state = {
        key: (value.half() if value.ndim > 1 else value).contiguous()
        for key, value in module.state_dict().items()
    }
    network = json.dumps([type(module).__name__, module.design])
    saved = safetensors.torch.save(state, {"network": network})
    (folder / f"{name}.safetensors").write_bytes(saved)


def load_module(folder: Path, name: NetworkName) -> nn.Module:
    file = folder / f"{name}.safetensors"
    try:
        with safetensors.safe_open(file, "pt") as opened:
            kind, design = json.loads(opened.metadata()["network"])
        module = _KINDS[kind](**design)
        module.load_state_dict(safetensors.torch.load_file(file))
    except (
        OSError,
        RuntimeError,
        LookupError,
        TypeError,
        ValueError,
        safetensors.SafetensorError,
    ) as error:
        raise ModelError(f"cannot load {file}: {' '.join(str(error).split())}") from error
    return module.eval()
