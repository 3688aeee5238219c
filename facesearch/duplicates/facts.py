"""What a file holds beside its first picture's pixels, all of which removing it would lose.

Everything counts, except what is listed here or in `containers` as safe to lose: facts about the
encoding, and which program last saved the file.
"""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from xml.dom.minidom import Document

import blake3
import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from PIL.ImageFile import ImageFile

from facesearch.arrays import Floats
from facesearch.duplicates import containers
from facesearch.duplicates.containers import EXIF, PROFILE, XMP, Block
from facesearch.media.decode import open_image
from facesearch.media.xmp import tree
from facesearch.media.xmp.properties import properties

_READERS = {"JPEG": containers.jpeg_blocks, "PNG": containers.png_blocks}
_PNG_DEPTH = 24  # its place in the header
_SAFE_EXIF = {
    *(Base.ImageWidth, Base.ImageLength, Base.ExifImageWidth, Base.ExifImageHeight),
    *(Base.XResolution, Base.YResolution, Base.ResolutionUnit),
    *(Base.Compression, Base.YCbCrPositioning, Base.ComponentsConfiguration),
    *(Base.ExifVersion, Base.FlashPixVersion, Base.Software),
    Base.Orientation,  # Pictures are compared upright, so another orientation shows as a turn.
    *(IFD.Exif, IFD.GPSInfo, IFD.Interop, Base.JpegIFOffset, Base.JpegIFByteCount),  # offsets
}
_SRGB_OR_UNCALIBRATED = (1, 0xFFFF)
_EXIF_KINDS: dict[int, str] = {
    **dict.fromkeys((Base.DateTime, Base.DateTimeOriginal, Base.DateTimeDigitized), "a date"),
    **dict.fromkeys((Base.ImageDescription, Base.UserComment, Base.XPTitle), "a caption"),
}
_SAFE_XMP = {
    "http://ns.adobe.com/xap/1.0/": {"CreatorTool", "ModifyDate", "MetadataDate"},
    "http://ns.adobe.com/xap/1.0/mm/": {"InstanceID"},
    "http://purl.org/dc/elements/1.1/": {"format"},
    "http://ns.adobe.com/exif/1.0/": {"PixelXDimension", "PixelYDimension"},
    "http://ns.adobe.com/tiff/1.0/": {
        *("ImageWidth", "ImageLength", "XResolution", "YResolution", "ResolutionUnit"),
    },
}


class Item(NamedTuple):
    """One tag or payload. Equal items say the same thing."""

    kind: str  # words for a report
    name: str
    value: str  # its text, or the hash of its bytes


@dataclass
class Facts:
    items: set[Item] = field(default_factory=set)
    irreplaceable: str | None = None  # why no other file can be shown to hold all that it does
    taken: datetime | None = None
    place: tuple[float, float] | None = None  # degrees north and east
    steps: Floats | None = None  # (8, 8): a JPEG's quantisation of luma
    from_camera: bool = False
    mostly_transparent: bool = False


def read_facts(data: bytes, kind: str) -> Facts:
    """`kind` is the file's format. Only of JPEG and PNG is the list of items complete."""
    facts = Facts(from_camera=kind == "RAW")
    if kind not in _READERS:
        facts.irreplaceable = f"a {kind} file may hold more than is read of it"
    try:
        if kind not in ("RAW", "JXL"):
            _read(open_image(io.BytesIO(data), kind), data, kind, facts)
    except MemoryError:
        raise
    except Exception:  # Pillow raises every kind of error on damaged metadata
        facts.irreplaceable = "part of it cannot be read"
    return facts


def xmp_items(document: Document) -> set[Item]:
    return {
        Item("a caption or tag", namespace + name, value)
        for namespace, name, value in properties(document)
        if value and name not in _SAFE_XMP.get(namespace, ())
    }


