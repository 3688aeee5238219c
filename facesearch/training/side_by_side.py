"""Runs a network on parts of a batch side by side, each on its own cores.

A small layer gains little from a second thread, and a second part of the batch gains all of it.
The network must treat each example alone, which batch norm does not.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

type Forward = Callable[..., Tensor]


class _InParts(torch.autograd.Function):
    """Part k has every nth example from the kth, so the inputs may differ in length."""

    @staticmethod
    def forward(
        context: Any,
        run_part: Callable[[int], Tensor],
        pool: ThreadPoolExecutor,
        count: int,
        *parameters: Tensor,
    ) -> Tensor:
        parts = list(pool.map(run_part, range(count)))
        context.held = parts, pool, parameters
        outputs = parts[0].new_empty((sum(map(len, parts)), *parts[0].shape[1:]))
        for number, part in enumerate(parts):
            outputs[number::count] = part
        return outputs

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Any, ...]:
        (parts, pool, parameters), (gradient,) = context.held, gradients

        def of_part(number: int) -> tuple[Tensor, ...]:
            return torch.autograd.grad(parts[number], parameters, gradient[number :: len(parts)])

        each = zip(*pool.map(of_part, range(len(parts))), strict=True)
        return None, None, None, *(sum(rest, first) for first, *rest in each)


@contextmanager
def side_by_side(forward: Forward, parameters: list[Tensor], count: int) -> Iterator[Forward]:
    """`forward` as the same function, with the same gradients, in `count` parts."""
    if count == 1:
        yield forward
        return
    threads = torch.get_num_threads()

    def begin() -> None:
        torch.set_num_threads(max(threads // count, 1))
        torch.set_flush_denormal(True)

    def in_parts(*inputs: Tensor) -> Tensor:
        def run_part(number: int) -> Tensor:
            return forward(*(tensor[number::count] for tensor in inputs))

        return _InParts.apply(run_part, pool, count, *parameters)

    try:
        with ThreadPoolExecutor(count, initializer=begin) as pool:
            yield in_parts
    finally:
        torch.set_num_threads(threads)  # which is also what new threads start with
