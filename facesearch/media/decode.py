"""From a file or an array to upright RGB pixels, decoded no larger than the job needs."""

import errno
import io
import math
import os
import re
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from facesearch.arrays import Pixels
from facesearch.checks import check_path
from facesearch.errors import PhotoError
from facesearch.media import formats
from facesearch.media.colour import Colours
from facesearch.media.heif_boxes import main_item, nclx_of
from facesearch.media.orientation import STEPS, to_upright
from facesearch.media.picture import MOST_PIXELS, Frame, Picture, Zoom, check_size, opened
from facesearch.media.plain_jpeg import LARGEST_FILE, WHOLE, Part, decode_plain, is_plain

type Source = str | os.PathLike[str] | bytes | Pixels | Frame
"""A path, the bytes of a photo file, uint8 pixels (RGB, RGBA or grey), or a video's frame."""
type Given = Source | Image.Image | BinaryIO
"""What the library takes as a photo: a source, a Pillow image or an open file."""

_NO_PIXELS = np.empty(0, np.uint8)
_MOST_KEPT = 64_000_000
_SCANNED_FOR_XMP = 2 << 20
_XMP_PACKET = re.compile(rb"<x:xmpmeta[ >].*?</x:xmpmeta>", re.DOTALL)

# Pillow's own limit is below real panoramas, and can only be set for the whole process.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS)

# Pillow warns of damaged metadata on good pixels, with no file name. A filter around each decode
# would not be safe in threads.
warnings.filterwarnings("ignore", module=r"PIL\.")

_LIBRAW_FLIP_TO_EXIF = (1, 2, 4, 3, 5, 8, 6, 7)


def as_source(photo: Given) -> Source:
    """In a form that can be read twice. Raises PhotoError."""
    try:
        if isinstance(photo, Image.Image):
            check_size(*photo.size)
            pixels = _colours(photo).to_srgb(np.asarray(_to_rgb(photo)))
            return to_upright(pixels, _orientation(photo))
        if isinstance(photo, str | os.PathLike):
            check_path(photo)
            return Path(os.path.expanduser(os.fsdecode(photo))).absolute()
        if hasattr(photo, "read") and not isinstance(photo, io.TextIOBase):
            if getattr(photo, "seekable", bool)():
                photo.seek(0)  # type: ignore[union-attr]
            photo = photo.read()
    except (OSError, ValueError) as error:
        raise PhotoError(f"it cannot be read ({error})", describe(photo)) from error
    if isinstance(photo, bytes | bytearray | memoryview):
        return bytes(photo)
    if isinstance(photo, np.ndarray):
        return photo
    kinds = "a path, bytes, a binary file, a Pillow image or an array"
    raise PhotoError(f"a photo is {kinds}, not {type(photo).__name__}")


def describe(source: Given) -> str:
    """What to call a source in a message."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the photo"


def read_photo(
    source: Source, zoom: Zoom = lambda width, height: 1.0, part: Part = WHOLE
) -> Picture:
    """Decode a photo or a video's first frame, or raise PhotoError. Only `part` need be there."""
    try:
        if isinstance(source, np.ndarray):
            return _from_array(source)
        if isinstance(source, bytes):
            return _decode(io.BytesIO(source), zoom, part)
        if isinstance(source, Frame):
            return source.picture(zoom)
        with opened(source) as file:
            return _decode(file, zoom, part)
    except PhotoError as error:
        raise PhotoError(error.reason, describe(source), error.transient) from error


def try_to_read(source: Source, zoom: Zoom, part: Part = WHOLE) -> Picture | PhotoError:
    try:
        return read_photo(source, zoom, part)
    except PhotoError as error:  # anew, since its traceback holds the decoder's memory
        return PhotoError(error.reason, transient=error.transient)


def embedded_xmp(file: BinaryIO) -> bytes:
    """The first XMP packet near a file's start, found by the XMP standard's packet scanning."""
    file.seek(0)
    packet = _XMP_PACKET.search(file.read(_SCANNED_FOR_XMP))
    return packet[0] if packet else b""


def _from_array(pixels: Pixels) -> Picture:
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)):
        raise PhotoError(f"need uint8 RGB, RGBA or grey pixels, not {pixels.dtype} {pixels.shape}")
    height, width = pixels.shape[:2]
    check_size(width, height)
    return Picture(np.asarray(_to_rgb(Image.fromarray(pixels))), width, height)