def _read(image: ImageFile, data: bytes, kind: str, facts: Facts) -> None:
    if tables := getattr(image, "quantization", None):
        facts.steps = np.reshape(tables[min(tables)], (8, 8)).astype(np.float32)
    if image.mode == "CMYK" or (kind == "PNG" and data[_PNG_DEPTH] > 8):
        facts.irreplaceable = "it has colours that 8-bit RGB cannot hold"
    if image.has_transparency_data:
        layers = np.asarray(image.convert("RGBA"))
        facts.mostly_transparent = bool((layers[..., 3] < 128).mean() > 0.5)
        if layers[..., 3].min() < 255:
            facts.items.add(Item("transparency", "", _text(layers.tobytes())))
    _read_camera_data(image.getexif(), facts)
    for block in _READERS[kind](data) if kind in _READERS else _common_blocks(image):
        if block.kind == EXIF:
            facts.items.update(_exif_items(block.payload.removeprefix(b"Exif\0\0")))
        elif block.kind == XMP:
            facts.items |= xmp_items(tree.parse(block.payload.rstrip(b"\0")))
        else:
            facts.items.add(Item(block.kind, "", _text(block.payload)))


def _common_blocks(image: ImageFile) -> Iterator[Block]:
    """Enough of another format for it to be a keeper."""
    for kind, key in ((EXIF, "exif"), (XMP, "xmp"), (PROFILE, "icc_profile")):
        if payload := image.info.get(key):
            yield Block(kind, payload)


def _exif_items(payload: bytes) -> Iterator[Item]:
    exif = Image.Exif()
    exif.load(payload)
    details, thumbnail = exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.IFD1)
    if Base.SubIFDs in exif:
        yield Item("a further picture", "", _text(payload))
    tags = {**exif, **details}
    if Base.DateTimeOriginal in tags:
        tags.pop(Base.DateTime, None)  # It then says only when the file was saved.
    if tags.get(Base.ColorSpace) in _SRGB_OR_UNCALIBRATED:
        del tags[Base.ColorSpace]
    for directory, values in (("", tags), ("thumbnail ", thumbnail)):
        for tag in values.keys() - _SAFE_EXIF:
            if value := _text(values[tag]):
                yield Item(_EXIF_KINDS.get(tag, "an EXIF tag"), f"{directory}{tag}", value)
    for tag, value in exif.get_ifd(IFD.GPSInfo).items():
        if tag != GPS.GPSVersionID:
            yield Item("a place", str(tag), _text(value))
    if IFD.Interop in details:
        for tag, value in exif.get_ifd(IFD.Interop).items():
            yield Item("an EXIF tag", f"interoperability {tag}", _text(value))
    if start := thumbnail.get(Base.JpegIFOffset):  # It may show the photo before a crop.
        picture = payload[start : start + thumbnail[Base.JpegIFByteCount]]
        yield Item("a thumbnail", "", _text(picture))


def _read_camera_data(exif: Image.Exif, facts: Facts) -> None:
    details, gps = exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo)
    facts.from_camera = Base.Make in exif
    with suppress(ValueError, KeyError):
        fraction = _text(details.get(Base.SubsecTimeOriginal, ""))[:6] or "0"
        moment = f"{_text(details[Base.DateTimeOriginal])}.{fraction}"
        facts.taken = datetime.strptime(moment, "%Y:%m:%d %H:%M:%S.%f")
    with suppress(ValueError, KeyError, TypeError):
        north, east = (
            float(np.array(gps[angle], float) @ (1, 1 / 60, 1 / 3600))
            * (-1 if gps[side] in ("S", "W") else 1)
            for angle, side in (
                (GPS.GPSLatitude, GPS.GPSLatitudeRef),
                (GPS.GPSLongitude, GPS.GPSLongitudeRef),
            )
        )
        facts.place = north, east


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return blake3.blake3(value).hexdigest() if value.strip(b"\0 ") else ""
    return str(value).replace("\0", "").strip()
