"""How fast videos are indexed, and how many of their appearances are found."""

import tempfile
from itertools import cycle
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from benchmarks.films import shot, write_video
from benchmarks.timing import FACESEARCH, measure, seconds, show
from facesearch import Gallery
from facesearch.arrays import Floats, Pixels
from facesearch.datasets import list_people, list_photos
from facesearch.media.decode import read_photo

_RATE = 30
# Each kind's codec, size, frames from key frame to key frame, bits a second, and seconds filmed.
_KINDS = {
    "1080p H.264": ("libx264", (1920, 1080), _RATE, 16_000_000, 20),
    "4K HEVC": ("libx265", (3840, 2160), _RATE, 40_000_000, 6),
    "1080p H.264, rare key frames": ("libx264", (1920, 1080), 10 * _RATE, 8_000_000, 20),
}


def video(people: Path, scenes: Path, folder: Path, minutes: float = 4, count: int = 100) -> None:
    """Film portraits of PEOPLE over SCENES into FOLDER, if it lacks them, and index the films."""
    portraits = [*{one.person: one.path for one in list_people(people)}.values()]
    rng, backdrops = np.random.default_rng(0), list_photos(scenes)
    cast = [portraits[n] for n in rng.permutation(len(portraits))[:count]]
    lengths = rng.uniform(2, 4, count).round(1)

    def film(file: Path, size: tuple[int, int], rate: int, most: float, **settings: Any) -> None:
        def backdrop(number: int) -> Pixels:
            return cv2.resize(read_photo(backdrops[number]).pixels, size)

        # A sensor's noise differs from frame to frame, which spreads the bits as in real video.
        noise = cycle(rng.integers(8, size=(7, *size[::-1], 3), dtype=np.uint8))
        numbers = np.flatnonzero(np.cumsum(lengths) - lengths < most).tolist()
        shots = (
            shot(read_photo(cast[n]).pixels, backdrop(n), lengths[n], rate, rng) for n in numbers
        )
        write_video(
            file,
            (cv2.add(frame, next(noise)) for one in shots for frame in one),
            rate=rate,
            **settings,
        )

    for name, (codec, size, group, bits, filmed) in _KINDS.items():
        if not (home := folder / name).exists():
            home.mkdir(parents=True)
            film(
                home / ".once.mp4", size, _RATE, filmed, codec=codec, gop_size=group, bit_rate=bits
            )
            _repeat(home / ".once.mp4", home / "film.mp4", 60 * minutes)
    for name, group in (("each second", 10), ("each ten seconds", 100)):
        if not (home := folder / f"key frames {name}").exists():
            home.mkdir()
            film(
                home / "film.mp4",
                (1280, 720),
                10,
                np.inf,
                gop_size=group,
                codec="mpeg4",
                bit_rate=3_000_000,
            )
        show(home.name, appearances=count, found=_share_found(home, cast, np.cumsum(lengths)))
    for name in _KINDS:
        _time(folder / name)


def _repeat(source: Path, target: Path, length: float) -> None:
    """Encoding is slow, so a short film's packets are repeated."""
    with av.open(str(target), "w") as out, av.open(str(source)) as once:
        stream, offset = out.add_stream_from_template(own := once.streams.video[0]), 0
        assert own.time_base and own.duration
        while offset * own.time_base < length:
            once.seek(0)
            for packet in once.demux(own):
                if packet.pts is not None and packet.dts is not None:
                    packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                    packet.stream = stream
                    out.mux(packet)
            offset += own.duration


def _share_found(folder: Path, cast: list[Path], ends: Floats) -> float:
    """Of the portraits that `query` finds at a time when they are showing."""
    with tempfile.TemporaryDirectory() as scratch, Gallery(scratch) as gallery:
        gallery.index(folder)
        found = 0
        for portrait, start, end in zip(cast, [0, *ends], ends, strict=False):
            times = [m.time or 0 for result in gallery.query(portrait) for m in result.matches]
            found += any(start - 0.05 <= time < end for time in times)
    return found / len(cast)


def _time(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        time, memory = measure(*FACESEARCH, "index", folder, "--db", scratch)
        with Gallery(scratch) as gallery:
            faces = gallery.status().faces
    with av.open(str(folder / "film.mp4")) as container:
        length = (container.duration or 0) / av.time_base
        keys = [packet.size for packet in container.demux(video=0) if packet.is_keyframe]
    with av.open(str(folder / ".once.mp4")) as container:
        container.streams.video[0].thread_type = "AUTO"
        once = (container.duration or 0) / av.time_base
        decoding = seconds(lambda: sum(1 for _ in container.decode(video=0)))
    speeds = {"times_real_time": length / time, "decoding_every_frame": once / decoding}
    show(folder.name, **speeds, key_frame_kB=np.mean(keys) / 1000, faces=faces, peak_MB=memory)
