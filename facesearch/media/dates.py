"""When a photo was taken, as its file, a file beside it or its name says.

A date is ISO 8601 text in local time, as exact as its source: from `1975` to `2019-07-04T18:30:05`.
The file system's times are never used, since copying changes them.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO
from xml.dom.minidom import Document

from PIL import Image
from PIL.ExifTags import IFD, Base

from facesearch.errors import PhotoError
from facesearch.media import formats, takeout
from facesearch.media.decode import embedded_xmp, open_image
from facesearch.media.xmp import tree
from facesearch.media.xmp.sidecars import read_sidecar

_FIRST_YEAR = 1826  # of photography
_WRITTEN = re.compile(
    r"(\d{4})(?:[-:/.](\d\d)(?:[-:/.](\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d))?)?)?)?"
)
# Year first, as phones and messengers write it. Other orders are ambiguous.
_IN_A_NAME = re.compile(
    r"""(?<![0-9])((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)
    (?:(?:[-_T ]|\ at\ )?([01]\d|2[0-3])[-_.:]?([0-5]\d)[-_.:]?([0-5]\d)(?:\d{3})?(?!\s?[AP]M))?
    (?![0-9])""",
    re.VERBOSE | re.ASCII,
)
_RANDOM = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3,}", re.IGNORECASE)  # a hash or a UUID
_EXIF_DATES = Base.DateTimeOriginal, Base.DateTimeDigitized
_XMP_TAKEN = "exif:DateTimeOriginal", "photoshop:DateCreated"


def from_name(name: str) -> str | None:
    for match in _IN_A_NAME.finditer(_RANDOM.sub(" ", name)):
        year, _, *rest = match.groups()
        if taken := _valid([year, *rest]):
            return taken
    return None


def from_sidecar(file: Path) -> str | None:
    try:
        return _from_xmp(read_sidecar(file, lenient=True), _XMP_TAKEN)
    except ValueError:
        return None


def from_takeout(file: Path) -> str | None:
    """Takeout's time is universal, so it is given in this machine's zone."""
    with suppress(LookupError, TypeError, ValueError, OverflowError):
        if seconds := int((takeout.read(file) or {})["photoTakenTime"]["timestamp"]):
            return _parsed(datetime.fromtimestamp(seconds).isoformat())
    return None


def from_content(file: BinaryIO) -> str | None:
    """From EXIF or XMP. When it was digitised counts only if neither says when it was taken."""
    if formats.sniff_video(head := file.read(formats.HEAD)):
        return _from_video(file)
    kind = formats.sniff(head) or ""
    tags, packet = dict[int, object](), b""
    with suppress(Exception):  # decoders raise every kind of error on damaged metadata
        file.seek(0)
        tags, packet = _metadata(file, kind)
    if taken := _parsed(tags.get(Base.DateTimeOriginal)):
        return taken
    digitised = _parsed(tags.get(Base.DateTimeDigitized))
    with suppress(ValueError):
        if packet and (document := tree.parse(tree.trimmed(packet))):
            created = _from_xmp(document, ["xmp:CreateDate"])
            return _from_xmp(document, _XMP_TAKEN) or digitised or created
    return digitised


def _from_video(file: BinaryIO) -> str | None:
    from facesearch.media.video import open_video

    with suppress(PhotoError), open_video(file) as video:
        return _parsed(video.taken())
    return None


def _metadata(file: BinaryIO, kind: str) -> tuple[dict[int, object], bytes]:
    """EXIF's tags, and the XMP packet."""
    if kind == "RAW":
        import rawpy

        with rawpy.imread(file) as raw:
            taken = raw.other.timestamp
        known = taken and taken != datetime.fromtimestamp(0)
        return {Base.DateTimeOriginal: taken.isoformat() if known else None}, embedded_xmp(file)
    if kind == "TIFF":  # or a RAW file, whose pictures Pillow may not know
        (exif := Image.Exif()).load_from_fp(file)
        return _tags(exif), bytes(exif.get(Base.XMLPacket, b""))
    if kind == "JXL":  # Its decoder gives the metadata only with the pixels.
        from pillow_jxl.JpegXLImagePlugin import JXLImageFile

        image: Image.Image = JXLImageFile(file)
    else:
        image = open_image(file, kind)
    exif = Image.Image.getexif(image)  # PNG's own method would decode the pixels.
    packet = (
        embedded_xmp(file) if kind in ("JXL", "GIF", "JPEG2000", "PSD") else image.info.get("xmp")
    )
    return _tags(exif), packet if isinstance(packet, bytes) else b""


def _tags(exif: Image.Exif) -> dict[int, object]:
    details = exif.get_ifd(IFD.Exif)
    return {tag: details.get(tag) or exif.get(tag) for tag in _EXIF_DATES}


def _from_xmp(document: Document, names: Iterable[str]) -> str | None:
    subjects = tree.find(document, "rdf:Description")
    dates = (_parsed(tree.value(subject, name)) for name in names for subject in subjects)
    return next(filter(None, dates), None)


def _parsed(written: object) -> str | None:
    match = _WRITTEN.match(written.strip()) if isinstance(written, str) else None
    return _valid(match.groups()) if match else None


def _valid(parts: Iterable[str | None]) -> str | None:
    """From the year, month and so on, as far as they are given. None if no photo can be of then."""
    given = [part for part in parts if part]
    day, time = "-".join(given[:3]), ":".join(given[3:])
    try:
        moment = datetime.fromisoformat(f"{(day + '-01-01')[:10]}T{time or '00'}")
    except ValueError:
        return None
    if not _FIRST_YEAR <= moment.year <= datetime.now().year + 1:
        return None
    return moment.isoformat() if time else day
