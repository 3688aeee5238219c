"""Commands that make and measure a model folder: train and evaluate."""

import logging
from pathlib import Path
from types import ModuleType
from typing import Annotated

from typer import Argument, Option, Typer

from cli.options import Device, Devices, Json
from cli.output import print_json, say
from facesearch import FaceSearchError

train = Typer(
    help="Train a model folder. Run a stopped command again to go on.", no_args_is_help=True
)


def _folder(help: str) -> object:
    return Option(metavar="DIR", exists=True, file_okay=False, help=help)


Out = Annotated[Path, Argument(metavar="OUT", file_okay=False, help="The model folder to write.")]
Work = Annotated[Path, Option(metavar="DIR", file_okay=False, help="For caches and checkpoints.")]
Labeller = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        exists=True,
        dir_okay=False,
        help="YuNet in ONNX, to place landmarks. By default, the shipped detector.",
    ),
]
Steps = Annotated[int, Option(min=1, help="How many batches to train on.")]
Batch = Annotated[int, Option(min=2, help="Pictures in a batch.")]
Start = Annotated[
    Path | None,
    Option(metavar="DIR", help="Go on from this model's weights. `default` is the shipped one."),
]
Seed = Annotated[int, Option(min=0, help="Chooses the samples, and who is held out.")]
Threads = Annotated[int | None, Option(min=1, help="By default, one for each core.")]


def _recipes() -> ModuleType:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("facesearch").setLevel(logging.INFO)
    try:
        from facesearch.training import recipes
    except ModuleNotFoundError as error:
        raise FaceSearchError(f"training needs {error.name}; install the train extra") from error
    return recipes


def _run(threads: int | None, device: str, start: Path | None, **settings: object) -> object:
    from facesearch.model.folder import model_folder
    from facesearch.vision.runtime import choose_device, cores

    return _recipes().Run(
        threads=threads or cores(),
        device=choose_device(device),
        start=start and model_folder(start),
        **settings,
    )


@train.command()
def detector(
    out: Out,
    work: Work,
    wider: Annotated[Path, _folder("WIDER FACE's validation photos and label file.")],
    scenes: Annotated[Path, _folder("Everyday photos, some with labels that name no person.")],
    portraits: Annotated[list[Path], _folder("Photos of one face each. May be repeated.")],
    labeller: Labeller = None,
    start_from: Start = None,
    seed: Seed = 0,
    steps: Steps = 20_000,
    batch: Batch = 32,
    threads: Threads = None,
    device: Device = Devices.auto,
) -> None:
    """Train the face detector, and set its threshold."""
    run = _run(threads, device, start_from, out=out, work=work, steps=steps, batch=batch, seed=seed)
    _recipes().train_detector(run, wider, scenes, portraits, labeller)


@train.command()
def extractor(
    out: Out,
    work: Work,
    teacher: Annotated[
        Path,
        Option(
            metavar="FILE", exists=True, dir_okay=False, help="An ONNX face model to learn from."
        ),
    ],
    people: Annotated[Path, _folder("CelebA, or a folder with a subfolder for each person.")],
    faces: Annotated[
        list[Path] | None, _folder("Portraits with no names. May be repeated.")
    ] = None,
    exclude_people: Annotated[
        list[Path] | None, _folder("Portraits of people to keep out, such as a test set's.")
    ] = None,
    labeller: Labeller = None,
    blends: Annotated[
        int, Option(min=0, help="How many new faces to blend from pairs of real ones.")
    ] = 0,
    start_from: Start = None,
    seed: Seed = 0,
    steps: Steps = 13_000,
    batch: Batch = 256,
    threads: Threads = None,
    device: Device = Devices.auto,
) -> None:
    """Train DeepID2, then fit PCA, Joint Bayesian and the calibration on held-out people."""
    run = _run(threads, device, start_from, out=out, work=work, steps=steps, batch=batch, seed=seed)
    _recipes().train_extractor(
        run, people, faces or [], exclude_people or [], teacher, labeller, blends
    )


def evaluate(
    lfw: Annotated[Path | None, _folder("LFW's photos and pairs.txt.")] = None,
    wider: Annotated[Path | None, _folder("WIDER FACE's validation photos and label file.")] = None,
    fddb: Annotated[Path | None, _folder("FDDB's photos and ellipse lists.")] = None,
    scenes: Annotated[Path | None, _folder("Labelled photos, for false faces.")] = None,
    fairface: Annotated[Path | None, _folder("FairFace, for false matches by group.")] = None,
    model: Annotated[Path | None, _folder("A model folder. By default, the shipped one.")] = None,
    device: Device = Devices.auto,
    as_json: Json = False,
) -> None:
    """Measure a model on public test sets.

    Example: facesearch evaluate --lfw data/lfw --wider data/wider
    """
    sets = {"lfw": lfw, "wider": wider, "fddb": fddb, "scenes": scenes, "fairface": fairface}
    if not any(sets.values()):
        raise FaceSearchError("name at least one test set, such as --lfw DIR")
    from facesearch.evaluation import report

    for name, figures in report.evaluate(model, device, **sets):
        if as_json:
            print_json({"set": name, **figures})
        else:
            say(name)
            for measure, value in figures.items():
                say(f"  {measure:<32}{value:.4g}")
