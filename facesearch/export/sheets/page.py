"""What all sheets share: the templates, the pictures inside them, and the file."""

import base64
import re
from collections.abc import Callable
from pathlib import Path

import jinja2

from facesearch import text
from facesearch.errors import FaceSearchError, PhotoError
from facesearch.media import formats
from facesearch.media.preview import at_time, preview
from facesearch.results import Box
from facesearch.writing import PRIVATE, check_unmanaged, replacing

_SHEET = re.compile(rb"\s*<!doctype html>\s*<html[^>]*>(\s*<meta[^>]*>)*\s*<title>facesearch: ")
_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "printable": text.printable,
    "percent": text.percent,
    "count": text.count,
    "clock": text.clock,
    "size": text.size,
}


def embed(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


def thumbnail(path: Path | None, box: Box | None = None, time: float | None = None) -> str | None:
    """None if the photo cannot be read now."""
    try:
        return embed(preview(at_time(path, time), 400, box)[0]) if path else None
    except PhotoError:
        return None


def stored_faces(crop: Callable[[int], bytes | None]) -> Callable[[int], str]:
    """For a template's `stored_face`. `crop` gives a face by its id."""
    return lambda face_id: embed(crop(face_id) or b"")


def write_page(file: Path, template: str, **values: object) -> None:
    """The file is private, as it shows faces. It replaces nothing but an earlier sheet."""
    parts = _templates.get_template(template).generate(thumbnail=thumbnail, **values)
    try:
        check_unmanaged(file)
        if file.is_file() and not _is_replaceable(file):
            raise FaceSearchError(f"{file} exists and is not a sheet; give the sheet another name")
        streamed = file.exists() and not file.is_file()  # such as a pipe
        with file.open("wb") if streamed else replacing(file, PRIVATE) as out:
            out.writelines(part.encode() for part in parts)
    except OSError as error:
        raise FaceSearchError(f"cannot write {file}: {error.strerror}") from error


def _is_replaceable(file: Path) -> bool:
    """A sheet, or an empty web page that was made to receive one."""
    with file.open("rb") as existing:
        head = existing.read(1024)
    return bool(_SHEET.match(head)) or (not head and formats.suffix(file) in ("", ".html", ".htm"))
