"""Commands that keep the gallery: index, status, prune and remove."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from facesearch.cli.options import Db, Device, Devices, Json, Model, open_gallery
from facesearch.cli.output import print_json, say, warn
from facesearch.text import count

if TYPE_CHECKING:
    from facesearch.results import Erased, IndexReport, Status


def index(
    folders: Annotated[
        list[Path] | None,
        Argument(metavar="DIR", readable=False, help="Folders of photos and videos."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Pass over these files and folders, now and in later runs."),
    ] = None,
    reset_excludes: Annotated[
        bool, Option("--reset-excludes", help="Drop the globs given in earlier runs.")
    ] = False,
    names_from_folders: Annotated[
        bool, Option("--names-from-folders", help="Take each subfolder's name as a person's.")
    ] = False,
    videos: Annotated[
        bool | None,
        Option(
            "--videos/--no-videos",
            help="Whether to read videos, now and in later runs. At first it does.",
        ),
    ] = None,
    watch: Annotated[
        bool,
        Option("--watch", help="Stay running, and follow changes in all the gallery's folders."),
    ] = False,
    cluster: Annotated[
        str | None,
        Option(
            metavar="ADDRESS", help="Work on the cores of a Ray cluster: HOST:PORT, or `local`."
        ),
    ] = None,
    db: Db = None,
    model: Model = None,
    device: Device = Devices.auto,
    as_json: Json = False,
) -> None:
    """Add or refresh folders. With none, refresh those that the gallery knows.

    Example: facesearch index ~/Pictures --exclude Screenshots
    """
    with open_gallery(db, model, device) as gallery:
        report = gallery.index(
            *folders or (),
            exclude=exclude or (),
            reset_excludes=reset_excludes,
            names_from_folders=names_from_folders,
            videos=videos,
            cluster=cluster,
            patient=watch,
        )
    _print_report(report, as_json)
    if watch:
        _watch(db, device, as_json)


def _watch(db: Path | None, device: str, as_json: bool) -> None:
    from facesearch import Gallery

    with Gallery(db, device=device) as gallery:
        sys.stdout.flush()
        for changes in gallery.watch():
            words = ", ".join(f"{number:,} {what}" for what, number in vars(changes).items())
            print_json(changes) if as_json else say(f"{datetime.now():%Y-%m-%d %H:%M:%S}  {words}")
            sys.stdout.flush()


def _holdings(state: IndexReport | Status) -> str:
    videos = f"{count(state.videos, 'video')}, " if state.videos else ""
    return f"{count(state.photos, 'photo')}, {videos}{count(state.faces, 'face')}"


def _print_report(report: IndexReport, as_json: bool) -> None:
    for folder in report.offline:
        warn(
            f"{folder} is absent or empty; any photos indexed there stay, marked offline, "
            "until `facesearch remove` takes it out"
        )
    if report.skipped:
        warn(f"skipped {count(report.skipped, 'file')}; `facesearch status` says which and why")
    if report.unplaced:
        warn(f"{count(report.unplaced, 'name')} found no face; `facesearch status` says why")
    if as_json:
        print_json(report)
    else:
        say(
            f"{_holdings(report)}: "
            f"{report.added:,} added, {report.moved:,} moved, "
            f"{report.missing:,} missing, {report.skipped:,} skipped"
        )


def status(db: Db = None, device: Device = Devices.auto, as_json: Json = False) -> None:
    """Show counts, the device, folders, and each skipped file or name with its reason."""
    with open_gallery(db, device=device) as gallery:
        state = gallery.status()
    if as_json:
        return print_json(state)
    say(f"Gallery  {state.gallery}")
    say(f"Holds    {_holdings(state)}")
    say(f"Device   {state.device}")
    if state.ungrouped:
        say(f"Waiting  {count(state.ungrouped, 'face')}, which `facesearch index` groups")
    if state.missing:
        say(f"Missing  {count(state.missing, 'file')}, which `facesearch prune` erases")
    if state.pending:
        say(f"Waiting  {count(state.pending, 'file')}, which `facesearch index` reads")
    for folder in state.folders:
        without = f" (without {', '.join(folder.excludes)})" if folder.excludes else ""
        say(f"Folder   {folder.path}{without}{' (offline)' if folder.offline else ''}")
    for skipped in state.skipped:
        say(f"Skipped  {skipped.path}: {skipped.reason}")
    for name in state.unplaced:
        say(f"Unnamed  {name.path}: {name.reason}")


def prune(db: Db = None, device: Device = Devices.auto, as_json: Json = False) -> None:
    """Refresh every folder, then erase what is gone from the gallery. Offline folders stay."""
    with open_gallery(db, device=device) as gallery:
        erased = gallery.prune()
    _print_erased(erased, as_json)


def remove(
    folder: Annotated[Path, Argument(metavar="DIR", readable=False)],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Take a folder out of the gallery, with its faces. No file is touched.

    Example: facesearch remove ~/Pictures/Scans
    """
    with open_gallery(db) as gallery:
        erased = gallery.remove(folder)
    _print_erased(erased, as_json)


def _print_erased(erased: Erased, as_json: bool) -> None:
    if as_json:
        return print_json(erased)
    say(
        f"Erased {count(erased.files, 'path')} and {count(erased.photos, 'photo')} from the gallery"
    )
