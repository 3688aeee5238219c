"""What is not a photo never stops a run."""

import errno
import os
import shutil

import pytest

from facesearch.indexer import files
from facesearch.indexing.workers import local as workers


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that indexing opens."""
    names, real = [], files.open_file
    monkeypatch.setattr(files, "open_file", lambda p: names.append(os.path.basename(p)) or real(p))
    return names


def test_bad_files_are_skipped_with_reasons_and_not_read_again_until_they_change(run, two, opened):
    jpeg = (two / "hopper.jpg").read_bytes()
    bad = {
        "empty.jpg": b"",
        "text.png": b"hello",
        "stub.jpg": jpeg[:40],
        "third.jpg": jpeg[: len(jpeg) // 4],
    }
    for name, content in {**bad, "notes.txt": b"no photo", "stub2.jpg": jpeg[:40]}.items():
        (two / name).write_bytes(content)
    outcome = run("index", two)
    assert outcome.status == 0 and "skipped 5 files" in outcome.err
    skipped = run.skipped()
    assert skipped["empty.jpg"] == "empty file" and "not a photo" in skipped["text.png"]
    assert all("damaged JPEG" in skipped[name] for name in ("stub.jpg", "stub2.jpg", "third.jpg"))
    assert f"{two / 'empty.jpg'}: empty file" in run("status").out
    opened.clear()
    (two / "third.jpg").write_bytes(jpeg + b"whole")
    (two / "text.png").unlink()
    assert run.changes() == {"added": 1}
    assert {*opened} == {b"third.jpg"}
    assert sorted(run.skipped()) == ["empty.jpg", "stub.jpg", "stub2.jpg"]


@pytest.mark.parametrize("call", ["open", "scandir"])
def test_what_is_unreadable_is_tried_again_and_loses_nothing(run, two, asked, monkeypatch, call):
    (two / "locked").mkdir()
    shutil.copy(asked, two / "locked")
    run.index(two)
    os.utime(two / "locked" / "asked.jpg")
    real = getattr(os, call)

    def refuse(path, *arguments, **options):  # permissions do not stop root, who may run the tests
        if b"locked" in os.fsencode(path):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(os, call, refuse)
        assert run.changes() == {}
        assert len(run.skipped()) == 1
        assert run.json("prune") == [{"files": 0, "photos": 0}]
    assert run.changes() == {}
    assert (run.skipped(), run.found(asked)) == ({}, ["asked.jpg", "hopper.jpg"])


def test_a_decoder_that_crashes_costs_that_file(run, two, hopper, tmp_path, monkeypatch):
    (tmp_path / "hook").mkdir()
    (tmp_path / "hook" / "sitecustomize.py").write_text(
        "import ctypes, sys\n"
        "sys.addaudithook(lambda event, details: event == 'open'"
        " and 'fatal' in str(details[0]) and ctypes.string_at(0))\n"
    )
    monkeypatch.syspath_prepend(tmp_path / "hook")
    monkeypatch.setattr(workers, "workers_on", lambda device: 1)
    for n in range(12):
        hopper.reduce(3).save(two / f"{n}{'-fatal' * (n == 5)}.jpg", quality=60 + n)
    assert run.index(two)["photos"] == 13
    assert run.skipped() == {"5-fatal.jpg": "the decoder crashed or hung on it"}


def test_hidden_system_and_special_files_are_passed_over(run, two):
    for name in (
        ".git",
        "@eaDir",
        ".thumbnails",
        ".Trash-1000",
        "$RECYCLE.BIN",
        "#recycle",
        "__MACOSX",
    ):
        (two / name).mkdir()
        shutil.copy(two / "hopper.jpg", two / name)
    (two / "._hopper.jpg").write_bytes(b"\0\5\x16\7")
    os.mkfifo(two / "pipe.jpg")
    (two / "device.jpg").symlink_to("/dev/zero")
    report = run.index(two)
    assert (report["photos"], report["skipped"]) == (2, 0)


def test_excludes_are_remembered_and_add_up(run, two, asked):
    for name in ("a/Screenshots", "b/private", "c/private"):
        (two / name).mkdir(parents=True)
        shutil.copy(two / "hopper.jpg", two / name / f"{name[0]}.jpg")
    run.index(two, "--exclude", "Screenshots/")
    assert run.found(asked) == ["b.jpg", "c.jpg", "hopper.jpg"]
    run.index(two, "--exclude", "b/priv*", "--exclude", "**/h*.jpg")
    run.index()
    assert run.found(asked) == ["c.jpg"]
    assert run.index(two, "--reset-excludes")["photos"] == 5


def test_links_are_followed_once_and_loops_end(run, two, tmp_path, asked):
    (outside := tmp_path / "outside").mkdir()
    shutil.copy(asked, outside)
    (two / "sub").mkdir()
    links = {"loop": two, "up": tmp_path, "sub/back": two, "out": outside, "out2": outside}
    for name, target in {
        **links,
        "self": "self",
        "alias.jpg": "hopper.jpg",
        "dead.jpg": "gone",
    }.items():
        (two / name).symlink_to(target)
    (outside / "home").symlink_to(two)
    run.index(two)
    assert run.found(asked) == ["asked.jpg", "hopper.jpg"]
    assert "leads nowhere" in run.skipped()["dead.jpg"]
