"""Commands about model folders: `model …`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from facesearch.cli.options import Db, Device, Devices, Json, folder_option, open_gallery
from facesearch.cli.output import print_json, say
from facesearch.text import count

app = Typer(help="Use another maker's recogniser.", no_args_is_help=True)


@app.command("import")
def import_model(
    file: Annotated[
        Path, Argument(metavar="FILE", help="An ONNX recogniser of 112 px faces, from its makers.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The model folder to make.")],
    people: Annotated[
        Path | None,
        folder_option(
            "A subfolder for each person, to fit the scores on. By default, the gallery."
        ),
    ] = None,
    db: Db = None,
    device: Device = Devices.auto,
    as_json: Json = False,
) -> None:
    """Make a model folder from an ONNX recogniser. `index --model` then changes a gallery over.

    Example: facesearch model import w600k_r50.onnx --out buffalo
    """
    with open_gallery(db, device=device) as gallery:
        made = gallery.import_model(file, out, people=people)
    if as_json:
        return print_json(made)
    say(f"It takes {made.channels} pixels scaled as {made.pixels}, and gives {made.width} numbers")
    say(f"Fitted its scores on {count(made.faces, 'face')} of {made.people:,} people")
    say(f"To use it: facesearch index --model {shlex.quote(str(made.folder))}")
