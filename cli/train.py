"""Commands that make a model folder."""

import importlib.util
import logging
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from facesearch import FaceSearchError
from facesearch.cli.options import Device, Devices, folder_option

if TYPE_CHECKING:
    from facesearch.training.run import Run


class Recipe(StrEnum):
    shared = "shared"
    deepid2 = "deepid2"
    deepid = "deepid"


Signal = StrEnum("Signal", {name: name for name in ("l2", "l2+", "l2-", "l1", "cosine")})  # type: ignore[misc]

Out = Annotated[Path, Option(metavar="DIR", file_okay=False, help="The new model folder.")]
Work = Annotated[
    Path | None,
    Option(
        metavar="DIR", file_okay=False, help="For caches and checkpoints. By default, OUT.work."
    ),
]
Labeller = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        exists=True,
        dir_okay=False,
        help="YuNet in ONNX, to place landmarks and teach a detector. By default, the shipped "
        "detector places them.",
    ),
]
Steps = Annotated[
    int | None, Option(min=1, help="How many batches. By default, as suits the recipe and data.")
]
Batch = Annotated[int, Option(min=4, help="Pictures in a batch.")]
Start = Annotated[
    Path | None,
    Option(metavar="DIR", help="Go on from this model's weights. By default, the shipped one's."),
]
Scratch = Annotated[bool, Option("--from-scratch", help="Start this network from random weights.")]
Pace = Annotated[float, Option(min=0, help="Times the recipe's learning rate.")]
Compiled = Annotated[
    bool, Option("--compile", help="Use torch.compile: faster, but it needs a C++ compiler.")
]
Seed = Annotated[
    int, Option(min=0, help="Chooses the samples. Change it when going on from a model.")
]
Threads = Annotated[int | None, Option(min=1, help="By default, one for each core.")]


def _run(
    out: Path,
    work: Path | None,
    start: Path | None,
    scratch: bool,
    threads: int | None,
    device: str,
    **settings: Any,
) -> Run:
    for package in ("torch", "onnx", "sklearn"):
        if not importlib.util.find_spec(package):
            raise FaceSearchError(f"training needs {package}; install the train extra")
    from facesearch.training.run import Run

    logging.getLogger("facesearch").setLevel(logging.INFO)
    return Run.asked_for(out, work, start, threads, device, from_scratch=scratch, **settings)


def train(
    people: Annotated[
        Path,
        Argument(
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="A subfolder for each person, or CelebA.",
        ),
    ],
    out: Out = Path("model"),
    work: Work = None,
    recipe: Annotated[
        Recipe, Option(help="The shipped model's shared trunk, or a paper's own networks.")
    ] = Recipe.shared,
    start_from: Start = None,
    from_scratch: Scratch = False,
    teacher: Annotated[
        Path | None,
        Option(
            metavar="FILE", exists=True, dir_okay=False, help="An ONNX face model to learn from."
        ),
    ] = None,
    faces: Annotated[
        list[Path] | None, folder_option("Portraits with no names. May be repeated.")
    ] = None,
    exclude_people: Annotated[
        list[Path] | None, folder_option("Portraits of people to keep out, such as a test set's.")
    ] = None,
    labeller: Labeller = None,
    blends: Annotated[
        int, Option(min=0, help="How many new faces to blend from pairs of real ones.")
    ] = 0,
    networks: Annotated[
        int, Option(min=1, max=200, help="For a paper: how many networks, one for each patch.")
    ] = 16,
    patches: Annotated[
        int, Option(min=1, help="For a paper: how many of their plain and mirrored views to keep.")
    ] = 25,
    signal: Annotated[Signal, Option(help="For deepid2: the verification signal.")] = Signal["l2"],
    weight: Annotated[float, Option(min=0, help="For deepid2: its weight, λ. May be inf.")] = 0.05,
    seed: Seed = 0,
    steps: Steps = None,
    batch: Batch = 128,
    pace: Pace = 1.0,
    compiled: Compiled = False,
    threads: Threads = None,
    device: Device = Devices.auto,
) -> None:
    """Train or fine-tune a model on photos of named people. Run it again to go on after a stop.

    Example: facesearch train ./people --out model
    """
    paper = recipe is not Recipe.shared
    if paper and (faces or blends):
        raise FaceSearchError("the papers' recipes learn from names alone, not --faces or --blends")
    settings = {"steps": steps, "batch": batch, "seed": seed, "pace": pace, "compiled": compiled}
    run = _run(out, work, start_from, from_scratch or paper, threads, device, **settings)
    from facesearch.training.extractor_recipe import train_extractor
    from facesearch.training.paper.recipe import train_paper
    from facesearch.training.paper.signals import Signals
    from facesearch.training.training_set import Sources

    sources = Sources(people, faces or [], exclude_people or [], teacher, labeller)
    if paper:
        signals = Signals(signal.value, weight if recipe is Recipe.deepid2 else 0)
        train_paper(run, sources, signals, networks, patches)
    else:
        train_extractor(run, sources, blends)


def train_detector(
    wider: Annotated[Path, folder_option("WIDER FACE's validation photos and label file.")],
    scenes: Annotated[
        Path, folder_option("Everyday photos, some with labels that name no person.")
    ],
    portraits: Annotated[list[Path], folder_option("Photos of one face each. May be repeated.")],
    out: Out = Path("model"),
    work: Work = None,
    labeller: Labeller = None,
    start_from: Start = None,
    from_scratch: Scratch = False,
    seed: Seed = 0,
    steps: Steps = None,
    batch: Batch = 32,
    pace: Pace = 1.0,
    compiled: Compiled = False,
    threads: Threads = None,
    device: Device = Devices.auto,
) -> None:
    """Train the face detector, and set its threshold.

    Example: facesearch train-detector --wider wider --scenes voc --portraits celeba
    """
    settings = {"steps": steps, "batch": batch, "seed": seed, "pace": pace, "compiled": compiled}
    run = _run(out, work, start_from, from_scratch, threads, device, **settings)
    from facesearch.training import detector_recipe

    detector_recipe.train_detector(run, wider, scenes, portraits, labeller)
