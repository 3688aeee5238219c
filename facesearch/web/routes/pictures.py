"""Photos and faces to look at, by id. No request names a file."""

import mimetypes
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import FileResponse

from facesearch import Filter, defaults
from facesearch.results import Details, Timeline
from facesearch.text import printable
from facesearch.web.routes.common import Id, Shared, Where, reply

router = APIRouter(tags=["pictures"])
Side = Annotated[int, Query(ge=16, le=8192, description="The most pixels each way.")]
Seconds = Annotated[float, Query(ge=0, le=1e7, description="Into a video.")]
_ABSENT = "This photo is offline, or has gone from its folder."


@router.get("/photos", response_model=Timeline)
def timeline(state: Shared, where: Where) -> Response:
    """The ids of the photos and videos that pass the filter, by month."""
    return reply(state.timeline() if where == Filter() else state.gallery.browse.timeline(where))


@router.get("/photos/{photo}", response_model=Details)
def details(state: Shared, photo: Id) -> Response:
    if (found := state.gallery.browse.details(photo)) is None:
        raise HTTPException(404, "This photo has gone from its folder, or has changed.")
    return reply(found)


@router.get("/photos/{photo}/picture")
def picture(state: Shared, photo: Id, side: Side = 2048, time: Seconds = 0) -> Response:
    """Upright, as a JPEG with no metadata."""
    return _jpeg(state.gallery.pictures.photo(photo, side, time))


@router.get("/photos/{photo}/thumbnail")
def thumbnail(state: Shared, photo: Id, time: Seconds = defaults.POSTER_TIME) -> Response:
    """For a photo that is offline, its largest face."""
    return _jpeg(state.gallery.pictures.thumbnail(photo, time))


@router.get("/photos/{photo}/original")
def original(state: Shared, photo: Id) -> Response:
    """The file itself, if it is still what was indexed. Ranges are served, for videos."""
    found = state.gallery.browse.locate([photo]).get(photo)
    if found is None or found.offline:
        raise HTTPException(404, _ABSENT)
    # A file's name can claim any type, and none may be run as a page.
    kind = mimetypes.guess_type(found.path.name)[0] or ""
    kind = kind if kind.startswith("video/") else "application/octet-stream"
    return FileResponse(found.path, media_type=kind, filename=printable(found.path.name))


@router.get("/faces/{face}/crop")
def crop(state: Shared, face: Id) -> Response:
    """The aligned face, which the gallery holds even when the photo is offline."""
    return _jpeg(state.gallery.pictures.crop(face))


@router.get("/faces/{face}/photo")
def photo_of_face(state: Shared, face: Id, side: Side = 2048) -> Response:
    """The whole photo, upright and as a JPEG, with this face marked."""
    return _jpeg(state.gallery.pictures.around(face, side))


@router.get("/faces/{face}/close-up")
def close_up(state: Shared, face: Id, side: Side = 512) -> Response:
    """The face as its photo shows it, or its crop if the photo is offline."""
    pictures = state.gallery.pictures
    return _jpeg(pictures.close_up(face, side) or pictures.crop(face))


def _jpeg(content: bytes | None) -> Response:
    if content is None:
        raise HTTPException(404, _ABSENT)
    return Response(content, media_type="image/jpeg")
