"""The gallery follows the disk."""

import os
import shutil
from unicodedata import normalize

import pytest

from facesearch.indexer import scan
from facesearch.indexing.workers.local import Workers
from tests.helpers import bind_mount


@pytest.fixture
def named(run, two, asked, monkeypatch):
    """An indexed folder in which Hopper is named, after which nothing may be analysed again."""
    run.index(two)
    run.json("people", "name", asked, "Grace")
    monkeypatch.setattr(Workers, "submit", lambda *_: pytest.fail("a photo was analysed again"))
    return two


def grace(run):
    return run("find", "Grace").out.splitlines()


def test_added_deleted_and_overwritten_files(run, two, asked, collins):
    run.index(two)
    shutil.copy(asked, two)
    assert run.changes() == {"added": 1}
    (two / "hopper.jpg").unlink()
    assert run.found(asked) == ["asked.jpg"]
    assert run.changes() == {"missing": 1}
    collins.save(two / "asked.jpg", quality=70)
    assert run.found(asked) == []
    assert run.changes() == {"added": 1}
    assert run.found(two / "collins.jpg") == ["asked.jpg", "collins.jpg"]
    assert run.json("prune") == [{"files": 1, "photos": 2}]
    assert run.status()["faces"] == 2


def test_an_overwrite_that_keeps_size_and_time_is_seen(run, folder, asked, hopper, collins):
    hopper.resize((400, 400)).save(path := folder / "a.bmp")
    run.index(folder)
    before = path.stat()
    collins.resize((400, 400)).save(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (run.changes(), run.found(asked)) == ({"added": 1}, [])


def test_moves_renames_copies_and_swaps_cost_no_analysis(run, named):
    (named / "2020").mkdir()
    (named / "hopper.jpg").rename(moved := named / "2020" / "gran.jpg")
    assert (run.changes(), grace(run)) == ({"moved": 1}, [str(moved)])
    shutil.copy(moved, named / "copy.jpg")
    assert (run.changes(), len(grace(run))) == ({}, 2)
    (named / "copy.jpg").rename(named / "x")
    (named / "collins.jpg").rename(named / "copy.jpg")
    (named / "x").rename(named / "collins.jpg")
    assert "added" not in run.changes()
    assert grace(run) == [str(moved), str(named / "collins.jpg")]


def test_a_moved_root_is_followed(run, named, tmp_path, asked):
    named.rename(elsewhere := tmp_path / "elsewhere")
    assert run.changes(elsewhere) == {"moved": 2}
    assert grace(run) == [str(elsewhere / "hopper.jpg")]
    assert run.json("remove", named) == [{"files": 0, "photos": 0}]
    assert [folder["path"] for folder in run.status()["folders"]] == [str(elsewhere)]


def test_a_card_that_was_copied_and_ejected_is_read_when_it_returns(run, two, tmp_path, asked):
    run.index(two)
    shutil.copytree(two, tmp_path / "imported")
    two.rename(away := tmp_path / "away")
    run.index(tmp_path / "imported")
    shutil.copy(asked, away)
    away.rename(two)
    assert run.changes() == {"added": 1}


@pytest.mark.parametrize(("typed", "stored"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_an_exclude_matches_either_unicode_form(run, two, asked, typed, stored):
    (private := two / normalize(stored, "Privé")).mkdir()
    shutil.copy(asked, private)
    assert run.index(two, "--exclude", normalize(typed, "Privé"))["photos"] == 2


def test_an_unmounted_bind_mount_is_offline_and_survives_prune(run, two, tmp_path, asked):
    (disk := tmp_path / "disk").mkdir()
    (two / "hopper.jpg").rename(disk / "hopper.jpg")
    with bind_mount(disk, two / "my disk"):
        run.index(two)
        run.json("people", "name", asked, "Grace")
    assert run.json("prune") == [{"files": 0, "photos": 0}]
    assert [(m["person"], m["offline"]) for m in run.matches(asked)] == [("Grace", True)]


@pytest.mark.parametrize("leaves_a_folder", [False, True])
def test_an_absent_or_empty_root_is_offline(run, named, tmp_path, asked, leaves_a_folder):
    named.rename(tmp_path / "unplugged")
    if leaves_a_folder:
        named.mkdir()
    for arguments in ((), (named,)):
        report = run.index(*arguments)
        assert (report["photos"], report["missing"], report["offline"]) == (2, 0, [str(named)])
    assert run.json("prune") == [{"files": 0, "photos": 0}]
    assert [(m["person"], m["offline"]) for m in run.matches(asked)] == [("Grace", True)]
    assert "(offline)" in run("query", asked, "--html", tmp_path / "s.html").out
    assert "(offline)" in run("status").out
    (tmp_path / "unplugged").rename(named)
    assert (run.changes(), run.matches(asked)[0]["offline"]) == ({}, False)


def test_a_copy_from_an_offline_drive_does_not_drop_its_path(run, named, tmp_path):
    (local := tmp_path / "local").mkdir()
    shutil.copy(named / "hopper.jpg", local)
    named.rename(tmp_path / "unplugged")
    assert run.changes(local) == {}
    assert len(grace(run)) == 2


def test_a_folder_that_goes_and_returns_costs_no_names(run, named, tmp_path):
    (named / "drive").mkdir()
    (named / "hopper.jpg").rename(named / "drive" / "hopper.jpg")
    run.index()
    (named / "drive").rename(tmp_path / "unplugged")
    assert (run.changes(), grace(run)) == ({"missing": 1}, [])
    (tmp_path / "unplugged").rename(named / "drive")
    assert run.json("prune") == [{"files": 0, "photos": 0}]
    assert len(grace(run)) == 1


def test_a_drive_below_a_root_goes_offline_and_survives_prune(run, named, tmp_path, asked):
    (drive := tmp_path / "drive").mkdir()
    (named / "hopper.jpg").rename(drive / "hopper.jpg")
    (named / "usb").symlink_to(drive)
    assert run.changes() == {"moved": 1}
    drive.rename(tmp_path / "unplugged")
    assert run.index()["offline"] == [str(named / "usb")]
    assert run.json("prune") == [{"files": 0, "photos": 0}]
    assert [(m["person"], m["offline"]) for m in run.matches(asked)] == [("Grace", True)]
    (tmp_path / "unplugged").rename(drive)
    assert (run.changes(), run.skipped()) == ({}, {})


@pytest.mark.parametrize("inner_first", [False, True])
def test_overlapping_roots_give_no_photo_twice(run, two, asked, tmp_path, inner_first):
    (inner := two / "inner").mkdir()
    shutil.copy(asked, inner)
    (tmp_path / "alias").symlink_to(two)
    for root in (inner, two, tmp_path / "alias")[:: 1 if inner_first else -1]:
        run.index(root)
    assert (run.index()["photos"], run.found(asked)) == (3, ["asked.jpg", "hopper.jpg"])


def test_a_folder_can_be_taken_out(run, two, asked, tmp_path):
    (inner := two / "in[ner]").mkdir()
    shutil.copy(asked, inner)
    run.index(two)
    assert run("remove", tmp_path / "other").refused("not in the gallery")
    assert run.json("remove", inner) == [{"files": 1, "photos": 1}]
    assert (run.changes(), run.found(asked)) == ({}, ["hopper.jpg"])
    assert run.json("remove", two) == [{"files": 2, "photos": 2}]
    assert run.status()["folders"] == []
    assert run("query", asked).refused("no faces")
    assert len(list(two.rglob("*.jpg"))) == 3


def test_a_linked_folder_can_be_taken_out(run, two, asked, tmp_path):
    (tmp_path / "drive").mkdir()
    shutil.copy(asked, tmp_path / "drive")
    (two / "usb").symlink_to(tmp_path / "drive")
    run.index(two)
    assert run.json("remove", two / "usb") == [{"files": 1, "photos": 1}]
    assert (run.changes(), run.found(asked)) == ({}, ["hopper.jpg"])


def test_the_scan_is_right_across_pages(run, folder, monkeypatch, hopper):
    monkeypatch.setattr(scan, "PAGE", 3)
    names = [
        "a.jpg",
        "a/b.jpg",
        "a-b/c.jpg",
        "a0.jpg",
        "a/a/a.jpg",
        "a b.jpg",
        "é.jpg",
        "Z.jpg",
        "z/z.jpg",
    ]
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        hopper.reduce(8).save(folder / name)
    assert run.index(folder)["photos"] == 9
    assert run.changes() == {}
    for name in names[::2]:
        (folder / name).unlink()
    assert run.changes() == {"missing": 5}


def test_a_gallery_inside_its_own_root_is_not_scanned(run, two):
    for _ in range(2):
        assert run.index(two, "--db", two / "db")["skipped"] == 0
    assert run.json("status", "--db", two / "db")[0]["pending"] == 0
