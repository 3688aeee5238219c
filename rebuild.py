"""Rebuilds the shipped model: python rebuild.py DATA OUT. docs/training.md lays out DATA.

Each round goes on from the one before. Run it again after a stop, and it goes on too.
"""

import logging
import math
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import typer

from facesearch import datasets
from facesearch.model.folder import DEFAULT_MODEL
from facesearch.training.detector_recipe import train_detector
from facesearch.training.extractor_recipe import LayerSteps, train_extractor
from facesearch.training.run import Run
from facesearch.training.training_set import Sources
from facesearch.vision.runtime import choose_device, cores

# Each round's steps, pace and seed, and the rest of its settings.
DETECTOR: list[tuple[int, float, int, dict[str, Any]]] = [
    (20_000, 1.0, 0, {"blocks": (1, 2, 1)}),
    (22_000, 0.6, 1, {}),
    (28_000, 0.35, 2, {"blocks": (3, 3, 1)}),
    (46_000, 0.35, 3, {}),
    (11_000, 0.25, 4, {}),
    (10_000, 0.25, 5, {"blocks": (3, 3, 2)}),
]
EXTRACTOR: list[tuple[int, float, int, dict[str, Any]]] = [
    (600, 1.0, 0, {"layer_steps": LayerSteps(forced=6_500, chained=15_000)}),
    (100, 0.7, 1, {"layer_steps": LayerSteps(forced=1_600, chained=6_500)}),
    (20, 0.45, 2, {"layer_steps": LayerSteps(forced=0, chained=7_000)}),
]


def rebuild(
    data: Path,
    out: Path,
    detector_round: int = 0,
    extractor_round: int = 0,
    share: float = 1.0,
    threads: int = cores(),
    device: str = "auto",
) -> None:
    """Each network begins at its round of that number, from 0. A later one goes on from the
    shipped network, and one past the last keeps it. SHARE scales every round's steps, for a trial.
    """
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("facesearch").setLevel(logging.INFO)
    faces = [data / "faces" / name for name in ("utkface", "fairface/train", "all-age-faces")]
    yunet, teacher = (data / "teachers" / f"{n}.onnx" for n in ("yunet_n_dynamic", "edgeface_xs"))
    celeba = datasets.find(data / "celeba", "*.jpg")[0].parent
    detector = data / "wider", data / "scenes", [celeba, *faces], yunet
    extractor = (Sources(data / "celeba", faces, [data / "lfw"], teacher, yunet),)
    work, device, previous = Path(f"{out}.work"), choose_device(device), DEFAULT_MODEL

    def scaled(steps: int) -> int:
        return math.ceil(steps * share)

    for train, sources, batch, rounds, first in (
        (train_detector, detector, 32, DETECTOR, detector_round),
        (train_extractor, extractor, 128, EXTRACTOR, extractor_round),
    ):
        for number, (steps, pace, seed, settings) in enumerate(rounds[first:], first):
            folder = work / f"{train.__name__}-{number}"
            if "layer_steps" in settings:
                forced, chained, faces_at_once = settings["layer_steps"]
                layer_steps = LayerSteps(scaled(forced), scaled(chained), faces_at_once)
                settings = {"layer_steps": layer_steps}
            if not (folder / "model.json").exists():
                run = Run(folder, work, scaled(steps), batch, threads, device, seed, pace)
                run = replace(run, base=previous, from_scratch=not number, compiled=device != "cpu")
                train(run, *sources, **settings)
            previous = folder
    shutil.copytree(previous, out)


if __name__ == "__main__":
    typer.run(rebuild)
