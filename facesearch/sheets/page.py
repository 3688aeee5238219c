"""What all sheets share: the templates, the pictures inside them, and the file."""

import base64
import os
from pathlib import Path

import jinja2

from facesearch import text
from facesearch.errors import FaceSearchError, PhotoError
from facesearch.results import Box
from facesearch.vision import formats
from facesearch.vision.preview import preview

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
    "size": text.size,
}


def embed(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


def thumbnail(path: Path | None, box: Box | None = None) -> str | None:
    """None if the photo cannot be read now."""
    try:
        return embed(preview(path, 400, box)[0]) if path else None
    except PhotoError:
        return None


def write_page(file: Path, template: str, **values: object) -> None:
    """The file is private, as it shows faces. It never replaces a photo."""
    try:
        if file.is_file():
            with file.open("rb") as existing:
                if formats.sniff(existing.read(formats.HEAD)):
                    raise FaceSearchError(f"{file} is a photo; give the sheet another name")
        with open(file, "w", encoding="utf-8", opener=lambda p, f: os.open(p, f, 0o600)) as out:
            out.writelines(
                _templates.get_template(template).generate(thumbnail=thumbnail, **values)
            )
    except OSError as error:
        raise FaceSearchError(f"cannot write {file}: {error.strerror}") from error
