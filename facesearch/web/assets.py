"""The page's own files. They are held in memory, since a visit asks for some fifty small ones."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

_FOLDER = Path(__file__).parent / "static"
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


class Assets:
    def __init__(self) -> None:
        self._files = {
            file.relative_to(_FOLDER).as_posix(): (file.read_bytes(), _TYPES[file.suffix])
            for file in _FOLDER.rglob("*")
            if file.suffix in _TYPES
        }

    async def serve(self, request: Request) -> Response:
        if found := self._files.get(request.path_params.get("name", "index.html")):
            return Response(found[0], media_type=found[1])
        return Response(status_code=404)
