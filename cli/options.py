"""Options that several commands share, and the gallery that they open."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from facesearch.cli.output import progress_bar

if TYPE_CHECKING:
    from facesearch import Gallery


class Devices(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


def folder_option(help: str) -> object:
    return Option(metavar="DIR", exists=True, file_okay=False, help=help)


Db = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        envvar="FACESEARCH_DB",
        help="The gallery's folder. By default it is in your data folder.",
    ),
]
Device = Annotated[Devices, Option(help="Where the networks run.")]
Model = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="A model folder. `default` is the shipped one. Left out, it is the gallery's own.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON Lines.")]
Html = Annotated[
    Path | None, Option(metavar="FILE", help="Also write a self-contained page of pictures.")
]
Face = Annotated[
    int | None, Option(metavar="N", help="Only this face, counted from 1 at the left.")
]
MinProbability = Annotated[
    float, Option(metavar="P", help="How likely a face must be to count as a match.")
]


@contextmanager
def open_gallery(
    db: Path | None, model: Path | None = None, device: str = "auto"
) -> Iterator[Gallery]:
    from facesearch import Gallery

    with (
        progress_bar() as progress,
        Gallery(db, model=model, device=device, progress=progress) as gallery,
    ):
        yield gallery
