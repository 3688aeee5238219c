"""A training's settings, its work folder, and the model folder that it leaves."""

import hashlib
import logging
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import torch

from facesearch.errors import FaceSearchError
from facesearch.model.folder import DEFAULT_MODEL, FILES, Model, model_folder
from facesearch.training.loop import Schedule
from facesearch.vision.runtime import choose_device, cores
from facesearch.writing import appearing

log = logging.getLogger(__name__)

_FEWEST_STEPS = 100


@dataclass(frozen=True)
class Run:
    out: Path  # the model folder, which must be new or empty
    work: Path  # caches and checkpoints
    steps: int | None  # by default, as many as suit the recipe and the data
    batch: int
    threads: int
    device: str = "cpu"
    seed: int = 0
    pace: float = 1.0  # the learning-rate scale
    compiled: bool = False
    base: Path = DEFAULT_MODEL  # a model folder, which gives the network that is not trained
    from_scratch: bool = True  # or else the trained one too goes on from the base's weights

    @classmethod
    def asked_for(
        cls,
        out: Path,
        work: Path | None,
        start: Path | None,
        threads: int | None,
        device: str,
        **settings: Any,
    ) -> "Run":
        """With the defaults for what the user left out."""
        work, base = work or Path(f"{out.resolve()}.work"), model_folder(start or "default")
        return cls(
            out,
            work,
            threads=threads or cores(),
            device=choose_device(device),
            base=base,
            **settings,
        )

    @property
    def draft(self) -> Path:
        """Where the model is put together, so that `out` appears whole or not at all."""
        return self.work / "draft"

    @property
    def samplers(self) -> int:
        """A GPU leaves the other cores free to draw batches. That needs Linux's fork."""
        return self.threads - 1 if self.device != "cpu" and sys.platform == "linux" else 0

    def begin(self) -> None:
        """The draft starts as a whole model, which gives it the network that is not trained."""
        if Model.load(self.base).imported:
            raise FaceSearchError(f"{self.base} holds an imported model, which cannot be trained")
        if self.out.exists() and any(self.out.iterdir()):
            raise FaceSearchError(f"{self.out} is not empty; choose another --out")
        if self.work.resolve().is_relative_to(self.out.resolve()):
            raise FaceSearchError(f"the work folder cannot be inside {self.out}")
        self.draft.mkdir(parents=True, exist_ok=True)
        for name in FILES:
            if (self.base / name).exists():
                shutil.copyfile(self.base / name, self.draft / name)
        cv2.setNumThreads(1)
        torch.set_num_threads(self.threads)

    def schedule(self, rate: float, samples: int) -> Schedule:
        """`samples` is the recipe's usual number. This also seeds the weights made after it."""
        torch.manual_seed(self.seed)
        steps = self.steps or max(samples // self.batch, _FEWEST_STEPS)
        return Schedule(
            steps,
            self.batch,
            rate * self.pace,
            self.seed,
            self.device,
            self.compiled,
            self.samplers,
        )

    def checkpoint(self, name: str, *settings: object) -> Path:
        """A run goes on only from one with the same settings, though its steps may differ."""
        files = () if self.from_scratch else ("detector.safetensors", "extractor.safetensors")
        start = [(self.base / file).read_bytes() for file in files]
        described = repr((self.batch, self.seed, self.pace, settings)).encode()
        key = hashlib.sha256(b"".join([described, *start]))
        return self.work / f"{name}-{key.hexdigest()[:12]}.pt"

    def publish(self) -> None:
        with appearing(self.out) as whole:
            shutil.copytree(self.draft, whole, dirs_exist_ok=True)
        log.info("wrote %s; %s is needed only to train it further", self.out, self.work)
