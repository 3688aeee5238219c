"""Tell a photo's format from its first bytes, whatever the file is called."""

import os
import re

HEAD = 64
SIDECAR = ".xmp"

_RAW = (
    "3fr arw cr2 cr3 crw dcr dng erf iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw "
    "x3f"
)
_OTHERS = "avif bmp gif heic heif hif jfif jp2 jpe jpeg jpg jxl mpo pgm png ppm tif tiff webp"
RAW_SUFFIXES = frozenset(f".{suffix}" for suffix in _RAW.split())
PHOTO_SUFFIXES = RAW_SUFFIXES | {f".{suffix}" for suffix in _OTHERS.split()}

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
    "JPEG2000": rb"\0\0\0\x0cjP  \r\n",
    "PPM": rb"P[56]\s+[#\d]",
    "RAW": rb"....ftypcrx |FUJIFILMCCD|II[R][OS]|MMOR|IIU\0|\0MRM|FOVb|II....HEAPCCDR",
}
_SNIFFER = re.compile(
    b"|".join(b"(?P<%s>%s)" % (name.encode(), start) for name, start in _SIGNATURES.items()),
    re.DOTALL,
)


def sniff(head: bytes) -> str | None:
    """The format of a file that begins with these HEAD bytes, or None if it is no photo."""
    match = _SNIFFER.match(head)
    return match.lastgroup if match else None


def suffix(path: str | bytes | os.PathLike[str]) -> str:
    return os.path.splitext(os.fsdecode(path))[1].lower()


def why_not_a_photo(head: bytes) -> str:
    return "not a photo in a known format" if head else "empty file"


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
