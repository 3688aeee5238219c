"""What a release stored opens whole. The release's own code, from git, makes the files."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

from benchmarks.films import write_video
from tests.helpers import side_by_side, tree

RELEASE = "8a51e10"  # gallery revision 0003, model folder 1, holding journal 1
PROJECT = Path(__file__).resolve().parent.parent

# An editable install would otherwise answer for modules that the release kept elsewhere.
RUN_RELEASE = """
import sys
sys.meta_path[:] = [f for f in sys.meta_path if "editable" not in getattr(f, "__module__", "")]
from cli.main import main
main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    archive = subprocess.run(["git", "archive", RELEASE], cwd=PROJECT, capture_output=True)
    if archive.returncode:
        pytest.skip("this copy of the project has no history")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.fixture
def release(source):
    def run(*arguments):
        command = [sys.executable, "-c", RUN_RELEASE, *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(source)}
        return subprocess.check_output(command, cwd=source, env=environment, text=True)

    return run


def named_photos(people):
    return {p["name"]: sorted((f["path"], f["confirmed"]) for f in p["faces"]) for p in people}


def test_a_gallery_gains_its_videos_and_dates(release, run, folder, hopper, asked):
    hopper.save(folder / "IMG-20190704-WA0001.jpg")
    write_video(folder / "film.mp4", [np.asarray(hopper.rotate(20))] * 3)
    release("index", folder)
    release("people", "name", asked, "Grace")
    assert run.index()["videos"] == 1
    photo, video = sorted(run.json("find", "Grace"), key=lambda found: found["path"])
    assert (photo["taken"], photo["time"], video["time"] is None) == ("2019-07-04", None, False)


def test_a_gallery_keeps_its_names_and_what_was_forgotten(
    release, run, two, hopper, collins, asked
):
    side_by_side(hopper, collins).save(two / "both.jpg")
    release("index", two)
    release("people", "name", asked, "Grace Hopper")
    release("people", "name", two / "collins.jpg", "Eileen Collins")
    release("people", "forget", "Eileen Collins")
    before = named_photos(map(json.loads, release("people", "list", "--json").splitlines()))
    assert len(before["Grace Hopper"]) == 2

    away = two.rename(two.with_name("unplugged"))
    assert named_photos(run.json("people", "list")) == before
    (result,) = run.json("query", asked)  # from the stored crops, with today's model
    assert (result["person"], len(result["matches"])) == ("Grace Hopper", 2)
    away.rename(two)
    assert run.index()["faces"] == 2
    assert named_photos(run.json("people", "list")) == before


def test_a_holding_folder_is_undone(release, run, two):
    shutil.copy2(two / "hopper.jpg", two / "hopper copy.jpg")
    before = tree(two)
    release("dedupe", two, "--apply")
    assert len([*two.glob("*.jpg")]) == 2
    assert run("dedupe", two, "--undo").status == 0
    assert tree(two) == before


def test_a_model_folder_indexes_and_answers(source, run, two, asked):
    run.index(two, "--model", source / "facesearch" / "weights")
    (result,) = run.json("query", asked)
    assert [Path(match["path"]).name for match in result["matches"]] == ["hopper.jpg"]
