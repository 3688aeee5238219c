"""Decodes the usual kind of HEIC photo, HEVC tiles with no alpha, through FFmpeg.

That is twice as fast as libheif, which reads every other kind. Each tile is shrunk as it becomes
RGB, and the decoded tiles are kept, so a second look at a larger size decodes nothing.
"""

import math
from dataclasses import dataclass, replace

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from facesearch.arrays import Pixels
from facesearch.media.heif_boxes import Item, main_item, nclx_of
from facesearch.media.orientation import LEFT_TURNS, to_upright
from facesearch.media.picture import Frame, Picture, Zoom, check_size, halvings

_YCBCR_MATRICES = 1, 2, 5, 6, 9  # by their numbers in ITU-T H.273
_FULL_RANGE, _LIMITED_RANGE = 2, 1  # FFmpeg's numbers
_MIRRORS = 4, 2  # EXIF's orientation for each mode: top and bottom swapped, or left and right
_MOST_PIXELS = 64_000_000


@dataclass(frozen=True)
class Tiles(Frame):
    frames: list[av.VideoFrame]  # row by row
    columns: int
    size: tuple[int, int]  # as stored
    turns: list[int]  # EXIF's orientations, each applied in turn
    header: Picture  # all but the pixels

    def picture(self, zoom: Zoom) -> Picture:
        header, first, converter = self.header, self.frames[0], VideoReformatter()
        shrink = halvings(zoom(header.width, header.height))
        shrink = math.gcd(shrink, first.width, first.height, *self.size)
        width, height, rows = (
            first.width // shrink,
            first.height // shrink,
            len(self.frames) // self.columns,
        )
        pixels: Pixels = np.empty((self.size[1] // shrink, self.size[0] // shrink, 3), np.uint8)
        for (row, column), frame in zip(np.ndindex(rows, self.columns), self.frames, strict=True):
            tile = converter.reformat(
                frame, width, height, "rgb24", interpolation="AREA", threads=1
            )
            place = pixels[row * height :, column * width :][:height, :width]
            place[:] = tile.to_ndarray()[: place.shape[0], : place.shape[1]]
        for orientation in self.turns:
            pixels = to_upright(pixels, orientation)
        return replace(header, pixels=pixels, reduced=shrink > 1, again=self).without_hdr()


def decode_tiles(data: bytes, header: Picture) -> Tiles | None:
    """None for any other kind of file, or if anything is amiss."""
    try:
        return _decode(main_item(data), header)
    except ValueError, LookupError, av.FFmpegError:
        return None


def _decode(main: Item, header: Picture) -> Tiles | None:
    tiles, columns = [main], 1
    if main.kind == b"grid":
        tiles, columns = main.references[b"dimg"], main.data()[3] + 1
    size = _size(main)
    tile_width, tile_height = _size(tiles[0])
    rows, settings = len(tiles) // columns, tiles[0].each(b"hvcC")[0]
    covered = columns * tile_width, rows * tile_height
    check_size(*covered)
    nclx = nclx_of(main)
    if (
        any(tile.each(b"hvcC") != [settings] or tile.each(b"clap") for tile in tiles)
        or main.each(b"clap")
        or sorted(size) != sorted((header.width, header.height))
        or any(have < need for have, need in zip(covered, size, strict=True))
        or math.prod(covered) > _MOST_PIXELS
        or (nclx and nclx.matrix not in _YCBCR_MATRICES)
    ):
        return None
    decoder = av.CodecContext.create("hevc", "r")
    decoder.extradata, decoder.thread_count = settings, 1
    decoder.options = {
        "err_detect": "explode",
        "max_pixels": str(4 * tile_width * tile_height + 4096),
    }
    packets = [*(av.Packet(tile.data()) for tile in tiles), None]
    frames = [frame for packet in packets for frame in decoder.decode(packet)]
    if [(f.width, f.height) for f in frames] != [(tile_width, tile_height)] * rows * columns:
        return None
    if nclx:
        for frame in frames:
            frame.colorspace = nclx.matrix
            frame.color_range = _FULL_RANGE if nclx.full_range else _LIMITED_RANGE
    turns = [
        LEFT_TURNS[value[0] % 4] if kind == b"irot" else _MIRRORS[value[0] % 2]
        for kind, value in main.properties
        if kind in (b"irot", b"imir")
    ]
    return Tiles(frames, columns, size, turns, header)


def _size(item: Item) -> tuple[int, int]:
    extent = item.each(b"ispe")[0]
    return int.from_bytes(extent[4:8]), int.from_bytes(extent[8:12])
