"""Makes videos from photos."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from facesearch.arrays import Pixels

_QUICK = {
    "libx264": {"preset": "veryfast"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:scenecut=0"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8"},
    "libsvtav1": {"preset": "12"},
}
_FADE = 0.3  # seconds


def write_video(
    file: Path,
    frames: Iterable[Pixels],
    codec: str = "libx264",
    rate: int = 10,
    times: Sequence[float] | None = None,
    rotation: int = 0,
    metadata: Mapping[str, str] | None = None,
    muxer: Mapping[str, str] | None = None,
    **settings: Any,
) -> Path:
    """`times` gives each frame's, in seconds. `settings` are the encoder's, such as `gop_size`."""
    with av.open(str(file), "w", options=dict(muxer or {})) as container:
        container.metadata.update(metadata or {})
        stream: Any = container.add_stream(codec, rate, options=_QUICK.get(codec))
        for number, pixels in enumerate(frames):
            if not number:
                stream.codec_context.height, stream.codec_context.width = pixels.shape[:2]
                for name, value in ({"pix_fmt": "yuv420p", "gop_size": rate} | settings).items():
                    setattr(stream.codec_context, name, value)
                if rotation:
                    stream.set_display_rotation(rotation)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels, np.uint8), "rgb24")
            frame.pts, frame.time_base = (
                round(times[number] * rate) if times else number,
                Fraction(1, rate),
            )
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file


def shot(
    portrait: Pixels, scene: Pixels, seconds: float, rate: int, rng: np.random.Generator
) -> Iterator[Pixels]:
    """A portrait pans across a scene. Half of the shots fade in and out, and the rest are cut."""
    height, width = scene.shape[:2]
    side, count = int(height * rng.uniform(0.4, 0.9)), round(seconds * rate)
    sized, fades = cv2.resize(portrait, (side, side)), rng.random() < 0.5
    start, end = rng.random((2, 2)) * (width - side, height - side)
    for number in range(count):
        x, y = (start + (end - start) * number / count).astype(int)
        frame = np.roll(scene, 4 * number, 1)
        frame[y : y + side, x : x + side] = sized
        light = min(number + 1, count - number) / (_FADE * rate)
        yield cv2.convertScaleAbs(frame, alpha=light) if fades and light < 1 else frame
