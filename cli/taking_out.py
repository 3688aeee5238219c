"""What `find`, `query` and `people export` share: filters, and copying the photos out."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from facesearch.cli.output import warn
from facesearch.text import count

if TYPE_CHECKING:
    from facesearch import Gallery
    from facesearch.results import Copied

From = Annotated[
    str | None,
    Option("--from", metavar="DATE", help="Taken in or after this year, month or day: 2018-06."),
]
To = Annotated[str | None, Option("--to", metavar="DATE", help="Taken in or before this one.")]
In = Annotated[
    list[Path] | None,
    Option("--in", metavar="DIR", help="Only in this folder, or in any of several."),
]
Without = Annotated[
    list[str] | None, Option(metavar="NAME", help="Leave out the photos that show this person.")
]
CopyTo = Annotated[
    Path | None, Option(metavar="DIR", help="Also copy the best copy of each photo there.")
]
LinkTo = Annotated[Path | None, Option(metavar="DIR", help="The same, as symbolic links.")]


def take_out(
    gallery: Gallery, paths: Iterable[Path], copy_to: Path | None, link_to: Path | None
) -> bool:
    """Returns whether every photo could be taken."""
    paths, whole = list(paths), True
    for folder, link in ((copy_to, False), (link_to, True)):
        if folder:
            copied = gallery.copy(paths, folder, link=link)
            whole &= report_skipped(copied)
            warn(summary(copied, folder, link))
    return whole


def report_skipped(copied: Copied) -> bool:
    for skipped in copied.skipped:
        warn(f"left out {skipped.path}: {skipped.reason}")
    return not copied.skipped


def summary(copied: Copied, folder: Path, link: bool) -> str:
    already = f"; {copied.present:,} already there" if copied.present else ""
    return (
        f"{count(len(copied.added), 'photo')} {'linked' if link else 'copied'} to {folder}{already}"
    )


def report_undated(undated: int) -> None:
    if undated:
        warn(f"left out {count(undated, 'photo')} with no date")
