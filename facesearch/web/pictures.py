"""Pictures, by id. No request names a path."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Response
from sqlalchemy import ColumnElement, select

from facesearch.context import as_path
from facesearch.vision.preview import preview
from facesearch.web.state import Shared, State
from indexer import catalogue, files
from indexer.schema import faces, photos

router = APIRouter(tags=["pictures"], default_response_class=Response)
FaceId = Annotated[int, Path(ge=0, lt=2**63)]
Side = Annotated[int, Query(ge=16, le=4096, description="The most pixels each way.")]


@router.get("/faces/{face}/crop")
def crop(state: Shared, face: FaceId) -> Response:
    """The aligned face, which the gallery holds even when the photo is offline."""
    with state.gallery.context.database.read() as connection:
        jpeg = catalogue.read_crops(connection, [face]).get(face)
    if jpeg is None:
        raise HTTPException(404, "no such face")
    return Response(jpeg, media_type="image/jpeg")


@router.get("/faces/{face}/photo")
def photo_of_face(state: Shared, face: FaceId, side: Side = 2048) -> Response:
    """The whole photo, upright and as a JPEG, with this face marked."""
    with state.gallery.context.database.read() as connection:
        row = connection.execute(
            select(faces.c.photo_id, *catalogue.BOX).where(faces.c.id == face)
        ).first()
    if row is None:
        raise HTTPException(404, "no such face")
    return _photo(state, photos.c.id == row.photo_id, side, row[1:])


@router.get("/photos/{digest}")
def photo(
    state: Shared, digest: Annotated[str, Path(pattern="^[0-9a-f]{64}$")], side: Side = 2048
) -> Response:
    """The photo with this content hash, upright and as a JPEG."""
    return _photo(state, photos.c.digest == bytes.fromhex(digest), side, None)


def _photo(
    state: State, which: ColumnElement[bool], side: int, box: tuple[int, ...] | None
) -> Response:
    with state.gallery.context.database.read() as connection:
        found = files.locate(connection, connection.scalars(select(photos.c.id).where(which)).all())
    for place in (place for places in found.values() for place in places if not place.offline):
        return Response(preview(as_path(place.path), side, box)[0], media_type="image/jpeg")
    raise HTTPException(404, "the photo is offline or gone")
