"""Takes original files out of the gallery: as a download, or into a folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import StreamingResponse

from facesearch.results import Skipped
from facesearch.text import count
from facesearch.web.jobs import Outcome
from facesearch.web.routes.common import Ids, Shared, Text, reply
from facesearch.web.session import Session

router = APIRouter(tags=["taking out"])


@dataclass(frozen=True)
class Download:
    key: str
    files: int
    skipped: list[Skipped]


@router.post("/downloads", response_model=Download)
def prepare(state: Shared, photos: Ids) -> Response:
    """A selection is too long for an address, so it is given a key to download it by."""
    paths, skipped = _files_of(state, photos)
    return reply(Download(state.downloads.add(paths), len(paths), skipped))


@router.get("/downloads/{key}")
def download(state: Shared, key: str) -> Response:
    if (paths := state.downloads.get(key)) is None:
        raise HTTPException(404, "This download has expired. Start it again from the page.")
    headers = {"Content-Disposition": 'attachment; filename="photos.zip"'}
    return StreamingResponse(
        state.gallery.zip(paths), headers=headers, media_type="application/zip"
    )


@router.post("/copy", status_code=204)
def copy(state: Shared, photos: Ids, folder: Text) -> None:
    """Start copying. Nothing in the folder is replaced."""

    def work() -> Outcome:
        paths, skipped = _files_of(state, photos)
        copied = state.gallery.copy(paths, folder)
        text = f"Copied {count(len(copied.added), 'file')} to {folder}."
        if copied.present:
            text += f" It had {copied.present:,} already."
        if repeats := len(paths) - len(copied.added) - copied.present - len(copied.skipped):
            text += (
                f" Left out {count(repeats, 'lesser copy', 'lesser copies')} of the same photos."
            )
        return Outcome(text, skipped + copied.skipped)

    state.jobs.start("Copying photos", work, can_stop=True)


def _files_of(state: Session, photos: Sequence[int]) -> tuple[list[Path], list[Skipped]]:
    """A file for each photo that can be read now, and what became of the others."""
    found, paths, skipped = state.gallery.browse.locate(photos), [], []
    for photo in dict.fromkeys(photos):
        if photo not in found:
            skipped.append(Skipped(Path(f"Photo {photo}"), "its file has gone or changed"))
        elif found[photo].offline:
            skipped.append(Skipped(found[photo].path, "it is offline"))
        else:
            paths.append(found[photo].path)
    return paths, skipped
