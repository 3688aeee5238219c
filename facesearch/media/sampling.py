"""Picks about one frame a second from a video, and decodes as few others as it can.

A group is a key frame and the frames that depend on it. Where groups are short, only their key
frames are decoded.
"""

import math
from collections import deque
from collections.abc import Iterator
from itertools import islice

import av

from facesearch.media.video import Decoded, Video

_INTERVAL = 1.0  # seconds
_SOONEST = 0.75  # after a sample, for a key frame to be taken
_LATEST = 1.5  # after a sample, for a key frame to be waited for
_SMOOTH = 10  # frames a second, from which those that no other needs can be skipped
_PROGRESSIVE = 0, 1  # FFmpeg's field orders: unknown, and progressive


class Sampler:
    """Samples the groups whose key frames are from `start` up to `end`."""

    def __init__(self, video: Video, start: float, end: float) -> None:
        self.resume_at: float | None = None  # the first key frame that is left, if any is
        self._video, self._start, self._end = video, start, end
        self._last = -math.inf  # the latest sample's time
        self._unread: deque[av.Packet] = deque()  # of the present group
        self._is_begun = False  # the decoder has had some of this group
        self._key = 0.0  # the time of its key frame
        if (video.stream.average_rate or 0) >= _SMOOTH:
            video.decoder.skip_frame = "NONREF"

    def __iter__(self) -> Iterator[Decoded]:
        video, inside, reached = self._video, self._start <= 0, 0.0
        for packet in video.packets(self._start):
            time = video.time_of(packet)
            if packet.is_keyframe and (time >= self._start or inside):
                yield from self._end_group(time)
                if time >= self._end:
                    self.resume_at = time
                    return
                inside, self._key = True, time
            if inside:
                self._unread.append(packet)
                reached = max(reached, video.end_of(packet))
                yield from self._catch_up(time)
        yield from self._end_group(reached)

    def _catch_up(self, time: float) -> Iterator[Decoded]:
        """Decode no further than the samples that a key frame after this time cannot give."""
        if not self._is_begun and self._unread and time > self._key + _LATEST:
            self._begin()
        while self._is_begun and self._unread and time > self._last + _LATEST:
            yield from self._sample(self._video.decode(self._unread.popleft()))

    def _end_group(self, end: float) -> Iterator[Decoded]:
        video = self._video
        yield from self._catch_up(end)
        is_due = self._key >= self._last + _SOONEST or end > self._last + _LATEST
        if self._unread and not self._is_begun and is_due:
            self._begin()
            fields = 1 if video.decoder.field_order in _PROGRESSIVE else 2
            for packet in islice(self._unread, fields):
                yield from self._sample(video.decode(packet))
        if self._is_begun:
            yield from self._sample(video.decode(None))
        self._unread.clear()
        self._is_begun = False

    def _begin(self) -> None:
        """The key frame is the next sample."""
        self._is_begun, self._last = True, self._key - _INTERVAL

    def _sample(self, frames: list[av.VideoFrame]) -> Iterator[Decoded]:
        for frame in frames:
            if self._video.end_of(frame) >= self._last + _INTERVAL - 1e-3:
                self._last = self._video.time_of(frame)
                yield Decoded(self._video, frame)
