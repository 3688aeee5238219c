"""Videos, made here from portraits."""

import shutil
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from fractions import Fraction

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks.films import write_video
from facesearch import FaceSearchError, Gallery
from facesearch.indexing import videos
from facesearch.media.decode import read_photo
from facesearch.media.fingerprint import FINGERPRINT, blanked
from facesearch.media.sampling import Sampler
from facesearch.media.video import Moment, Video, open_video
from tests.helpers import contents, in_hdr, overlap, tree


def scene(portrait=None, left=40):
    frame = Image.new("RGB", (480, 272), (90, 110, 130))
    if portrait:
        frame.paste(portrait.resize((portrait.width * 272 // portrait.height, 272)), (left, 0))
    return np.asarray(frame)


@pytest.fixture(scope="module")
def story(hopper, collins):
    """At ten frames a second: no one, Hopper from 2 s, Collins in her place from 5 s, and Hopper
    again from 8 s to 20 s."""
    cast = [None] * 20 + [hopper] * 30 + [collins] * 30 + [hopper] * 120
    return [scene(who, 40 + number % 100) for number, who in enumerate(cast)]


@pytest.fixture(scope="module")
def film(story, tmp_path_factory):
    dated = {"com.apple.quicktime.creationdate": "2019-07-04T18:30:05+0900"}
    file = tmp_path_factory.mktemp("film") / "film.mov"
    return write_video(
        file, story, metadata=dated, muxer={"movflags": "use_metadata_tags+faststart"}
    )


def only_match(gallery, photo):
    (match,) = gallery.query(photo)[0].matches
    return match


@pytest.mark.parametrize(
    ("name", "codec", "settings"),
    [
        ("a.mp4", "libx264", {}),
        ("a.mp4", "libx264", {"gop_size": 500}),
        ("a.mov", "libx265", {"pix_fmt": "yuv420p10le"}),
        ("a.mkv", "libsvtav1", {"gop_size": 45}),
        ("a.webm", "libvpx-vp9", {"gop_size": 20}),
        ("a.avi", "mjpeg", {"pix_fmt": "yuvj420p"}),
        ("a.avi", "mpeg4", {"bit_rate": 900_000, "max_b_frames": 2}),
        ("a.mts", "libx264", {"gop_size": 5}),
        ("a.mpg", "mpeg2video", {"bit_rate": 900_000}),
        ("a.wmv", "wmv2", {"bit_rate": 900_000}),
    ],
)
def test_each_person_is_found_once_at_their_time(
    gallery, folder, story, hopper, collins, name, codec, settings
):
    with ThreadPoolExecutor(1) as thread:  # Under root, SVT-AV1 makes its caller real-time.
        thread.submit(write_video, folder / name, story[:90], codec, **settings).result()
    report = gallery.index(folder)
    assert (report.photos, report.videos, report.skipped) == (0, 1, 0)
    assert 4.95 < only_match(gallery, collins).time < 8
    match = only_match(gallery, hopper)
    (shown,) = gallery.faces(read_photo(Moment(match.path, match.time)).pixels)
    assert overlap(shown.box, match.box) > 0.9
    assert not 4.95 < match.time < 7.95


@pytest.mark.parametrize("group", [1, 4, 10, 14, 20, 37, 500])
def test_samples_are_about_a_second_apart_however_the_video_is_cut(tmp_path, monkeypatch, group):
    frames = [np.random.default_rng(0).integers(256, size=(64, 64, 3))] * 200
    file = write_video(
        tmp_path / "a.mp4", frames, "mpeg4", gop_size=group, max_b_frames=2 * (group > 14)
    )
    decoded, decode = [], Video.decode
    monkeypatch.setattr(Video, "decode", lambda self, one: decoded.append(one) or decode(self, one))
    times, start = [], 0
    while start is not None:
        with file.open("rb") as stream, open_video(stream) as video:
            sampler = Sampler(video, start, start + 6)
            times += [frame.time for frame in sampler]
        start = sampler.resume_at
    gaps = np.diff([*times, 20])
    assert times[0] == 0 and 0 < gaps.min() <= gaps.max() < 1.9 and len(times) <= 27
    assert sum(map(bool, decoded)) <= (len(times) if group <= 14 else 200)


def test_turned_stretched_hdr_and_uneven_video_comes_out_right(gallery, folder, hopper):
    upright = scene(hopper)
    (wanted,) = gallery.faces(upright)
    deep = {"codec": "libx265", "pix_fmt": "yuv420p10le", "color_primaries": 9}
    for name, frame, settings in (
        ("left", np.rot90(upright, -1), {"rotation": 90}),
        ("right", np.rot90(upright), {"rotation": -90}),
        ("narrow", cv2.resize(upright, (360, 272)), {"sample_aspect_ratio": Fraction(4, 3)}),
        ("pq", (255 * in_hdr(upright, 16)).round(), deep | {"color_trc": 16}),
        ("hlg", (255 * in_hdr(upright, 18)).round(), deep | {"color_trc": 18}),
    ):
        file = write_video(folder / f"{name}.mp4", [frame] * 3, **settings)
        assert np.abs(read_photo(file).pixels.astype(int) - upright).mean() < 5, name
        (face,) = gallery.faces(file)
        assert overlap(face.box, wanted.box) > 0.85 and face.signature @ wanted.signature > 0.85
    slides = [scene(), scene(), upright, scene(), scene()]
    file = write_video(folder / "uneven.mkv", slides, times=[0, 0.1, 7.3, 11, 11.1], gop_size=100)
    assert [face.time for face in gallery.faces(file)] == [7.3]


def test_a_face_at_a_videos_edge_can_be_blanked():
    empty = bytes(FINGERPRINT.itemsize)
    assert blanked(empty, np.array([[0, 0, 0.5, 0.5]])) == empty


def test_a_video_is_a_photo_to_every_command(run, gallery, folder, film, hopper, asked, tmp_path):
    for name in ("film.mov", "film copy.mov"):
        shutil.copy(film, folder / name)
    write_video(folder / "other.mp4", [scene()] * 3)
    hopper.rotate(20).convert("L").save(folder / "hopper 2021-01-01.jpg")
    assert "1 photo, 3 videos" in run("index", folder).out
    assert gallery.status().faces <= 1 + 2 * 3
    run.json("people", "name", asked, "Grace")
    (person,) = run.json("people", "show", "Grace")
    assert person["photos"] == 2
    assert sorted(face["time"] is None for face in person["faces"]) == [False, False, True]
    found = run.json(
        "find",
        "Grace",
        "--to",
        "2019",
        "--copy-to",
        tmp_path / "out",
        "--html",
        sheet := tmp_path / "a.html",
    )
    assert [(one["taken"], one["time"] >= 2) for one in found] == [
        ("2019-07-04T18:30:05", True)
    ] * 2
    assert [data for data, _ in tree(tmp_path / "out").values()] == [film.read_bytes()]
    assert sheet.read_text().count("<img") == 2
    assert "film.mov at 00:" in run("query", asked, "--html", sheet).out
    assert sheet.read_text().count("<img") == 4
    assert [one["person"] for one in run.json("query", film)] == ["Grace", None]
    assert run.json("people", "export", "--format", "xmp")[0]["sidecars"] == 1
    (group,) = run.json("dedupe", "--apply")
    assert [copy["kind"] for copy in group["copies"]] == ["identical"]
    assert not (folder / "film copy.mov").exists()
    run.json("people", "forget", "Grace")
    assert not run.matches(asked)
    run.json("remove", folder)
    assert run.index(folder)["faces"] == 0


def test_a_live_photos_clip_counts_only_without_its_photo(run, folder, film, hopper):
    write_video(folder / "a.MOV", [scene(hopper)] * 25)
    shutil.copy(film, folder / "b.mov")
    hopper.save(folder / "b.jpg")  # a camera's thumbnail of a real video
    assert run.index(folder)["videos"] == 2
    hopper.save(folder / "a.JPG")
    assert run.index()["videos"] == 1
    (folder / "a.JPG").unlink()
    assert run.index()["videos"] == 2


def test_no_videos_is_remembered(run, two, film):
    shutil.copy(film, two)
    counts = [
        run.index(two, *option)["videos"]
        for option in (["--no-videos"], [], ["--videos"], [], ["--no-videos"])
    ]
    assert counts == [0, 0, 1, 1, 0]


def test_a_damaged_video_gives_what_it_can(run, folder, film, story, asked):
    data = film.read_bytes()
    (folder / "cut.mov").write_bytes(data[: len(data) // 2])
    holed = bytearray(data)
    holed[len(data) // 3 : len(data) // 3 + 3000] = bytes(3000)
    (folder / "holed.mov").write_bytes(holed)
    unindexed = write_video(folder / "headless.mp4", story[:30]).read_bytes()
    (folder / "headless.mp4").write_bytes(unindexed[: len(unindexed) // 2])
    (folder / "empty.mkv").touch()
    run.index(folder)
    assert run.found(asked) == ["cut.mov", "holed.mov"]
    assert {name: why.split()[0] for name, why in run.skipped().items()} == {
        "headless.mp4": "damaged",
        "empty.mkv": "empty",
    }


def test_a_playlist_opens_nothing(run, folder, film, asked):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        (folder / "a.mp4").write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{address}\n#EXT-X-ENDLIST\n"
        )
        (folder / "b.avi").write_text(f"ffconcat version 1.0\nfile '{film}'\n")
        assert run.index(folder)["skipped"] == 2
        assert run("verify", folder / "b.avi", asked).refused("not a photo or video")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_stopped_video_goes_on_to_the_same_end(db, folder, film, tmp_path, monkeypatch):
    shutil.copy(film, folder)
    monkeypatch.setattr(videos, "_SECONDS", 3)

    def stop(stage, done, total):
        if stage == "Seconds of video":
            raise FaceSearchError("stopped")

    with Gallery(db, progress=stop) as gallery, pytest.raises(FaceSearchError, match="stopped"):
        gallery.index(folder)
    with closing(sqlite3.connect(db / "gallery.sqlite")) as connection:
        assert 4 < connection.execute("SELECT resume_at FROM photos").fetchone()[0] < 20
    for place in (db, tmp_path / "clean"):
        with Gallery(place) as gallery:
            gallery.index(folder)
    assert contents(db) == contents(tmp_path / "clean")
