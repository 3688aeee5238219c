"""Pictures, by id. No request names a path."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Response

from facesearch.web.session import Shared

router = APIRouter(tags=["pictures"], default_response_class=Response)
FaceId = Annotated[int, Path(ge=0, lt=2**63)]
Side = Annotated[int, Query(ge=16, le=4096, description="The most pixels each way.")]


@router.get("/faces/{face}/crop")
def crop(state: Shared, face: FaceId) -> Response:
    """The aligned face, which the gallery holds even when the photo is offline."""
    return _jpeg(state.gallery.pictures.crop(face))


@router.get("/faces/{face}/photo")
def photo_of_face(state: Shared, face: FaceId, side: Side = 2048) -> Response:
    """The whole photo, upright and as a JPEG, with this face marked."""
    return _jpeg(state.gallery.pictures.around(face, side))


@router.get("/photos/{digest}")
def photo(
    state: Shared, digest: Annotated[str, Path(pattern="^[0-9a-f]{64}$")], side: Side = 2048
) -> Response:
    """The photo with this content hash, upright and as a JPEG."""
    return _jpeg(state.gallery.pictures.photo(digest, side))


def _jpeg(content: bytes | None) -> Response:
    if content is None:
        raise HTTPException(404, "it is unknown, offline or gone")
    return Response(content, media_type="image/jpeg")
