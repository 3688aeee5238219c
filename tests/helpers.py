import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
from matplotlib.cbook import get_sample_data
from PIL import Image
from skimage import data

from benchmarks.timing import FACESEARCH, server
from facesearch import Gallery
from facesearch.boxes import iou
from facesearch.cli.main import main

MANY = 900


@cache
def portraits():
    hopper = Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False)).convert("RGB")
    return {
        "hopper": Image.fromarray(np.asarray(hopper)),
        "collins": Image.fromarray(data.astronaut()),
    }


def side_by_side(*pictures):
    both = Image.new("RGB", (sum(p.width for p in pictures), max(p.height for p in pictures)))
    left = 0
    for picture in pictures:
        both.paste(picture, (left, 0))
        left += picture.width
    return both


def in_hdr(picture, transfer):
    """An sRGB picture's signal from 0 to 1 in BT.2020, with PQ (16) or HLG (18)."""
    signal = np.asarray(picture) / 255
    light = np.where(signal < 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    to_wide = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
    nits = 203 * light @ np.transpose(to_wide)
    if transfer == 16:
        power = (nits / 10_000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    scene = (nits / 1000) ** (1 / 1.2)
    high = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
    return np.where(scene < 1 / 12, np.sqrt(3 * scene), high)


def overlap(a, b):
    a, b = (np.array([[x, y, x + w, y + h]], float) for x, y, w, h in (a, b))
    return iou(a, b).item()


def copy_people(real, folder, count):
    """Writable copies of the first few people's folders."""
    people = sorted((real / "people").iterdir())[:count]
    for person in people:
        (folder / person.name).mkdir(parents=True)
        for photo in person.iterdir():
            shutil.copyfile(photo, folder / person.name / photo.name)
    return [folder / person.name for person in people]


def tree(folder):
    """Every file's bytes and time, by its path."""
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*") if p.is_file()}


@dataclass
class Outcome:
    status: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode()

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def refused(self, *words):
        """One clear line, with the status of an error."""
        assert self.status == 2, self
        assert len(self.err.splitlines()) == 1, self.err
        assert all(word in self.err for word in words), self.err
        return True


class Command:
    """Runs the command line in this process."""

    def __init__(self, capture):
        self._capture = capture

    def __call__(self, *arguments):
        self._capture.readouterr()
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            sys.stdout.flush()
            out, err = self._capture.readouterr()
            return Outcome(stop.code or 0, out, err.decode())
        raise AssertionError("the command did not exit")

    def json(self, *arguments):
        outcome = self(*arguments, "--json")
        assert outcome.status in (0, 1), outcome.err
        return outcome.lines

    def index(self, *arguments):
        return self.json("index", *arguments)[0]

    def changes(self, *arguments):
        report = self.index(*arguments)
        return {key: report[key] for key in ("added", "moved", "missing") if report[key]}

    def status(self):
        return self.json("status")[0]

    def skipped(self):
        return {os.path.basename(one["path"]): one["reason"] for one in self.status()["skipped"]}

    def matches(self, photo, *arguments):
        return [
            match for face in self.json("query", photo, *arguments) for match in face["matches"]
        ]

    def found(self, photo, *arguments):
        return sorted(os.path.basename(match["path"]) for match in self.matches(photo, *arguments))


def spawn(*arguments, **options):
    """Runs the command line in a process of its own."""
    done = subprocess.run([*FACESEARCH, *map(str, arguments)], capture_output=True, **options)
    return Outcome(done.returncode, done.stdout, done.stderr.decode())


@contextmanager
def serving(db, *folders, watch=False):
    """Index these folders, run `facesearch serve`, and give the address that it prints."""
    if folders:
        with Gallery(db) as gallery:
            gallery.index(*folders)
    with server(db, watch) as address:
        yield address


@contextmanager
def bind_mount(folder, place):
    place.mkdir()
    command = ["mount", "--bind", folder, place]
    if sys.platform != "linux" or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("this user cannot make a bind mount")
    try:
        yield place
    finally:
        subprocess.run(["umount", place], check=True)


@contextmanager
def small_disk(place, megabytes):
    """A file system of its own, which a test can fill, remount or unmount."""
    place.mkdir(exist_ok=True)
    command = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", place]
    if sys.platform != "linux" or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("this user cannot mount a file system")
    try:
        yield place
    finally:
        subprocess.run(["umount", "--lazy", place], capture_output=True)


def fill_disk(place):
    with suppress(OSError), open(place / ".filler", "wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def contents(db):
    query = """
        SELECT path, state, problem, digest, x, y, faces.width, jpeg FROM files
        LEFT JOIN photos ON photos.id = files.photo_id LEFT JOIN faces USING (photo_id)
        LEFT JOIN crops ON face_id = faces.id ORDER BY path, x
    """
    with closing(sqlite3.connect(db / "gallery.sqlite")) as connection:
        return connection.execute(query).fetchall(), connection.execute(
            "SELECT count(*) FROM faces"
        ).fetchall()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


# Commits after each batch and dawdles, so that the run is still going when the test acts.
SLOW_INDEX = """
import sys, time
from facesearch.cli.main import main
from facesearch.indexing import analyse
analyse._COMMIT_SECONDS = 0
collect = analyse._collect
analyse._collect = lambda batch: time.sleep(0.3) or collect(batch)
main(["index", *sys.argv[1:]])
"""
