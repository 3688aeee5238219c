"""A training's batches. Each is seeded by its step, so any process may draw it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

type Batch = tuple[NDArray[Any], ...]
type Sampler = Callable[[np.random.Generator, int], Batch]


@dataclass
class _ByStep(Dataset[Batch]):
    sample: Sampler
    size: int
    seed: int

    def __getitem__(self, step: int) -> Batch:
        return self.sample(np.random.default_rng([self.seed, step]), self.size)


def batches(
    sample: Sampler, steps: range, size: int, seed: int, processes: int, device: torch.device
) -> Iterator[list[Tensor]]:
    """Each step's batch, on the device. With no `processes`, each is drawn when it is asked for."""
    loader = DataLoader(
        _ByStep(sample, size, seed),
        batch_size=None,
        sampler=steps,
        num_workers=processes,
        pin_memory=device.type == "cuda",
        worker_init_fn=lambda _: threadpool_limits(1),
        multiprocessing_context="fork" if processes else None,
        generator=torch.Generator(),  # or it would draw from torch's global one
    )
    for batch in loader:
        yield [tensor.to(device, non_blocking=True) for tensor in batch]
