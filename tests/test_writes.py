"""Every write replaces only what facesearch wrote for that purpose."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from benchmarks.timing import FACESEARCH
from tests.helpers import tree


@pytest.mark.parametrize("name", ["clip.mp4", "a.xmp", "index.html", "hopper.jpg", "db"])
def test_a_sheet_replaces_nothing_else(run, two, asked, db, name):
    for other in ("clip.mp4", "a.xmp", "index.html"):
        (two / other).write_text("<!doctype html><title>Mine</title>")
    run.index(two)
    before, target = tree(two), db / "gallery.sqlite" if name == "db" else two / name
    for command in (["dedupe"], ["query", asked]):
        assert run(*command, "--html", target).refused("is not a sheet")
    assert tree(two) == before and run.status()["photos"] == 2


def test_a_sheet_replaces_an_earlier_one(run, two, asked, tmp_path):
    sheet = tmp_path / "sheet.html"
    assert run("dedupe", two, "--html", sheet).status == 0
    assert run("query", asked, "--html", sheet).status == 0
    assert "hopper.jpg" in sheet.read_text()


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_erasing_writes_no_face_data_outside_the_gallery(run, two, db, tmp_path):
    run.index(two)
    with closing(sqlite3.connect(db / "gallery.sqlite")) as connection, connection:
        # Larger than SQLite's cache, or its copy would stay in memory.
        connection.execute("UPDATE crops SET jpeg = zeroblob(25000000)")
    trace = ["strace", "-f", "-e", "trace=openat", "-o", tmp_path / "trace"]
    subprocess.run([*trace, *FACESEARCH, "prune"], check=True, capture_output=True)
    opened = (tmp_path / "trace").read_text().splitlines()
    temporary = [line for line in opened if "etilqs" in line or "O_TMPFILE" in line]
    assert temporary and all(f'"{db}/' in line or f'"{db}"' in line for line in temporary)


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_a_closed_output_is_no_fault(run, two, asked):
    run.index(two)
    run.json("people", "name", asked, "Grace")
    command = ["sh", "-c", '"$@" >&-', "sh", *FACESEARCH, "find", "Grace"]
    done = subprocess.run(command, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
