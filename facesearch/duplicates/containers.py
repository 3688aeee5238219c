"""Takes a JPEG or PNG file apart, into everything that it holds beside its pixels.

Only what is listed here as part of the picture's encoding is left out. Whatever is not
recognised is a block too, so nothing can be overlooked.
"""

import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from facesearch.media.xmp.tree import LARGEST

EXIF, XMP, PROFILE = "EXIF", "XMP", "a colour profile"
_TRAILER = "a picture, video or other data after its own"


class Block(NamedTuple):
    kind: str  # EXIF or XMP, which are read further, or words for a report
    payload: bytes


_START_OF_SCAN, _END_OF_IMAGE = 0xDA, 0xD9
# Frame headers, Huffman and quantisation tables, scan headers and the restart interval.
_JPEG_CODING = {0xC0, 0xC1, 0xC2, 0xC4, 0xDB, 0xDD, _START_OF_SCAN}
_JPEG_SAFE = re.compile(
    rb"\xe0JFIF\0.{7}\0\0"  # the version and density, with no thumbnail
    rb"|\xeeAdobe.{7}"  # the colour transform
    rb"|\xfe(CREATOR: gd-jpeg v[\d.]+ \(using IJG JPEG v\d+\), (default quality|quality = \d+)"
    rb"|Lavc[\d.]+|Created with GIMP)[\n\0]?",  # comments that encoders sign with
    re.DOTALL,
)
_JPEG_KINDS = {
    b"\xe1Exif\0\0": EXIF,
    b"\xe1http://ns.adobe.com/xap/1.0/\0": XMP,
    b"\xe2MPF\0": "a gain map or further picture",
    b"\xed": "Photoshop or IPTC data",
    b"\xfe": "a comment",
}
_JPEG_PROFILE = b"\xe2ICC_PROFILE\0"
_MARKER = re.compile(rb"\xff+([^\xff])")
_END_OF_SCAN = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")

_PNG_SIGNATURE = 8
_PNG_SAFE = {b"IHDR", b"PLTE", b"IDAT", b"IEND", b"pHYs", b"tIME", b"sRGB"}
_PNG_TEXT = {b"tEXt", b"zTXt", b"iTXt"}
_PNG_SAFE_TEXT = re.compile(rb"(Software|date:(create|modify|timestamp))\0")
_PNG_XMP = b"XML:com.adobe.xmp\0\0\0\0\0"


def jpeg_blocks(data: bytes) -> Iterator[Block]:
    """Raises ValueError if the file is not laid out as a whole JPEG is."""
    position, profile = 2, b""
    while (marker := _MARKER.match(data, position)) and marker[1][0] != _END_OF_IMAGE:
        start = marker.end()
        position = start + max(int.from_bytes(data[start : start + 2]), 2)
        segment = marker[1] + data[start + 2 : position]
        if segment[0] == _START_OF_SCAN:
            position = end.start() if (end := _END_OF_SCAN.search(data, position)) else len(data)
        if segment.startswith(_JPEG_PROFILE):
            profile += segment[len(_JPEG_PROFILE) + 2 :]  # after the part's number and count
        elif segment[0] not in _JPEG_CODING and not _JPEG_SAFE.fullmatch(segment):
            prefix = next(filter(segment.startswith, _JPEG_KINDS), b"")
            yield Block(_JPEG_KINDS.get(prefix, "other data"), segment[len(prefix) :])
    if not marker:
        raise ValueError("it has stray bytes, or no end")
    if profile:
        yield Block(PROFILE, profile)
    yield from _trailer(data[marker.end() :])


def png_blocks(data: bytes) -> Iterator[Block]:
    """Raises ValueError if the file is not laid out as a whole PNG is."""
    position, name = _PNG_SIGNATURE, b""
    while name != b"IEND":
        start = position + 8
        name, end = data[start - 4 : start], start + int.from_bytes(data[position : start - 4])
        if (position := end + 4) > len(data):  # after the checksum
            raise ValueError("it has no end")
        if name not in _PNG_SAFE:
            yield from _png_chunk(name, data[start:end])
    yield from _trailer(data[position:])


def _png_chunk(name: bytes, payload: bytes) -> Iterator[Block]:
    if name == b"eXIf":
        yield Block(EXIF, payload)
    elif name == b"iCCP":
        packed = payload.partition(b"\0")[2][1:]  # after the profile's name and the method
        yield Block(PROFILE, zlib.decompressobj().decompress(packed, LARGEST))
    elif name == b"iTXt" and payload.startswith(_PNG_XMP):
        yield Block(XMP, payload.removeprefix(_PNG_XMP))
    elif name not in _PNG_TEXT:
        yield Block("other data", name + payload)
    elif not _PNG_SAFE_TEXT.match(payload):
        yield Block("a caption or tag", payload)


def _trailer(rest: bytes) -> Iterator[Block]:
    if rest.strip(b"\0\xff"):  # or it is only padding
        yield Block(_TRAILER, rest)
