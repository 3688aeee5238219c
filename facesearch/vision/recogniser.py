"""A model on a device. Each part is loaded on first use, so a command loads only what it needs."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from facesearch.model.folder import Model
from facesearch.vision.runtime import choose_device, cores, workers_on

if TYPE_CHECKING:
    from facesearch.vision.analyser import Analyser

# What one core takes, roughly, and what a GPU takes to load torch and start.
SECONDS_A_PHOTO, SECONDS_A_FACE = 0.03, 0.001
_SECONDS_TO_START_GPU = 15
_CORES_FOR_A_GPU_WORKER = 3  # It does as much as this many on the CPU.


class Recogniser:
    def __init__(self, folder: Callable[[], Path], device: str) -> None:
        self._folder, self._asked = folder, device
        self._analysers: dict[str, Analyser] = {}
        if device != "auto":  # so that a device that cannot be had is refused at once
            _ = self.device

    @cached_property
    def device(self) -> str:
        """Where long jobs run."""
        device = choose_device(self._asked)
        if device != self._asked and workers_on(device) * _CORES_FOR_A_GPU_WORKER < cores():
            return "cpu"
        return device

    def device_for(self, seconds: float) -> str:
        """For a job that takes one core so long. A short one ends before a GPU has started."""
        is_short = seconds / cores() < _SECONDS_TO_START_GPU
        return "cpu" if is_short and self._asked == "auto" else self.device

    @cached_property
    def model(self) -> Model:
        return Model.load(self._folder())

    @property
    def analyser(self) -> Analyser:
        """For a few photos."""
        return self.analyser_for(0)

    def analyser_for(self, seconds: float) -> Analyser:
        from facesearch.vision.analyser import load_analyser

        if (device := self.device_for(seconds)) not in self._analysers:
            self._analysers[device] = load_analyser(self.model, device, cores())
        return self._analysers[device]
