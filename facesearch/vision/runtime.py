"""Chooses the device, and opens networks in ONNX Runtime."""

import ctypes
import importlib.util
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from facesearch.arrays import Floats, Pixels
from facesearch.errors import ModelError
from facesearch.text import first_line

if TYPE_CHECKING:
    import onnxruntime

log = logging.getLogger(__name__)

type Network = Callable[[Pixels], Floats]
_CUDA_PROVIDER = "CUDAExecutionProvider"
_GPU_BYTES_A_WORKER = 3 << 30  # its CUDA context, and a batch of decoded camera photos


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def workers_on(device: str) -> int:
    """A process for each core, as far as a GPU's free memory holds them."""
    if device == "cpu":
        return cores()
    import torch

    free, _ = torch.cuda.mem_get_info()
    return min(max(free // _GPU_BYTES_A_WORKER, 1), cores())


def choose_device(device: str) -> str:
    """Resolve `auto`, `cpu` or `cuda` to one of the last two."""
    if device not in ("auto", "cpu", "cuda"):
        raise ModelError(f"unknown device {device!r}: use auto, cpu or cuda")
    if device == "cpu" or (device == "auto" and not _has_driver()):
        return "cpu"
    if reason := _why_no_cuda():
        if device == "cuda":
            raise ModelError(f"cannot use CUDA: {reason}")
        if importlib.util.find_spec("torch"):  # or the GPU was never asked for
            log.warning("using the CPU, since %s", reason)
        return "cpu"
    from facesearch.vision.cuda_jpeg import decoder

    if decoder() is None:
        log.warning("JPEG files are decoded on the CPU, since TorchCodec does not load")
    return "cuda"


def _has_driver() -> bool:
    """Looking for it first spares machines with no GPU a slow import of torch."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _why_no_cuda() -> str | None:
    if not _has_driver():
        return "no NVIDIA GPU or driver was found"
    if importlib.util.find_spec("torch") is None:
        return "torch is not installed; install facesearch with the gpu extra"
    try:
        import torch

        if not torch.cuda.is_available():
            return "this build of torch sees no GPU"
        # A GPU that is too old for this build counts as available, and fails at its first kernel.
        ones = torch.ones((1, 8, 8, 8), dtype=torch.float16, device="cuda")
        torch.conv2d(ones, ones).item()
    except (ImportError, OSError, RuntimeError) as error:
        return f"the GPU cannot run torch: {first_line(error)}"
    return None


def onnx_session(file: Path, threads: int, device: str = "cpu") -> onnxruntime.InferenceSession:
    """A GPU is used only by ONNX Runtime's own build for one, onnxruntime-gpu."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    on_gpu = device == "cuda" and _CUDA_PROVIDER in onnxruntime.get_available_providers()
    providers = [_CUDA_PROVIDER] * on_gpu + ["CPUExecutionProvider"]
    try:
        return onnxruntime.InferenceSession(file.read_bytes(), options, providers)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ModelError(f"cannot load {file}: {' '.join(str(error).split())}") from error


def onnx_network(file: Path, threads: int) -> Network:
    session = onnx_session(file, threads)
    name = session.get_inputs()[0].name

    def run(pixels: Pixels) -> Floats:
        try:
            return session.run(None, {name: pixels})[0]
        except MemoryError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"cannot run {file}: {' '.join(str(error).split())}") from error

    return run
