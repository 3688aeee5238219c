"""`people export`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import facesearch
from facesearch import FaceSearchError
from facesearch.cli.options import Db, Json, open_gallery
from facesearch.cli.output import print_json, say, warn
from facesearch.cli.taking_out import In, report_skipped, summary
from facesearch.text import count


class Formats(StrEnum):
    csv = "csv"
    json = "json"
    xmp = "xmp"
    folders = "folders"
    npz = "npz"
    crops = "crops"


_TABLES = Formats.csv, Formats.json
_FORMAT_HELP = (
    "csv, json: a row for each named face. xmp: sidecars beside the photos. folders: each named "
    "person's photos. npz: every face's signature. crops: every aligned face."
)


def export(
    format: Annotated[Formats, Option(help=_FORMAT_HELP)] = Formats.csv,
    to: Annotated[
        Path | None, Option(metavar="PATH", help="Where it goes. Without it, rows are printed.")
    ] = None,
    unknown: Annotated[bool, Option("--unknown", help="Give rows for unnamed faces too.")] = False,
    folders: In = None,
    link: Annotated[bool, Option("--link", help="Fill the folders with symbolic links.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Write out the names, each person's photos, or the faces. No photo is changed.

    Example: facesearch people export --format folders --to guests
    """
    if (folders or link) and format != Formats.folders:
        raise FaceSearchError("--in and --link go with --format folders")
    if unknown and format in (Formats.xmp, Formats.folders):
        raise FaceSearchError(f"--format {format} is only for named people")
    if to and format == Formats.xmp:
        raise FaceSearchError("sidecars go beside their photos, so leave out --to")
    with open_gallery(db) as gallery:
        if format in _TABLES:
            lines = as_json or format == Formats.json
            gallery.people.export(to or sys.stdout, "json" if lines else "csv", unknown=unknown)
        elif format == Formats.xmp:
            _sidecars(gallery, as_json)
        elif to is None:
            raise FaceSearchError(f"--format {format} needs --to")
        elif format == Formats.folders:
            _folders(gallery, to, folders or [], link, as_json)
        else:
            people = gallery.people
            faces = (people.export_signatures if format == Formats.npz else people.export_crops)(to)
            print_json({"faces": faces}) if as_json else say(
                f"Wrote {count(faces, 'face')} to {to}"
            )


def _sidecars(gallery: facesearch.Gallery, as_json: bool) -> None:
    exported = gallery.people.export_sidecars()
    for skipped in exported.skipped:
        warn(f"{skipped.path}: {skipped.reason}")
    print_json(exported) if as_json else say(f"Names are in {count(exported.sidecars, 'sidecar')}")


def _folders(
    gallery: facesearch.Gallery, to: Path, folders: list[Path], link: bool, as_json: bool
) -> None:
    done = gallery.people.export_folders(to, where=facesearch.Filter(folders=folders), link=link)
    whole = report_skipped(done)
    if as_json:
        print_json(done)
    else:
        say(f"{count(done.people, 'person', 'people')}: {summary(done, to, link)}")
        for name in done.not_found:
            say(f"Not found: {name}")
    raise Exit(0 if whole else 2)
