"""A watcher ends in the same gallery as a plain `index`, whatever it hears."""

import json
import random
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from benchmarks.timing import FACESEARCH
from facesearch import Gallery
from facesearch.indexer import database
from facesearch.indexing import arrivals, watch
from facesearch.indexing import run as stages
from tests.helpers import bind_mount, contents, serving, wait_for


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(watch, "TICK", 0.05)
    monkeypatch.setattr(watch, "RETRY", 0.1)
    for module in (watch, arrivals):
        monkeypatch.setattr(module, "QUIET", 0.1)
    monkeypatch.setattr(watch, "SELDOM", (1000, 1))


@contextmanager
def watching(db, monkeypatch):
    """From the end of its opening sweep."""
    stop, swept, sweep = threading.Event(), threading.Event(), watch.Watcher._sweep
    monkeypatch.setattr(watch.Watcher, "_sweep", lambda self: (sweep(self), swept.set())[0])
    with Gallery(db) as gallery, ThreadPoolExecutor(1) as pool:
        seen = pool.submit(lambda: list(gallery.watch(stop)))
        try:
            wait_for(lambda: swept.is_set() or seen.done())
            yield
        finally:
            stop.set()
            seen.result()


def shown(db):
    """Each present file with its content and faces."""
    return [row for row in contents(db)[0] if row[1] < 2]


def agrees_with_a_plain_index(db, tmp_path):
    shutil.rmtree(plain := tmp_path / "plain", ignore_errors=True)
    with Gallery(plain) as gallery:
        gallery.index(tmp_path / "photos", exclude=["private"])
    return wait_for(lambda: shown(db) == shown(plain))


def test_a_new_photo_gets_its_name_with_no_pass_over_the_gallery(
    gallery, db, two, asked, hopper, monkeypatch
):
    gallery.index(two)
    gallery.people.name_from(asked, "Grace")
    with watching(db, monkeypatch):
        monkeypatch.setattr(stages, "scan", None)
        monkeypatch.setattr(stages.catalogue, "count_hidden", None)
        monkeypatch.setattr(database.Database, "_check", None)
        (two / "new").mkdir()
        hopper.rotate(9).save(two / "new" / "later.jpg")
        wait_for(lambda: len(gallery.find("Grace")) == 2)
        (two / "new").rename(two / "moved")
        wait_for(lambda: two / "moved" / "later.jpg" in gallery.find("Grace"))
        gallery.people.name("Grace", "Amazing Grace")


def test_an_idle_watcher_holds_no_lock(gallery, db, two, monkeypatch):
    gallery.index(two)
    with watching(db, monkeypatch):
        assert gallery.duplicates.find() == []
        assert gallery.prune().files == 0


@pytest.mark.parametrize("stays_open", [True, False])
def test_a_slow_copy_is_never_called_damaged(gallery, db, two, monkeypatch, stays_open):
    gallery.index(two)
    data = (two / "hopper.jpg").read_bytes() + b"another"
    with watching(db, monkeypatch), (two / "slow.jpg").open("wb", buffering=0) as file:
        cut = len(data) * 9 // 10 if stays_open and sys.platform == "linux" else len(data) // 10
        file.write(data[:cut])
        if not stays_open:
            file.close()
        wait_for(lambda: gallery.status().pending)
        time.sleep(2)
        assert (gallery.status().photos, gallery.status().skipped) == (2, [])
        file.close()
        with (two / "slow.jpg").open("ab") as rest:
            rest.write(data[cut:])
        wait_for(lambda: gallery.status().photos == 3)


def hears_nothing(folders):
    while True:
        time.sleep(watch.TICK)
        yield set()


def has_no_watches_left(folders):
    raise OSError("OS file watch limit reached")


@pytest.mark.parametrize("hearing", ["all", "half", hears_nothing, has_no_watches_left])
def test_any_changes_end_as_a_plain_index_does(gallery, db, two, tmp_path, monkeypatch, hearing):
    rng, real = random.Random(str(hearing).split(" at ")[0]), watch._watch
    if hearing == "half":
        hearing = lambda tops: ({e for e in each if hash(e) % 2} for each in real(tops))  # noqa: E731
    if hearing != "all":
        monkeypatch.setattr(watch, "_watch", hearing)
        monkeypatch.setattr(watch, "SELDOM", (1.0, 1))
        monkeypatch.setattr(watch, "OFTEN", (0.3, 1))
    photos = [path.read_bytes() for path in sorted(two.iterdir())]
    gallery.index(two, exclude=["private"])

    def place():
        folder = two.joinpath(
            *rng.sample(["a", "b", "a b", "private", ".hidden"], rng.randrange(3))
        )
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{rng.randrange(3)}.jpg"

    with watching(db, monkeypatch):
        for step in range(36):
            there = sorted({*two.rglob("*")} - {two / "hopper.jpg"})
            old, action = rng.choice(there or [None]), rng.random()
            if action < 0.5 or not old:
                place().write_bytes(rng.choice(photos) + bytes(rng.randrange(3)))
            elif action < 0.8:
                old.replace(place() if old.is_file() else two / f"moved {step}")
            else:
                shutil.rmtree(old) if old.is_dir() else old.unlink()
            time.sleep(rng.choice([0, 0, 0.2]))
            if step % 18 == 17:
                assert agrees_with_a_plain_index(db, tmp_path)


def test_a_drive_that_goes_and_returns(gallery, db, two, tmp_path, hopper, monkeypatch):
    (drive := tmp_path / "drive").mkdir()
    hopper.rotate(5).save(drive / "first.jpg")
    gallery.index(two, exclude=["private"])
    with watching(db, monkeypatch):
        with bind_mount(drive, two / "card"):
            wait_for(lambda: gallery.status().photos == 3)
        time.sleep(1)
        assert gallery.status().photos == 3
        (two / "card").rmdir()
        hopper.rotate(-5).save(drive / "second.jpg")
        with bind_mount(drive, two / "card") as card:
            assert agrees_with_a_plain_index(db, tmp_path)
            hopper.rotate(-9).save(card / "third.jpg")
            assert agrees_with_a_plain_index(db, tmp_path)


def test_the_command_and_the_server_watch(gallery, db, two, hopper):
    command = [*FACESEARCH, "index", two, "--watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            hopper.rotate(5).save(two / "new.jpg")
            wait_for(lambda: gallery.status().photos == 3)
            assert json.loads(process.stdout.readline())["added"]
        finally:
            process.kill()
    with serving(db, watch=True):
        (two / "new.jpg").unlink()
        wait_for(lambda: gallery.status().photos == 2)