def _decode(file: BinaryIO, zoom: Zoom, part: Part) -> Picture:
    head = file.read(formats.HEAD)
    if formats.sniff_video(head):
        from facesearch.media.video import open_video

        with open_video(file) as video:
            return video.frame_at(0).picture(zoom)
    if (kind := formats.sniff(head)) is None:
        raise PhotoError(formats.why_not_a_photo(head))
    try:
        picture = _decode_jpeg(file, zoom, part) if kind == "JPEG" else _decode_as(kind, file, zoom)
        return picture.without_hdr()
    except PhotoError:
        raise
    except Image.DecompressionBombError as error:
        raise PhotoError(f"over the limit of {MOST_PIXELS // 10**6} megapixels") from error
    except MemoryError as error:
        raise PhotoError("not enough memory to decode it", transient=True) from error
    except UnidentifiedImageError as error:
        raise PhotoError(f"damaged {kind} file (its header cannot be read)") from error
    except Exception as error:  # decoders raise every kind of error on damaged files
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise PhotoError(f"damaged {kind} file ({' '.join(str(error).split())})") from error


def _decode_as(kind: str, file: BinaryIO, zoom: Zoom) -> Picture:
    if kind in ("HEIF", "AVIF"):
        return _decode_heif(kind, file, zoom)
    picture = _decode_raw(file, zoom, kind) if kind in ("RAW", "TIFF") else None
    file.seek(0)
    if kind == "JXL":
        picture = _finish(_open_jxl(file.read()), kind, zoom)
    picture = picture or _finish(open_image(file, kind), kind, zoom)
    unread = picture.format in (
        "RAW",
        "JXL",
        "GIF",
        "JPEG2000",
        "PSD",
    )  # Their decoders give no XMP.
    return replace(picture, xmp=embedded_xmp(file)) if unread else picture


def _decode_heif(kind: str, file: BinaryIO, zoom: Zoom) -> Picture:
    file.seek(0)
    data = file.read()
    image, nclx = open_image(io.BytesIO(data), kind), None
    check_size(*image.size)
    with suppress(ValueError, LookupError):
        nclx = nclx_of(main_item(data))
    colours = _colours(image)
    if nclx and not colours.is_hdr:
        colours = colours._replace(transfer=nclx.transfer, primaries=nclx.primaries)
    if kind == "HEIF" and image.mode == "RGB":
        from facesearch.media.heif import decode_tiles

        stored = image.info.get("original_orientation")
        header = Picture(_NO_PIXELS, *image.size, kind, xmp=_xmp(image), colours=colours)
        header = replace(header, orientation=stored if stored in STEPS else 1)
        if tiles := decode_tiles(data, header):
            return tiles.picture(zoom)
    return replace(_finish(image, kind, zoom), colours=colours)


def _xmp(image: Image.Image) -> bytes:
    return packet if isinstance(packet := image.info.get("xmp"), bytes) else b""


def _colours(image: Image.Image) -> Colours:
    return Colours.of_profile(image.info.get("icc_profile"))


def open_image(file: BinaryIO, kind: str) -> ImageFile:
    """Any format but RAW and JXL, with its pixels not yet decoded."""
    if kind == "HEIF":
        from pillow_heif import HeifImageFile

        return HeifImageFile(file)
    return Image.open(file, formats=[kind])


def _decode_jpeg(file: BinaryIO, zoom: Zoom, part: Part) -> Picture:
    if picture := _decode_plain_jpeg(file, zoom, part):
        return picture
    file.seek(0)
    image = Image.open(file, formats=["JPEG"])
    try:
        return _finish(image, "JPEG", zoom)
    except OSError as error:
        if "truncated" not in str(error):
            raise
    # Given an end marker, libjpeg fills the rest of the picture with one grey.
    file.seek(0)
    image = Image.open(io.BytesIO(file.read() + b"\xff\xd9"), formats=["JPEG"])
    picture = _finish(image, "JPEG", zoom)
    if (picture.pixels[::8, ::8] == 128).all(2).mean() > 0.4:
        raise PhotoError("damaged JPEG file (much of it is missing)")
    return replace(picture, truncated=True)


def plain_jpeg(file: BinaryIO) -> tuple[bytes, ImageFile, Picture] | None:
    """The bytes and header of an ordinary JPEG, and its picture without the pixels."""
    if file.seek(0, os.SEEK_END) > LARGEST_FILE:
        return None
    file.seek(0)
    data = file.read()
    header = Image.open(io.BytesIO(data), formats=["JPEG"])
    if not is_plain(header) or header.width * header.height > _MOST_KEPT:
        return None
    orientation = _orientation(header)
    width, height = header.size[:: -1 if orientation > 4 else 1]
    picture = Picture(_NO_PIXELS, width, height, "JPEG", orientation=orientation, xmp=_xmp(header))
    return data, header, replace(picture, colours=_colours(header))


def _decode_plain_jpeg(file: BinaryIO, zoom: Zoom, part: Part) -> Picture | None:
    if not (plain := plain_jpeg(file)):
        return None
    data, header, picture = plain
    full = header.size
    least = _scaled(*full, min(zoom(*full), 1.0))
    if (pixels := decode_plain(data, header, least, picture.orientation, part)) is None:
        return None
    return replace(picture, pixels=pixels, reduced=pixels.shape[1] < 0.75 * picture.width)


