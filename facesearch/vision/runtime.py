"""Chooses the device, and opens networks in ONNX Runtime."""

from __future__ import annotations

import ctypes
import importlib.util
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from facesearch.arrays import Floats, Pixels
from facesearch.errors import ModelError

if TYPE_CHECKING:
    import onnxruntime

Network: TypeAlias = Callable[[Pixels], Floats]


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def choose_device(device: str) -> str:
    """Resolve `auto`, `cpu` or `cuda` to one of the last two."""
    if device not in ("auto", "cpu", "cuda"):
        raise ModelError(f"unknown device {device!r}: use auto, cpu or cuda")
    if device == "cpu" or (device == "auto" and _why_no_cuda()):
        return "cpu"
    if reason := _why_no_cuda():
        raise ModelError(f"cannot use CUDA: {reason}")
    return "cuda"


def _why_no_cuda() -> str | None:
    try:  # Looking for the driver first spares machines with no card a slow import of torch.
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return "no NVIDIA card or driver was found"
    if importlib.util.find_spec("torch") is None:
        return "torch is not installed; install facesearch with the gpu extra"
    import torch

    return None if torch.cuda.is_available() else "this build of torch sees no card"


def onnx_session(file: Path, threads: int) -> onnxruntime.InferenceSession:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(file.read_bytes(), options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ModelError(f"cannot load {file}: {' '.join(str(error).split())}") from error


def onnx_network(file: Path, threads: int) -> Network:
    session = onnx_session(file, threads)
    name = session.get_inputs()[0].name
    return lambda pixels: session.run(None, {name: pixels})[0]
