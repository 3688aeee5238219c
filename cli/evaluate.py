"""The command that measures a model folder."""

from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from facesearch import FaceSearchError
from facesearch.cli.options import Device, Devices, Json, folder_option
from facesearch.cli.output import print_json, say


def evaluate(
    labelled: Annotated[
        Path | None,
        Argument(
            metavar="[PATH]",
            exists=True,
            help="A folder with a subfolder for each person, or a file of pairs: a CSV of two "
            "photos and yes or no, or one like LFW's pairs.txt.",
        ),
    ] = None,
    photos: Annotated[
        Path | None, folder_option("Where a file's pairs are. By default, beside it.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the curves in a new PNG, SVG or PDF.")
    ] = None,
    lfw: Annotated[Path | None, folder_option("LFW's photos and pairs.txt.")] = None,
    wider: Annotated[
        Path | None, folder_option("WIDER FACE's validation photos and labels.")
    ] = None,
    fddb: Annotated[Path | None, folder_option("FDDB's photos and ellipse lists.")] = None,
    scenes: Annotated[Path | None, folder_option("Labelled photos, for false faces.")] = None,
    fairface: Annotated[Path | None, folder_option("FairFace, for false matches by group.")] = None,
    pointing04: Annotated[
        Path | None, folder_option("Pointing'04, for turned heads. It needs --lfw.")
    ] = None,
    fgnet: Annotated[Path | None, folder_option("FG-NET, for children.")] = None,
    teacher: Annotated[
        Path | None,
        Option(
            metavar="FILE", exists=True, dir_okay=False, help="An ONNX face model, to time against."
        ),
    ] = None,
    model: Annotated[
        Path, Option(metavar="DIR", help="A model folder. `default` is the shipped one.")
    ] = Path("default"),
    device: Device = Devices.auto,
    as_json: Json = False,
) -> None:
    """Measure a model on your own labelled photos, or on public test sets.

    Example: facesearch evaluate ./people --plot curves.png
    """
    sets = {"lfw": lfw, "wider": wider, "fddb": fddb, "scenes": scenes, "fairface": fairface}
    sets |= {"pointing04": pointing04, "fgnet": fgnet, "teacher": teacher}
    if pointing04 and not lfw:
        raise FaceSearchError("--pointing04 needs --lfw, whose people fill its gallery")
    if not (labelled or any(sets.values())):
        raise FaceSearchError("name a folder of people, a file of pairs, or a test set")
    from facesearch.evaluation.report import Report

    report = Report(model, device)
    if plot:
        report.curves.check(plot)
    sections = [getattr(report, name)(folder) for name, folder in sets.items() if folder]
    if labelled:
        own = report.people(labelled) if labelled.is_dir() else report.pairs(labelled, photos)
        sections.insert(0, own)
    for name, figures in chain(*sections):
        if as_json:
            print_json({"set": name, **figures})
        else:
            say(name)
            for measure, value in figures.items():
                say(f"  {measure:<32}{value:.4g}")
    if plot:
        report.curves.draw(plot)
