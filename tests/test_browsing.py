"""What the library does for the page: fates of copies, summaries, archives and jobs."""

import io
import itertools
import json
import shutil
import sqlite3
import threading
import zipfile
from contextlib import closing
from types import SimpleNamespace

import pytest

from facesearch import FaceSearchError
from facesearch.web import jobs
from tests.helpers import wait_for


@pytest.fixture
def chain(folder, hopper):
    """An original with a thumbnail, and an edit with an identical copy: two groups, one set."""
    hopper.save(folder / "original.jpg", quality=92)
    hopper.reduce(2).save(folder / "small.jpg")
    hopper.crop((20, 20, 480, 560)).save(folder / "crop.jpg", quality=92)
    shutil.copy(folder / "crop.jpg", folder / "crop copy.jpg")
    return folder


def names(folder):
    return {path.name for path in folder.glob("*.jpg")}


def moving(review):
    return {file.path.name for one in review.sets() for file in one.files if file.moves}


def test_whichever_files_are_kept_exactly_the_others_move(gallery, chain):
    gallery.index(chain)
    assert len(gallery.duplicates.find()) == 2
    assert moving(gallery.duplicates.review()) == {"small.jpg", "crop copy.jpg"}
    everything = names(chain)
    for size in range(1, len(everything) + 1):
        for kept in map(set, itertools.combinations(sorted(everything), size)):
            (only,) = (review := gallery.duplicates.review()).sets()
            review.keep(0, [n for n, file in enumerate(only.files) if file.path.name in kept])
            review = gallery.duplicates.review()  # as after a restart
            assert moving(review) == everything - kept
            warned = {file.path.name for file in review.inspect(0).files if file.loss}
            assert ("original.jpg" in warned) == ("original.jpg" not in kept)
            assert gallery.duplicates.apply(review.plan([0])).skipped == []
            assert names(chain) == kept
            gallery.duplicates.undo()
    with pytest.raises(FaceSearchError, match="at least one"):
        review.keep(0, [])


def test_a_choice_to_move_lapses_when_the_file_that_was_to_stay_goes(gallery, chain):
    gallery.index(chain)
    (only,) = (review := gallery.duplicates.review()).sets()
    review.keep(0, [[file.path.name for file in only.files].index("small.jpg")])
    (chain / "small.jpg").unlink()
    assert moving(gallery.duplicates.review()) == set()


def test_a_file_that_a_link_needs_cannot_be_chosen_to_move(gallery, two):
    shutil.copy(two / "hopper.jpg", two / "copy.jpg")
    (two / "link.jpg").symlink_to(two / "hopper.jpg")
    gallery.index(two)
    (only,) = (review := gallery.duplicates.review()).sets()
    assert only.files[0].pinned
    with pytest.raises(FaceSearchError, match="a link points to it"):
        review.keep(0, range(1, len(only.files)))


def test_the_cover_is_a_photo_that_is_still_there(gallery, two, asked):
    shutil.copy(asked, two)
    gallery.index(two)
    gallery.people.name_from(asked, "Grace")
    (before,) = gallery.people.summaries("Grace")
    faces = {face.id: face.path for face in gallery.people.show("Grace").faces}
    faces.pop(before.cover).unlink()
    gallery.index()
    assert [person.cover for person in gallery.people.summaries("Grace")] == [*faces]


def test_an_edit_from_before_people_could_be_hidden_is_undone(gallery, two, asked):
    gallery.index(two)
    gallery.people.name_from(asked, "Grace")
    gallery.people.name("Grace", "Ada")
    with closing(sqlite3.connect(gallery.folder / "gallery.sqlite")) as connection, connection:
        number, text = connection.execute("SELECT max(id), before FROM edits").fetchone()
        for row in (before := json.loads(text))["people"].values():
            del row["hidden"]
        connection.execute("UPDATE edits SET before = ? WHERE id = ?", (json.dumps(before), number))
    gallery.people.undo()
    assert [person.name for person in gallery.people.summaries()] == ["Grace"]


def test_a_zip_is_streamed_keeps_namesakes_apart_and_lists_what_it_lacks(gallery, tmp_path):
    paths = [tmp_path / "a" / "photo.jpg", tmp_path / "b" / "PHOTO.jpg", tmp_path / "gone.jpg"]
    for number, path in enumerate(paths[:2]):
        path.parent.mkdir()
        path.write_bytes(bytes([number]) * 5_000_000)
    pieces = list(gallery.zip(paths))
    assert max(map(len, pieces)) < 2_000_000
    with zipfile.ZipFile(io.BytesIO(b"".join(pieces))) as archive:
        assert archive.namelist() == ["photo.jpg", "PHOTO (2).jpg", "Not included.txt"]
        assert archive.read("PHOTO (2).jpg") == paths[1].read_bytes()
        assert b"gone.jpg" in archive.read("Not included.txt")


def test_a_job_tells_its_time_left_and_the_watcher_rests_meanwhile(monkeypatch):
    clock, runner, seen = SimpleNamespace(now=0), jobs.Jobs(), []
    monkeypatch.setattr(jobs, "time", SimpleNamespace(monotonic=lambda: clock.now))
    watching = threading.Event()

    def watch(stop):
        watching.set()
        stop.wait()
        watching.clear()
        yield

    def work():
        seen.append(watching.is_set())
        for clock.now, done in ((0, 100), (1, 110), (10, 200)):
            runner.report("Indexing", done, 1000)
            seen.append(runner.job.seconds_left)
        return jobs.Outcome("Done.")

    runner.watch(watch)
    try:
        wait_for(watching.is_set)
        runner.start("Reading", work)
        wait_for(lambda: runner.outcomes and watching.is_set())
    finally:
        runner.close()
    assert seen == [False, None, None, 80]
