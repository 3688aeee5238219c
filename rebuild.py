"""Rebuilds the shipped model: python rebuild.py DATA OUT. docs/training.md lays out DATA.

Each round goes on from the one before. Run it again after a stop, and it goes on too.
"""

import logging
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import typer

from facesearch import datasets
from facesearch.model.folder import DEFAULT_MODEL
from facesearch.training.recipes import train_detector, train_extractor
from facesearch.training.roster import Sources
from facesearch.training.run import Run
from facesearch.vision.runtime import choose_device, cores

# Each round's steps, pace and seed, and the rest of its settings.
DETECTOR: list[tuple[int, float, int, dict[str, Any]]] = [
    (20_000, 1.0, 0, {"blocks": (1, 2)}),
    (22_000, 0.6, 1, {}),
    (28_000, 0.35, 2, {"blocks": (3, 3)}),
    (46_000, 0.35, 3, {}),
]
EXTRACTOR: list[tuple[int, float, int, dict[str, Any]]] = [
    (13_000, 1.0, 0, {"blocks": (2, 3)}),
    (20_000, 0.6, 0, {"blends": 245_760}),
    (17_500, 0.4, 0, {"blends": 491_520, "blocks": (4, 4)}),
    (17_000, 0.4, 0, {"blends": 737_280}),
    (17_500, 0.4, 1, {"blends": 983_040}),
]


def rebuild(data: Path, out: Path, share: float = 1.0, device: str = "auto") -> None:
    """SHARE scales every round's steps, for a quick trial."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("facesearch").setLevel(logging.INFO)
    faces = [data / "faces" / name for name in ("utkface", "fairface/train", "all-age-faces")]
    yunet, teacher = (data / "teachers" / f"{n}.onnx" for n in ("yunet_n_dynamic", "edgeface_xs"))
    celeba = datasets.find(data / "celeba", "*.jpg")[0].parent
    detector = data / "wider", data / "scenes", [celeba, *faces], yunet
    extractor = (Sources(data / "celeba", faces, [data / "lfw"], teacher, yunet),)
    work, device, previous = Path(f"{out}.work"), choose_device(device), DEFAULT_MODEL
    for train, sources, batch, rounds in (
        (train_detector, detector, 32, DETECTOR),
        (train_extractor, extractor, 256, EXTRACTOR),
    ):
        for number, (steps, pace, seed, settings) in enumerate(rounds):
            folder = work / f"{train.__name__}-{number}"
            if not (folder / "model.json").exists():
                run = Run(folder, work, max(round(steps * share), 1), batch, cores(), device, seed)
                run = replace(run, pace=pace, base=previous, from_scratch=not number)
                train(run, *sources, **settings)
            previous = folder
    shutil.copytree(folder, out)


if __name__ == "__main__":
    typer.run(rebuild)
