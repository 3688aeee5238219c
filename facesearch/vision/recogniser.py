"""A model on a device. Each part is loaded on first use, so a command loads only what it needs."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from facesearch.model.folder import Model
from facesearch.vision.runtime import choose_device, cores

if TYPE_CHECKING:
    from facesearch.vision.analyser import Analyser


class Recogniser:
    def __init__(self, folder: Callable[[], Path], device: str) -> None:
        self._folder, self._device = folder, device
        if device != "auto":  # so that a device that cannot be had is refused at once
            _ = self.device

    @cached_property
    def device(self) -> str:
        return choose_device(self._device)

    @cached_property
    def model(self) -> Model:
        return Model.load(self._folder())

    @cached_property
    def analyser(self) -> Analyser:
        from facesearch.vision.analyser import load_analyser

        return load_analyser(self.model, self.device, cores())
