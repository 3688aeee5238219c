"""The one training loop: seeded by step, so a resumed run equals an unbroken one."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from facesearch.errors import FaceSearchError
from facesearch.training.batches import Sampler, batches
from facesearch.training.muon import Muon
from facesearch.training.side_by_side import side_by_side

log = logging.getLogger(__name__)

SAVE_EVERY = {"cpu": 100, "cuda": 500}  # steps


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    rate: float  # Muon's, for weight matrices. The rest get a fraction of it from AdamW.
    seed: int = 0
    device: str = "cpu"
    compiled: bool = False
    samplers: int = 0  # processes that draw batches ahead
    parts: int = 1  # of each batch, which run side by side on a CPU
    own_statistics: bool = True  # False keeps batch norm's, for data too narrow to give them
    decay: float = 0.02  # of the weight matrices

    def factor(self, step: int) -> float:
        """Warm up for 4% of the run, and decay to zero over the last 70%."""
        return min((step + 1) / (0.04 * self.steps), 1.0, (1 - step / self.steps) / 0.7)


def _precision(device: torch.device) -> torch.dtype:
    """For matrix products: bfloat16, on a GPU or a CPU that has it."""
    if device.type == "cuda":
        fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        fast = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if fast else torch.float32


def half_precision(device: torch.device) -> torch.autocast:
    """Mixed precision, where it is quicker."""
    return torch.autocast(device.type, torch.bfloat16, _precision(device) == torch.bfloat16)


def _suits_muon(parameter: Tensor) -> bool:
    """A matrix that mixes channels: not a bias, a narrow output layer or a depthwise kernel."""
    return parameter.ndim > 1 and len(parameter) >= 32 and parameter.shape[1] > 1


def _as_matrix(weight: Tensor) -> Tensor:
    """A 2-d view, which Muon needs, of a linear or channels-last convolution weight."""
    return weight.movedim(1, -1).reshape(len(weight), -1)


def fit(
    network: nn.Module,
    sample: Sampler,
    loss: Callable[..., dict[str, Tensor]],
    schedule: Schedule,
    checkpoint: Path,
    inputs: int = 1,
) -> None:
    """Train `network`, going on from `checkpoint` if there is one.

    `sample(rng, batch)` gives the network's `inputs` and then the labels.
    `loss(outputs, progress, *labels)` gives named terms to be summed. A loss that is a module is
    trained and saved too.
    """
    device = torch.device(schedule.device)
    torch.set_flush_denormal(True)  # A CPU is many times slower on the tiniest gradients.
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    network.train(schedule.own_statistics)
    weights: list[Tensor] = []
    others: list[Tensor] = []
    for parameter in network.parameters():
        (weights if _suits_muon(parameter) else others).append(parameter)
    parts: dict[str, Any] = {"network": network}
    if isinstance(loss, nn.Module):
        parts["loss"] = loss.to(device)
        others += loss.parameters()
    matrices = [_as_matrix(weight.detach()) for weight in weights]
    optimisers: dict[str, torch.optim.Optimizer] = {
        "muon": Muon(matrices, schedule.rate, schedule.decay, _precision(device)),
        "adam": torch.optim.AdamW(
            others, 0.15 * schedule.rate, (0.9, 0.99), weight_decay=0, fused=True
        ),
    }
    parts |= optimisers
    first = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device, weights_only=True)
        first = saved["step"]
        if first > schedule.steps:
            raise FaceSearchError(f"{checkpoint} is already at step {first}, past {schedule.steps}")
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        log.info("going on from step %d", first)

    # A GPU would spend most of its time waiting for small kernels, unless they replay as a graph.
    mode = "reduce-overhead" if device.type == "cuda" else None
    module = torch.compile(network, dynamic=False, mode=mode) if schedule.compiled else network

    def whole(*given: Tensor) -> Tensor:
        with half_precision(device):
            return module(*given)

    every = min(SAVE_EVERY[device.type], max(schedule.steps // 5, 1))
    history, started = [], time.monotonic()
    steps = range(first, schedule.steps)
    drawn = batches(sample, steps, schedule.batch, schedule.seed, schedule.samplers, device)
    with side_by_side(whole, [*network.parameters()], schedule.parts) as forward:
        for step, tensors in zip(steps, drawn, strict=True):
            for tensor in (*weights, *others):
                tensor.grad = None
            outputs = forward(*tensors[:inputs])
            terms = loss(outputs.float(), step / schedule.steps, *tensors[inputs:])
            values = torch.stack(list(terms.values()))
            values.sum().backward()
            for matrix, weight in zip(matrices, weights, strict=True):
                assert weight.grad is not None
                matrix.grad = _as_matrix(weight.grad)
            for optimiser in optimisers.values():
                optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * schedule.factor(step)
                optimiser.step()

            history.append(values.detach())
            done = step + 1
            if done % every == 0 or done == schedule.steps:
                partial = checkpoint.with_suffix(".partial")
                torch.save(
                    {"step": done} | {k: part.state_dict() for k, part in parts.items()}, partial
                )
                partial.replace(checkpoint)
                means = zip(terms, torch.stack(history).mean(0).tolist(), strict=True)
                seconds = (time.monotonic() - started) / len(history)
                log.info(
                    "step %d of %d, %.0f min left: %s",
                    done,
                    schedule.steps,
                    seconds * (schedule.steps - done) / 60,
                    ", ".join(f"{name} {mean:.4f}" for name, mean in means),
                )
                history, started = [], time.monotonic()
    network.cpu().eval()
