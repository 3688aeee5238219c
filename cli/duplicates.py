"""The dedupe command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from facesearch import FaceSearchError
from facesearch.cli.options import Db, Device, Devices, Html, Json, Model, open_gallery
from facesearch.cli.output import print_json, say, warn
from facesearch.text import count, size

if TYPE_CHECKING:
    from facesearch.results import Group, Groups, Moved


def dedupe(
    folders: Annotated[
        list[Path] | None, Argument(metavar="DIR", readable=False, help="Folders of photos.")
    ] = None,
    keep: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="Search this folder too, and move nothing out of it."),
    ] = None,
    apply: Annotated[
        bool, Option("--apply", help="Move the removable copies to a holding folder.")
    ] = False,
    undo: Annotated[bool, Option("--undo", help="Put back what is in the holding folder.")] = False,
    empty: Annotated[
        bool, Option("--empty-holding", help="Erase what is in the holding folder, for good.")
    ] = False,
    html: Html = None,
    db: Db = None,
    model: Model = None,
    device: Device = Devices.auto,
    as_json: Json = False,
) -> None:
    """Report copies, indexing what is new first. With no folder, search the whole gallery.

    Example: facesearch dedupe ~/Downloads --keep ~/Pictures --html copies.html
    """
    if apply + undo + empty > 1 or ((undo or empty) and (keep or html)):
        raise FaceSearchError("--undo and --empty-holding take no other action, --keep or --html")
    from facesearch.results import Groups

    folders, groups, moved = folders or [], Groups(), None
    with open_gallery(db, model, device) as gallery:
        if undo or empty:
            moved = (gallery.duplicates.undo if undo else gallery.duplicates.empty)(*folders)
        else:
            groups = gallery.duplicates.find(*folders, keep=keep or ())
            if html:
                gallery.duplicates.write_sheet(groups, html)
            if apply:
                moved = gallery.duplicates.apply(groups)
    for group in groups:
        (print_json if as_json else _print_group)(group)
    if moved and as_json and not apply:
        print_json(moved)
    (warn if as_json else say)(
        _summary(groups, moved, "Restored" if undo else "Erased" if empty else "")
    )
    for gap in groups.gaps():
        warn(gap)
    for skipped in moved.skipped if moved else ():
        warn(f"left {skipped.path}: {skipped.reason}")
    if groups.failed or (moved and moved.skipped):
        raise Exit(2)


def _print_group(group: Group) -> None:
    say(f"keep             {group.keep} ({size(group.size)}; {group.why})")
    for copy in group.copies:
        note = f"{size(copy.size)}; {copy.stays}" if copy.stays else size(copy.size)
        say(f"{'move' if copy.removable else 'stay'}  {copy.kind:<9}  {copy.path} ({note})")
        for companion in copy.companions if copy.removable else ():
            say(f"move  companion  {companion}")
    say()


def _summary(groups: Groups, moved: Moved | None, verb: str) -> str:
    if moved and verb:
        return f"{verb} {count(len(moved.files), 'file')}"
    removable = {copy.path for group in groups for copy in group.copies if copy.removable}
    partly = "Not everything could be searched. " if groups.gaps() else ""
    if moved:
        copies = count(len(removable.intersection(moved.files)), "copy", "copies")
        return (
            f"{partly}Moved {copies} to .facesearch-holding. "
            "--undo puts them back, and --empty-holding erases them"
        )
    return (
        f"{partly}{count(len(groups), 'group')}. "
        f"--apply would move {count(len(removable), 'copy', 'copies')}, "
        f"which take {size(sum(group.frees for group in groups))}"
    )
