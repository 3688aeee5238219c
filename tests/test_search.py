"""Index, query and verify, as a user meets them."""

import os
import pty
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

from examples import demo
from facesearch import FaceSearchError, Gallery, NoFaceError, PhotoError
from facesearch.vision import runtime
from tests.helpers import FACESEARCH, overlap, side_by_side, tree


def test_the_demo_finds_hopper_and_no_one_else(capfd):
    assert demo.main() == 0
    found = re.findall(r"gallery/(\S+)", capfd.readouterr().out)
    assert sorted(found) == ["both.jpg", "hopper-tilted.png", "hopper.jpg"]


def test_index_is_recursive_and_takes_every_face(run, folder, hopper, collins, asked):
    (folder / "a" / "b").mkdir(parents=True)
    side_by_side(collins, hopper).save(folder / "a" / "b" / "both.jpg")
    Image.fromarray(data.coffee()).save(folder / "coffee.png")
    before = tree(folder)
    report = run.index(folder)
    assert report == dict(
        photos=2, faces=2, added=2, moved=0, missing=0, skipped=0, offline=[], unplaced=0, videos=0
    )
    (result,) = run.json("query", asked)
    (match,) = result["matches"]
    assert (result["query"], result["person"]) == (str(asked), None)
    assert match["path"] == str(folder / "a" / "b" / "both.jpg")
    assert overlap(match["box"], (512 + 180, 115, 165, 210)) > 0.6
    assert match["probability"] > 0.99
    assert run.changes() == {}
    assert tree(folder) == before


def test_each_face_of_a_query_has_a_line_from_left_to_right(run, two, tmp_path, hopper, collins):
    run.index(two)
    side_by_side(hopper, collins).save(both := tmp_path / "both.png")
    lines = run.json("query", both)
    assert [Path(line["matches"][0]["path"]).stem for line in lines] == ["hopper", "collins"]
    assert run.found(both, "--face", 2) == ["collins.jpg"]
    assert run("query", both, "--face", 3).refused("no face 3", "has 2")


def test_a_stranger_gets_no_match_unless_the_nearest_are_asked_for(run, two, asked):
    (two / "hopper.jpg").unlink()
    run.index(two)
    outcome = run("query", asked)
    assert (outcome.status, "no match" in outcome.out) == (1, True)
    assert run.found(asked, "--min-probability", 0) == ["collins.jpg"]


def test_top_limits_the_matches_best_first(run, two, asked):
    run.index(two)
    scores = [match["score"] for match in run.matches(asked, "--min-probability", 0)]
    assert len(scores) == 2 and scores[0] > scores[1]
    assert run.found(asked, "--min-probability", 0, "--top", 1) == ["hopper.jpg"]


def test_verify_needs_no_gallery_and_is_symmetric(run, two, asked, db):
    (verdict,) = run.json("verify", asked, two / "hopper.jpg")
    assert verdict["same"] and verdict["probability"] > 0.99
    assert run("verify", asked, two / "collins.jpg").status == 1
    one, other = (
        run.json("verify", *pair)[0]
        for pair in ((asked, two / "collins.jpg"), (two / "collins.jpg", asked))
    )
    assert one["probability"] == pytest.approx(other["probability"], rel=1e-3)
    assert not db.exists()


def test_the_sheet_is_self_contained_and_keeps_names_as_text(run, two, asked, tmp_path):
    (two / "hopper.jpg").rename(two / '<img src=x onerror="a">.jpg')
    run.index(two)
    assert run("query", asked, "--html", tmp_path / "sheet.html").status == 0
    page = (tmp_path / "sheet.html").read_text()
    assert re.findall(r'<img src="?(\w+)', page) == ["data", "data"]
    assert "&lt;img src=x" in page and "http" not in page.replace("http-equiv", "")
    photo = (two / "collins.jpg").read_bytes()
    assert run("query", asked, "--html", two / "collins.jpg").refused("is not a sheet")
    assert (two / "collins.jpg").read_bytes() == photo


