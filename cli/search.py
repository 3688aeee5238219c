"""Commands that search: query, verify and find."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from facesearch import FaceSearchError, PhotoError, defaults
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
from facesearch.cli.taking_out import (
    CopyTo,
    From,
    In,
    LinkTo,
    To,
    Without,
    report_undated,
    take_out,
)
from facesearch.text import clock, count, percent, printable

if TYPE_CHECKING:
    from facesearch import Filter
    from facesearch.results import Result


def query(
    photos: Annotated[
        list[Path],
        Argument(
            metavar="PHOTO", readable=False, help="Photos of whom to find, or folders of them."
        ),
    ],
    top: Annotated[
        int | None, Option(metavar="K", help="At most this many matches. By default, all.")
    ] = None,
    min_probability: MinProbability = defaults.MIN_PROBABILITY,
    face: Face = None,
    same_person: Annotated[
        bool, Option("--same-person", help="Pool the photos, all of one person, into one query.")
    ] = False,
    without: Without = None,
    taken_from: From = None,
    taken_to: To = None,
    folders: In = None,
    copy_to: CopyTo = None,
    link_to: LinkTo = None,
    html: Html = None,
    db: Db = None,
    model: Model = None,
    device: Device = Devices.auto,
    as_json: Json = False,
) -> None:
    """Find the photos that show each face of each photo. Exits with 1 if none does.

    Example: facesearch query gran.jpg --html gran.html
    """
    where = _filter(without, folders, taken_from, taken_to)
    limits: dict[str, Any] = dict(top=top, min_probability=min_probability, face=face, where=where)
    photos, results, failed = [one for given in photos for one in _photos_at(given)], [], False
    with open_gallery(db, model, device) as gallery:
        if same_person:
            results = [gallery.query_person(photos, **limits)]
        for photo in () if same_person else photos:
            try:
                results += gallery.query(photo, **limits)
            except PhotoError as error:
                warn(error)
                failed = True
        if html and results:
            gallery.write_sheet(results, html)
        matched = (match.path for result in results for match in result.matches)
        failed |= not take_out(gallery, matched, copy_to, link_to)
    report_undated(sum(result.undated for result in results))
    for result in results:
        (print_json if as_json else _print_result)(result)
    raise Exit(2 if failed else 0 if any(result.matches for result in results) else 1)


def _filter(
    without: list[str] | None, folders: list[Path] | None, first: str | None, last: str | None
) -> Filter:
    from facesearch import Filter

    return Filter(
        without=tuple(without or ()), folders=tuple(folders or ()), taken_from=first, taken_to=last
    )


def _photos_at(path: Path) -> list[Path]:
    from facesearch.datasets import list_photos

    if not path.is_dir():
        return [path]
    if not (photos := list_photos(path)):
        raise FaceSearchError(f"{path} holds no photos")
    return photos


def _print_result(result: Result) -> None:
    found = count(len(result.matches), "match", "matches") if result.matches else "no match"
    who = result.person or "unknown"
    place = f"{show_box(result.box)}{clock(result.time)}"
    say(f"{result.query}, face {result.face} at {place} ({who}): {found}")
    rows = [
        (
            percent(m.probability),
            f"{m.score:.1f}",
            show_box(m.box),
            f"{m.path}{clock(m.time)}"
            + f"{f' ({m.person})' if m.person else ''}{' (offline)' * m.offline}",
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


def find(
    who: Annotated[list[str] | None, Argument(metavar="[NAME]", help="Names or ids.")] = None,
    any_of: Annotated[bool, Option("--any", help="One of them is enough.")] = False,
    without: Without = None,
    only: Annotated[bool, Option("--only", help="No one else is there.")] = False,
    taken_from: From = None,
    taken_to: To = None,
    folders: In = None,
    copy_to: CopyTo = None,
    link_to: LinkTo = None,
    html: Html = None,
    null: Annotated[
        bool, Option("--null", "-0", help="End each path with NUL, for xargs -0.")
    ] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """List the photos that show all of these people, by date. Exits with 1 if none does.

    Example: facesearch find Gran --from 2018 --to 2020 --without Grandad --copy-to /media/stick
    """
    names = tuple(who or ())
    where = _filter(without, folders, taken_from, taken_to)
    where = replace(
        where, only=only, people=() if any_of else names, any_of=names if any_of else ()
    )
    with open_gallery(db) as gallery:
        photos = gallery.people.photos(where=where)
        if html:
            gallery.write_sheet(photos, html)
        whole = take_out(gallery, (photo.path for photo in photos), copy_to, link_to)
    for photo in photos:
        print_json(photo) if as_json else _print_path(photo.path, null)
    sys.stdout.flush()
    report_undated(photos.undated)
    raise Exit(2 if not whole else 0 if photos else 1)


def _print_path(path: Path, null: bool) -> None:
    if null or (not sys.stdout.isatty() and "\n" not in str(path)):
        # A pipe needs the path's own bytes, which escapes would spoil.
        sys.stdout.buffer.write(os.fsencode(path) + (b"\0" if null else b"\n"))
    else:
        sys.stdout.buffer.write(printable(path).encode() + b"\n")