def _scaled(width: int, height: int, zoom: float) -> tuple[int, int]:
    return max(int(width * zoom), 1), max(int(height * zoom), 1)


def _open_jxl(data: bytes) -> Image.Image:
    from pillow_jxl import Decoder

    check_size(*formats.jxl_size(data))  # The decoder cannot give the size without the pixels.
    was_jpeg, header, decoded, profile, *_ = Decoder()(data)
    if was_jpeg:
        return Image.open(io.BytesIO(decoded), formats=["JPEG"])
    mode = "F" if header.mode == "F;16" else header.mode
    image = Image.frombytes(mode, (header.width, header.height), decoded)
    image.info["icc_profile"] = profile
    return image


def _decode_raw(file: BinaryIO, zoom: Zoom, kind: str) -> Picture | None:
    """Camera RAW, through its preview if that is large enough. None for an ordinary TIFF."""
    import rawpy

    file.seek(0)
    if kind == "TIFF" and not _may_be_raw(file):
        return None
    file.seek(0)
    try:
        raw = rawpy.imread(file)
    except rawpy.LibRawError:
        if kind == "TIFF":
            return None
        raise
    with raw:
        width, height, flip = raw.sizes.width, raw.sizes.height, raw.sizes.flip
        check_size(width, height)
        wanted = zoom(width, height)
        image: Image.Image | None = None
        try:
            thumb = raw.extract_thumb()
            if isinstance(thumb.data, bytes):
                image = Image.open(io.BytesIO(thumb.data), formats=["JPEG"])
                whole = abs(image.width * height / (image.height * width) - 1) < 0.03
                image = image if whole and image.width >= 0.9 * wanted * width else None
        except rawpy.LibRawError, OSError, NotImplementedError:  # the last for an H.265 preview
            image = None
        if image is None:
            developed = raw.postprocess(half_size=wanted <= 0.5, use_camera_wb=True, user_flip=0)
            image = Image.fromarray(developed.squeeze())
    share = wanted * width / image.width
    picture = _finish(image, "RAW", lambda *_: share, _LIBRAW_FLIP_TO_EXIF[flip & 7])
    if flip & 4:
        width, height = height, width
    reduced = picture.pixels.shape[1] < 0.9 * width
    return replace(picture, width=width, height=height, reduced=reduced)


def _may_be_raw(file: BinaryIO) -> bool:
    """Whether a TIFF holds more than its first picture. LibRaw would also take some scans."""
    try:
        image = Image.open(file, formats=["TIFF"])
    except OSError, ValueError:
        return True
    tags = image.getexif()
    file.seek(8)
    preview = tags.get(ExifTags.Base.NewSubfileType, 0) & 1
    return bool(preview or {ExifTags.Base.SubIFDs, ExifTags.Base.DNGVersion} & {*tags}) or (
        file.read(2) == b"CR" or (ExifTags.Base.Make in tags and max(image.size) <= 320)
    )


def _finish(image: Image.Image, kind: str, zoom: Zoom, orientation: int | None = None) -> Picture:
    width, height = image.size
    check_size(width, height)
    most = min(1.0, math.sqrt(_MOST_KEPT / (width * height)))
    wanted = min(zoom(width, height), most)
    turned_on_load = (
        _orientation(image) if kind == "TIFF" else image.info.get("original_orientation")
    )
    reduced = image.draft(None, _scaled(width, height, wanted))
    image.load()
    if reduced is None:
        width, height = image.size  # some plugins turn the picture as they load it
    if orientation is None:
        orientation = _orientation(image)
    xmp, colours = _xmp(image), _colours(image)
    more = image.width < 0.75 * most * width
    image = _to_rgb(image)
    if (factor := math.ceil(math.sqrt(image.width * image.height / _MOST_KEPT))) > 1:
        image = image.reduce(factor)
    if STEPS[orientation].transposes:
        width, height = height, width
    stored = turned_on_load or orientation
    picture = Picture(to_upright(np.asarray(image), orientation), width, height, kind, more)
    return replace(picture, orientation=stored if stored in STEPS else 1, xmp=xmp, colours=colours)


def _orientation(image: Image.Image) -> int:
    try:
        stored = int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # damaged EXIF must not cost good pixels
        return 1
    return stored if stored in STEPS else 1


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow clips deep grey at 255. Scanners fill 10, 12 or 16 bits, so the range is measured.
        values = np.asarray(image)
        peak = float(np.nanmax(values))
        top = 1.0 if peak <= 1 else 2 ** max(int(peak).bit_length(), 8) - 1
        image = Image.fromarray(
            (values * np.float32(255 / top) + 0.5).clip(0, 255).astype(np.uint8)
        )
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    return image if image.mode == "RGB" else image.convert("RGB")
