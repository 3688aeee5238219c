"""The `facesearch` command."""

import atexit
import gc
import io
import logging
import os
import sys
from typing import Annotated

import typer

import facesearch
from facesearch import FaceSearchError
from facesearch.cli import duplicates, evaluate, gallery, model, people, search, train, web
from facesearch.cli.output import warn

app = typer.Typer(
    name="facesearch",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    gallery.index,
    search.query,
    search.verify,
    duplicates.dedupe,
    search.find,
    gallery.status,
    gallery.prune,
    gallery.remove,
    web.serve,
    train.train,
    train.train_detector,
    evaluate.evaluate,
):
    app.command()(command)
app.add_typer(people.app, name="people")
app.add_typer(model.app, name="model")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"facesearch {facesearch.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find people and duplicates in your own photos, on your own machine."""


def _tune_process() -> None:
    """What a library may not do to a process that is not its own."""
    # A fifth of a short command would go on collecting garbage, as it starts and as it ends.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        _tune_process()
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, as by `>&-`
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115 (open until the end)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="facesearch: %(message)s")
    try:
        app(arguments, prog_name="facesearch")
    except (FaceSearchError, OSError) as error:
        warn(error)
        sys.exit(2)
    except MemoryError:
        warn("there is not enough memory")
        sys.exit(2)
