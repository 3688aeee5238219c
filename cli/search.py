"""Commands that search by example: query and verify."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from facesearch import PhotoError, defaults
from facesearch.cli.options import (
    Db,
    Device,
    Devices,
    Face,
    Html,
    Json,
    MinProbability,
    Model,
    open_gallery,
)
from facesearch.cli.output import print_json, print_table, say, show_box, warn
from facesearch.text import count, percent

if TYPE_CHECKING:
    from facesearch.results import Result


def query(
    photos: Annotated[
        list[Path], Argument(metavar="PHOTO", readable=False, help="Photos of whom to find.")
    ],
    top: Annotated[
        int | None, Option(metavar="K", help="At most this many matches. By default, all.")
    ] = None,
    min_probability: MinProbability = defaults.MIN_PROBABILITY,
    face: Face = None,
    same_person: Annotated[
        bool, Option("--same-person", help="Pool the photos, all of one person, into one query.")
    ] = False,
    html: Html = None,
    db: Db = None,
    model: Model = None,
    device: Device = Devices.auto,
    as_json: Json = False,
) -> None:
    """Find the photos that show each face of each photo. Exits with 1 if none does.

    Example: facesearch query gran.jpg --html gran.html
    """
    results, failed = [], False
    with open_gallery(db, model, device) as gallery:
        if same_person:
            results = [
                gallery.query_person(photos, top=top, min_probability=min_probability, face=face)
            ]
        for photo in () if same_person else photos:
            try:
                results += gallery.query(photo, top=top, min_probability=min_probability, face=face)
            except PhotoError as error:
                warn(error)
                failed = True
        if html and results:
            gallery.write_sheet(results, html)
    for result in results:
        (print_json if as_json else _print_result)(result)
    raise Exit(2 if failed else 0 if any(result.matches for result in results) else 1)


def _print_result(result: Result) -> None:
    found = count(len(result.matches), "match", "matches") if result.matches else "no match"
    who = result.person or "unknown"
    say(f"{result.query}, face {result.face} at {show_box(result.box)} ({who}): {found}")
    rows = [
        (
            percent(m.probability),
            f"{m.score:.1f}",
            show_box(m.box),
            f"{m.path}{f' ({m.person})' if m.person else ''}{' (offline)' * m.offline}",
        )
        for m in result.matches
    ]
    if rows:
        print_table(("Probability", "Score", "Face", "Photo"), rows)


def verify(
    a: Annotated[Path, Argument(metavar="A", readable=False)],
    b: Annotated[Path, Argument(metavar="B", readable=False)],
    min_probability: MinProbability = defaults.MIN_PROBABILITY,
    db: Db = None,
    model: Model = None,
    device: Device = Devices.auto,
    as_json: Json = False,
) -> None:
    """Say whether one person is in both photos. Exits with 1 if not.

    Example: facesearch verify then.jpg now.jpg
    """
    with open_gallery(db, model, device) as gallery:
        verdict = gallery.verify(a, b, min_probability=min_probability)
    if as_json:
        print_json(verdict)
    else:
        words = "Same person" if verdict.same else "No match"
        say(f"{words}: probability {percent(verdict.probability)}, score {verdict.score:.1f}")
    raise Exit(0 if verdict.same else 1)
