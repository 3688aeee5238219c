"""Opens videos with PyAV, and gives their frames as upright sRGB pictures. Times are in seconds."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO

import av
import av.error
import cv2
import numpy as np
from av.container import InputContainer
from av.stream import Discard, Disposition
from av.video.reformatter import VideoReformatter

from facesearch.arrays import Pixels
from facesearch.errors import PhotoError
from facesearch.media import formats
from facesearch.media.colour import Colours
from facesearch.media.orientation import LEFT_TURNS, to_upright
from facesearch.media.picture import Frame, Picture, Zoom, check_size, halvings, opened

_MOST_PIXELS = 8192 * 8192
_SEEK_MARGIN = 1.0  # A stream with no index is sought by decoding times, which run ahead.
_BUFFER = 1 << 18


class Video:
    def __init__(self, container: InputContainer) -> None:
        moving = [
            s for s in container.streams.video if not s.disposition & Disposition.attached_pic
        ]
        if not moving:
            raise PhotoError("it has no picture, only sound or data")
        self._container, self.stream = container, moving[0]
        if self.stream.codec_context is None:
            raise PhotoError("its video is in a codec that cannot be decoded")
        for other in container.streams:
            other.discard = Discard.default if other is self.stream else Discard.all
        self.decoder = self.stream.codec_context
        self.decoder.thread_count = 1  # Each core has its own part of the video.
        self.decoder.options = {"max_pixels": str(_MOST_PIXELS)}
        self._unit = float(self.stream.time_base or 0)
        self._origin = self.stream.start_time or 0
        self._converters: dict[tuple[int, int], VideoReformatter] = {}

    @property
    def duration(self) -> float:
        """As its header says, or 0."""
        own = (self.stream.duration or 0) * self._unit
        return own or (self._container.duration or 0) / av.time_base

    def taken(self) -> str | None:
        """ISO 8601. Apple's date is local. The usual one is universal, and is made local."""
        tags = {key.lower(): value for key, value in self._container.metadata.items()}
        if local := tags.get("com.apple.quicktime.creationdate"):
            return local
        with suppress(KeyError, ValueError, OverflowError):
            if (moment := datetime.fromisoformat(tags["creation_time"])).timestamp() > 0:
                return moment.astimezone().isoformat()
        return None

    def time_of(self, item: av.Packet | av.VideoFrame) -> float:
        stamp = item.dts if item.pts is None else item.pts
        return 0.0 if stamp is None else (stamp - self._origin) * self._unit

    def end_of(self, item: av.Packet | av.VideoFrame) -> float:
        return self.time_of(item) + (item.duration or 0) * self._unit

    def packets(self, before: float) -> Iterator[av.Packet]:
        """From a key frame before this time, to the end or to damage that cannot be passed."""
        with suppress(av.FFmpegError):
            if before > _SEEK_MARGIN and self._unit:
                place = self._origin + int((before - _SEEK_MARGIN) / self._unit)
                self._container.seek(place, stream=self.stream)
        with suppress(av.FFmpegError):
            yield from (packet for packet in self._container.demux(self.stream) if packet.size)

    def decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        """None gives the frames that the decoder holds back, and readies it for a key frame."""
        frames = []
        with suppress(av.FFmpegError):  # A damaged frame costs only itself.
            frames = self.decoder.decode(packet)
        if packet is None:
            self.decoder.flush_buffers()
        return frames

    def frame_at(self, time: float) -> Decoded:
        """The frame that shows at this time, or the last one."""
        shown = None
        for frame in self._frames(time):
            shown = frame
            if self.end_of(frame) > time + 1e-3 or self.time_of(frame) >= time:
                break
        if shown is None:
            raise PhotoError("damaged video (no frame can be decoded)")
        return Decoded(self, shown)

    def _frames(self, before: float) -> Iterator[av.VideoFrame]:
        for packet in self.packets(before):
            yield from self.decode(packet)
        yield from self.decode(None)

    def converter(self, size: tuple[int, int]) -> VideoReformatter:
        """Setting one up takes as long as using it."""
        if len(self._converters) > 8:
            self._converters.clear()
        return self._converters.setdefault(size, VideoReformatter())


@dataclass(frozen=True)
class Decoded(Frame):
    video: Video
    frame: av.VideoFrame

    @property
    def time(self) -> float:
        return max(round(self.video.time_of(self.frame), 3), 0.0)

    def picture(self, zoom: Zoom) -> Picture:
        frame, turns = self.frame, round(self.frame.rotation / 90) % 4
        aspect = self.video.stream.sample_aspect_ratio or 1
        width, height = round(frame.width * aspect), frame.height
        check_size(width, height)
        upright = (height, width) if turns % 2 else (width, height)
        shrink = halvings(zoom(*upright))
        size = max(width // shrink, 1), max(height // shrink, 1)
        if frame.interlaced_frame:  # Its odd and even rows show two moments.
            pixels = cv2.resize(self._rgb(size[0], height)[::2], size, interpolation=cv2.INTER_AREA)
        else:
            pixels = self._rgb(*size)
        colours = Colours(int(frame.color_trc), int(frame.color_primaries))
        pixels = to_upright(pixels, LEFT_TURNS[turns])
        return Picture(pixels, *upright, "video", shrink > 1, colours=colours).without_hdr()

    def _rgb(self, width: int, height: int) -> Pixels:
        convert = self.video.converter((width, height)).reformat
        try:
            rgb = convert(self.frame, width, height, "rgb24", interpolation="AREA", threads=1)
        except av.FFmpegError as error:
            raise PhotoError(f"its colours cannot be converted ({error.strerror})") from error
        return np.ascontiguousarray(rgb.to_ndarray(), np.uint8)


@dataclass(frozen=True)
class Moment(Frame):
    path: str | os.PathLike[str]
    time: float

    def picture(self, zoom: Zoom) -> Picture:
        with opened(self.path) as file, open_video(file) as video:
            return video.frame_at(self.time).picture(zoom)


@contextmanager
def open_video(file: BinaryIO) -> Iterator[Video]:
    """Only this file is read. The format is the one that its first bytes show, which is never a
    playlist, and FFmpeg is allowed no protocol by which to follow a reference."""
    file.seek(0)
    if (demuxer := formats.sniff_video(file.read(formats.HEAD))) is None:
        raise PhotoError("not a video in a known format")
    file.seek(0)
    try:
        with av.open(
            file,
            "r",
            format=demuxer,
            options={"protocol_whitelist": "none", "max_pixels": str(_MOST_PIXELS)},
            buffer_size=_BUFFER,
        ) as container:
            yield Video(container)
    except av.FFmpegError as error:
        raise PhotoError(f"damaged video ({error.strerror})") from error
