"""Tell a photo's or a video's format from its first bytes, whatever the file is called."""

import os
import re
from contextlib import suppress

from facesearch.errors import PhotoError
from facesearch.media.picture import opened

HEAD = 400
SIDECAR = ".xmp"

_RAW = (
    "3fr arw cr2 cr3 crw dcr dng erf iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw "
    "x3f"
)
_OTHERS = (
    "avif bmp gif heic heif hif j2c j2k jfif jp2 jpe jpeg jpf jpg jpx jxl mpo pgm png ppm psd tif "
    "tiff webp"
)
_UNREAD = (
    "afphoto bpg clip cpt dcm dds djvu exr fits flif fpx hdp hdr iff insp jbig2 jls jng jxr kra "
    "ora pbm pcd pct pcx pfm pict psb psp pspimage qoi ras sgi tga wdp xcf"
)
UNREAD_SUFFIXES = frozenset(f".{suffix}" for suffix in _UNREAD.split())
"""Of picture formats that have no decoder here."""
RAW_SUFFIXES = frozenset(f".{suffix}" for suffix in _RAW.split())
PHOTO_SUFFIXES = RAW_SUFFIXES | {f".{suffix}" for suffix in _OTHERS.split()}
_VIDEOS = "3g2 3gp asf avi dv flv m2t m2ts m4v mkv mod mov mp4 mpeg mpg mts qt tod vob webm wmv"
VIDEO_SUFFIXES = frozenset(f".{suffix}" for suffix in _VIDEOS.split())

# Names are Pillow's, where Pillow decodes the format. Most camera RAW begins like a TIFF.
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "AVIF": rb"....ftyp(?:....){0,6}?avi[fs]",
    "HEIF": rb"....ftyp(?:hei[cxms]|hev[cxms]|mif1|msf1)",
    "JXL": rb"\xff\x0a|\0\0\0\x0cJXL \r\n",
    "JPEG2000": rb"\0\0\0\x0cjP  \r\n|\xff\x4f\xff\x51",
    "PSD": rb"8BPS\0\x01",
    "PPM": rb"P[56]\s+[#\d]",
    "RAW": rb"....ftypcrx |FUJIFILMCCD|II[R][OS]|MMOR|IIU\0|\0MRM|FOVb|II....HEAPCCDR",
}
# Names are those of FFmpeg's demuxers. None of these formats is a playlist.
_VIDEO_SIGNATURES = {
    "mov": rb"....(?:ftyp(?!M4[ABP] )|moov|mdat|wide|pnot)|\0...(?:free|skip)",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "avi": rb"RIFF....AVI ",
    "mpegts": rb"(?=.*[\0\xff])(?:G(?:.{187}G){2}|....G(?:.{191}G){2})",
    "mpeg": rb"\0\0\x01\xba",
    "asf": rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    "flv": rb"FLV\x01",
    "dv": rb"\x1f\x07\0[\x3f\xbf]",
}
_PHOTO_SNIFFER, _VIDEO_SNIFFER = (
    re.compile(
        b"|".join(b"(?P<%s>%s)" % (n.encode(), start) for n, start in table.items()), re.DOTALL
    )
    for table in (_SIGNATURES, _VIDEO_SIGNATURES)
)


def sniff(head: bytes) -> str | None:
    """The format of a file that begins with these HEAD bytes, or None if it is no photo."""
    match = _PHOTO_SNIFFER.match(head)
    return match.lastgroup if match else None


def sniff_video(head: bytes) -> str | None:
    match = _VIDEO_SNIFFER.match(head)
    return match.lastgroup if match and not sniff(head) else None


def is_video(path: str | os.PathLike[str]) -> bool:
    with suppress(PhotoError), opened(path) as file:
        return bool(sniff_video(file.read(HEAD)))
    return False


def suffix(path: str | bytes | os.PathLike[str]) -> str:
    return os.path.splitext(os.fsdecode(path))[1].lower()


def why_not_a_photo(head: bytes) -> str:
    return "not a photo or video in a known format" if head else "empty file"


def jxl_size(data: bytes) -> tuple[int, int]:
    """Width and height from a JPEG XL file's size header, so that it can be refused undecoded."""
    start = 0
    while data[start : start + 2] != b"\xff\x0a":
        size, kind = int.from_bytes(data[start : start + 4]), data[start + 4 : start + 8]
        header = 16 if size == 1 else 8
        if kind in (b"jxlc", b"jxlp"):
            start += header + (4 if kind == b"jxlp" else 0)
            break
        if size == 0:
            raise ValueError("no picture in the container")
        start += max(int.from_bytes(data[start + 8 : start + 16]) if size == 1 else size, header)
    bits = int.from_bytes(data[start + 2 : start + 14], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if in_eighths else take((9, 13, 18, 30)[take(2)]) + 1

    in_eighths = take(1)
    height, ratio = side(), take(3)
    if not ratio:
        return side(), height
    wide, high = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))[ratio - 1]
    return height * wide // high, height
