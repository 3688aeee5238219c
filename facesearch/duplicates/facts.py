"""What a file holds beside its first picture's pixels, all of which removing it would lose."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from xml.dom.minidom import Element

import numpy as np
from PIL import IptcImagePlugin
from PIL.ExifTags import IFD, Base
from PIL.ImageFile import ImageFile

from facesearch.arrays import Floats
from facesearch.vision.decode import Picture, open_image
from facesearch.xmp import tree

IS_RAW = "it is camera RAW"
_EXIF = {
    "a date": (Base.DateTimeOriginal, Base.DateTimeDigitized),
    "a caption": (
        Base.ImageDescription,
        Base.UserComment,
        Base.XPTitle,
        Base.XPComment,
        Base.XPSubject,
    ),
    "a tag": (Base.XPKeywords, Base.XPAuthor, Base.Artist, Base.Copyright, Base.Rating),
}
# Everything in XMP counts, but for what programs write about themselves and the encoding.
_XMP_ABOUT_THE_FILE = re.compile(
    r"(xmlns|xml|x|rdf|xmpMM|stEvt|stRef|stDim):|xmlns$|.*:(CreatorTool|ModifyDate|MetadataDate|"
    r"format|ColorMode|ICCProfile|ColorSpace|Pixel.Dimension|Orientation|.Resolution|"
    r"ResolutionUnit|ImageWidth|ImageLength|NativeDigest|LegacyIPTCDigest)$"
)
_TEXT_ABOUT_THE_FILE = re.compile(r"XML:com|Software|date:|Raw profile type (exif|icc|icm)")
_BY_AN_ENCODER = re.compile(rb"CREATOR: gd-jpeg|Lavc\d|Created with GIMP")
_VIDEO = re.compile(rb"ftyp(?:mp4|isom|iso2|qt  )|MotionPhoto_Data")


@dataclass
class Facts:
    extras: set[tuple[str, str]] = field(default_factory=set)  # each with words for its kind
    irreplaceable: str | None = None  # why no other file can stand in for it
    taken: datetime | None = None
    steps: Floats | None = None  # (8, 8): JPEG's quantisation of luma; ones if there is no loss
    from_camera: bool = False
    mostly_transparent: bool = False


def read_facts(data: bytes, picture: Picture) -> Facts:
    facts = Facts()
    if picture.format in ("RAW", "JXL"):
        facts.from_camera = picture.format == "RAW"
        facts.irreplaceable = IS_RAW if facts.from_camera else "its metadata is not read"
        return facts
    try:
        _read(open_image(io.BytesIO(data), picture.format), data, facts)
    except Exception:  # Pillow raises every kind of error on damaged metadata
        facts.irreplaceable = "its metadata cannot be read"
    if _VIDEO.search(data, 64):
        facts.irreplaceable = "it holds a video"
    return facts


def _read(image: ImageFile, data: bytes, facts: Facts) -> None:
    if getattr(image, "n_frames", 1) > 1:
        facts.irreplaceable = "it holds several pictures"
    if tables := getattr(image, "quantization", None):
        facts.steps = np.reshape(tables[min(tables)], (8, 8)).astype(np.float32)
    elif _is_lossless(image):
        facts.steps = np.ones((8, 8), np.float32)
    bits = data[24] if image.format == "PNG" else image.info.get("bit_depth", 8)
    if max(bits, *np.atleast_1d(image.getexif().get(Base.BitsPerSample, 8))) > 8:
        facts.extras.add(("more than 8 bits", ""))
    if image.has_transparency_data:
        alpha = np.asarray(image.convert("RGBA").getchannel("A"))
        facts.mostly_transparent = bool((alpha < 128).mean() > 0.5)
        if alpha.min() < 255:
            facts.extras.add(("transparency", ""))
    facts.extras |= {(kind, value) for kind, value in _metadata(image) if value}

    exif = image.getexif()
    details, facts.from_camera = exif.get_ifd(IFD.Exif), Base.Make in exif
    with suppress(ValueError, KeyError):
        fraction = _text(details.get(Base.SubsecTimeOriginal, ""))[:6] or "0"
        moment = f"{_text(details[Base.DateTimeOriginal])}.{fraction}"
        facts.taken = datetime.strptime(moment, "%Y:%m:%d %H:%M:%S.%f")


def _is_lossless(image: ImageFile) -> bool:
    plain = image.format in ("PNG", "BMP", "PPM", "TIFF") and image.mode != "P"
    return plain and "jpeg" not in str(image.info.get("compression"))


def _metadata(image: ImageFile) -> Iterator[tuple[str, str]]:
    exif = image.getexif()
    tags = {**exif, **exif.get_ifd(IFD.Exif)}
    for kind, wanted in _EXIF.items():
        yield from ((kind, _text(tags[tag])) for tag in wanted if tag in tags)
    if Base.DateTime in tags and Base.DateTimeOriginal not in tags:  # else only when it was saved
        yield "a date", _text(tags[Base.DateTime])
    yield from (
        ("a place", f"{key} {value}") for key, value in exif.get_ifd(IFD.GPSInfo).items() if key
    )
    for (record, number), values in (IptcImagePlugin.getiptcinfo(image) or {}).items():
        if record == 2 and number:
            yield "a caption or tag", _text(values)
    for key, value in getattr(image, "text", {}).items():
        if not _TEXT_ABOUT_THE_FILE.match(key):
            yield "a caption", _text(value)
    if (comment := image.info.get("comment")) and not _BY_AN_ENCODER.match(_text(comment).encode()):
        yield "a caption", _text(comment)
    if packet := image.info.get("xmp"):
        for element in tree.parse(packet.rstrip(b"\0")).getElementsByTagName("*"):
            yield from (("a caption or tag", value) for value in _xmp_values(element))


def _xmp_values(element: Element) -> Iterator[str]:
    owner = element
    while owner.prefix == "rdf" and isinstance(owner.parentNode, Element):
        owner = owner.parentNode
    for name, value in ((owner.tagName, tree.text(element)), *element.attributes.items()):
        if value and not _XMP_ABOUT_THE_FILE.match(name):
            yield f"{name} {value}"


def _text(value: object) -> str:
    if isinstance(value, bytes):
        value = re.sub(rb"^(ASCII|UNICODE)\0+", b"", value).decode("latin-1")
    return str(value).replace("\0", "").strip()