def test_bad_input_gets_one_clear_line(run, two, asked, tmp_path, db):
    assert run("query", asked).refused("empty", "facesearch index")
    assert run("index").refused("empty")
    assert run("index", tmp_path / "nowhere").refused("nowhere", "No such file")
    assert run("index", asked).refused("asked.jpg", "Not a directory")
    assert run("index", two, "--model", two).refused("not a whole model folder")
    assert run("index", two, "--db", asked).refused("asked.jpg")
    assert run.status()["photos"] == 0
    assert not db.exists()
    run.index(two)
    (tmp_path / "note.jpg").write_text("hello")
    Image.fromarray(data.coffee()).save(tmp_path / "coffee.jpg")
    assert run("query", tmp_path / "nowhere.jpg").refused("nowhere.jpg", "No such file")
    assert run("query", tmp_path / "note.jpg").refused("note.jpg", "not a photo")
    assert run("query", tmp_path / "coffee.jpg").refused("coffee.jpg", "no face")
    assert len(run.json("query", two)) == 2
    assert run("verify", two, asked).refused("a folder")
    assert run("query", asked, "--top", 0).refused("at least 1")
    assert run("query", asked, "--min-probability", 90).refused("from 0 to 1")
    assert run("query", asked, "--html", tmp_path / "no" / "x.html").refused("cannot write")
    both = run("query", tmp_path / "note.jpg", asked)
    assert both.refused("note.jpg") and "hopper.jpg" in both.out


@pytest.mark.skipif(runtime.choose_device("auto") == "cuda", reason="there is a GPU")
def test_cuda_with_no_card_is_refused(run, two):
    assert run("index", two, "--device", "cuda").refused("CUDA")


def test_the_library_takes_paths_bytes_and_arrays(gallery, two, asked):
    assert gallery.index(str(two)).added == 2
    image = Image.open(asked)
    for photo in (
        asked,
        str(asked),
        asked.read_bytes(),
        *(np.asarray(image.convert(mode)) for mode in ("RGB", "RGBA", "L")),
    ):
        assert [match.path for match in gallery.query(photo)[0].matches] == [two / "hopper.jpg"]
    assert gallery.verify(np.asarray(image), two / "hopper.jpg").same
    assert gallery.search([gallery.faces(asked)[0].signature])[1][0].path == two / "hopper.jpg"
    with pytest.raises(PhotoError, match="uint8"):
        gallery.query(np.zeros((9, 9, 3)))
    with pytest.raises(NoFaceError):
        gallery.query(np.zeros((1, 1, 3), np.uint8))
    with pytest.raises(FaceSearchError, match="180 numbers"):
        gallery.search([[1.0, 0.0]])


def test_an_open_gallery_sees_what_another_adds(gallery, two, asked, db):
    gallery.index(two)
    assert len(gallery.query(asked)[0].matches) == 1
    shutil.copy(asked, two)
    Gallery(db).index()
    assert len(gallery.query(asked)[0].matches) == 2


def test_a_terminal_gets_a_progress_bar(two):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    done = subprocess.run(
        [*FACESEARCH, "index", two], stdout=subprocess.PIPE, stderr=theirs, env=environment
    )
    os.set_blocking(ours, False)
    shown = b"".join(iter(lambda: _read(ours), b""))
    assert re.search(rb"Indexing.*2/2.*\d:\d\d:\d\d", shown)
    assert done.stdout.startswith(b"2 photos")


def _read(descriptor):
    try:
        return os.read(descriptor, 65536)
    except BlockingIOError:
        return b""


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", "numpy sqlalchemy cv2 faiss onnxruntime"),
        ("query", "torch sklearn alembic fastapi"),
    ],
)
def test_commands_import_only_what_they_need(run, two, asked, command, unwanted):
    run.index(two)
    arguments = [
        sys.executable,
        "-X",
        "importtime",
        *FACESEARCH[1:],
        command,
        asked,
        "--device",
        "cpu",
    ]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert not set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE)) & set(unwanted.split())
