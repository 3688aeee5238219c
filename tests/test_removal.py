"""Copies are removed only on request, and can be had back."""

import json
import os
import shutil
import subprocess
import sys

import blake3
import pytest
from PIL import Image

from facesearch import FaceSearchError
from facesearch.duplicates import holding
from tests.helpers import tree

KILLED_APPLY = """
import os, sys
from facesearch.cli.main import main
from facesearch.duplicates import holding
move, left = holding._move, iter(range(int(sys.argv[2])))
holding._move = lambda *paths: os._exit(9) if next(left, None) is None else move(*paths)
main(["dedupe", sys.argv[1], "--apply"])
"""


@pytest.fixture
def copies(two, hopper):
    (two / "sub").mkdir()
    shutil.copy(two / "collins.jpg", two / "sub" / os.fsdecode(b"same \xe9\n.jpg"))
    hopper.reduce(2).save(two / "sub" / "small.jpg")
    hopper.convert("L").save(two / "grey.jpg")
    return two


def visible(folder):
    return sorted(p.name for p in tree(folder) if holding.NAME not in p.parts)


def test_apply_moves_what_the_report_said_and_undo_restores_it(run, copies, asked):
    before, report = tree(copies), run.json("dedupe", copies)
    assert run.json("dedupe", "--apply") == report
    assert visible(copies) == ["collins.jpg", "grey.jpg", "hopper.jpg"]
    assert (run.changes(), run.found(asked)) == ({}, ["grey.jpg", "hopper.jpg"])
    assert "Restored 2 files" in run("dedupe", "--undo").out
    assert tree(copies) == before and not (copies / holding.NAME).exists()
    assert len(run.found(asked)) == 3


def test_undo_overwrites_nothing_and_can_be_run_again(run, copies):
    before = tree(copies)
    run.json("dedupe", copies, "--apply")
    (copies / "sub" / "small.jpg").write_text("new")
    assert run("dedupe", "--undo").refused("small.jpg", "another file")
    assert (copies / "sub" / "small.jpg").read_text() == "new"
    shutil.move(copies / "sub" / "small.jpg", copies.parent)
    assert run("dedupe", "--undo").status == 0
    assert tree(copies) == before


@pytest.mark.parametrize("moves", [0, 1])
def test_undo_works_after_a_kill_half_way_with_no_gallery_and_a_moved_root(
    run, copies, db, moves, tmp_path
):
    before = {path.name: state for path, state in tree(copies).items()}
    assert subprocess.call([sys.executable, "-c", KILLED_APPLY, copies, str(moves)]) == 9
    assert len(visible(copies)) == 5 - moves
    shutil.rmtree(db)
    assert run("dedupe", copies.rename(tmp_path / "moved"), "--undo").status == 0
    assert {path.name: state for path, state in tree(tmp_path / "moved").items()} == before


@pytest.mark.parametrize("name", ["hopper.jpg", "sub/small.jpg"])
@pytest.mark.parametrize("change", ["overwritten", "deleted"])
def test_both_files_are_checked_just_before_a_move(gallery, copies, name, change):
    groups = gallery.duplicates.find(copies)
    (copies / name).write_bytes(b"other") if change == "overwritten" else (copies / name).unlink()
    moved = gallery.duplicates.apply(groups)
    assert [skipped.path.name for skipped in moved.skipped] == ["small.jpg"]
    assert gallery.duplicates.held() == moved.files and len(moved.files) == 1


def test_a_keeper_that_became_a_link_to_its_copy_is_seen(gallery, two):
    shutil.copy(two / "hopper.jpg", two / "second.jpg")
    groups = gallery.duplicates.find(two)
    (two / "hopper.jpg").unlink()
    (two / "hopper.jpg").symlink_to("second.jpg")
    assert gallery.duplicates.apply(groups).files == []


def test_names_pass_to_the_keeper(gallery, copies, asked):
    gallery.index(copies / "sub")
    gallery.people.name_from(asked, "Grace")
    gallery.duplicates.apply(gallery.duplicates.find(copies))
    gallery.prune()
    confirmed = [face.path.name for face in gallery.people.show("Grace").faces if face.confirmed]
    assert sorted(confirmed) == ["grey.jpg", "hopper.jpg"]


def test_another_keeper_can_be_chosen(gallery, copies):
    (group,) = [g for g in gallery.duplicates.find(copies) if g.keep.name == "hopper.jpg"]
    (chosen,) = gallery.duplicates.choose(group, copies / "sub" / "small.jpg")
    assert chosen.keep.name == "small.jpg" and not any(copy.removable for copy in chosen.copies)


def test_the_user_can_remove_a_doubtful_copy_or_leave_a_sure_one(gallery, copies):
    (copies / "grey.xmp").write_text("mine")
    (copies / "link.jpg").symlink_to("sub/small.jpg")
    duplicates, before = gallery.duplicates, tree(copies)
    groups = {group.keep.name: group for group in duplicates.find(copies)}
    with pytest.raises(FaceSearchError, match="a link points to it"):
        duplicates.decide(groups["hopper.jpg"], copies / "sub" / "small.jpg", remove=True)
    decided = [
        duplicates.decide(groups["hopper.jpg"], copies / "grey.jpg", remove=True),
        duplicates.decide(same := groups["collins.jpg"], same.copies[0].path, remove=False),
    ]
    assert decided[1].frees == 0
    assert [path.name for path in duplicates.apply(decided).files] == ["grey.jpg", "grey.xmp"]
    duplicates.undo()
    assert tree(copies) == before
    duplicates.apply(decided)
    assert len(duplicates.empty().files) == 2 and not (copies / holding.NAME).exists()


def test_emptying_is_explicit_and_spares_a_copy_whose_keeper_is_gone(run, copies):
    run.json("dedupe", copies, "--apply")
    assert run("dedupe", "--apply", "--empty-holding").refused("no other action")
    (copies / "hopper.jpg").unlink()
    assert run("dedupe", "--empty-holding").refused("small.jpg", "keeper is gone")
    assert sorted(path.name for path in tree(copies / holding.NAME)) == [
        "journal.json",
        "small.jpg",
    ]


def test_a_journal_cannot_reach_outside_its_folder(run, copies):
    run.json("dedupe", copies, "--apply")
    (journal,) = copies.rglob("journal.json")
    written = json.loads(journal.read_text())
    written["entries"][0]["path"] = "../../../hopper.jpg"
    journal.write_text(json.dumps(written))
    for action in ("--undo", "--empty-holding"):
        assert run("dedupe", action).refused("outside its folder")
    assert "hopper.jpg" in visible(copies)


def test_a_journal_of_format_1_is_undone_and_only_its_true_copies_are_erased(run, two, hopper):
    """That release also moved originals, such as one whose keeper is a conversion of it."""
    held = two / holding.NAME / "2026-01-01-000000-a" / "files"
    held.mkdir(parents=True)
    (two / "collins.jpg").rename(held / "original.jpg")
    Image.open(held / "original.jpg").save(two / "converted.webp")
    Image.open(two / "hopper.jpg").reduce(2).save(held / "small.jpg")

    def digest(path):
        return blake3.blake3(path.read_bytes()).hexdigest()

    entries = [
        {"path": name, "digest": digest(held / name), "keeper": digest(two / keeper)}
        for name, keeper in (("original.jpg", "converted.webp"), ("small.jpg", "hopper.jpg"))
    ]
    (held.parent / "journal.json").write_text(json.dumps({"format": 1, "entries": entries}))
    run.index(two)
    assert run("dedupe", "--empty-holding").refused("original.jpg", "another format")
    assert run("dedupe", "--undo").status == 0
    assert visible(two) == ["converted.webp", "hopper.jpg", "original.jpg"]


def test_undo_with_no_gallery_finds_what_is_held_in_a_linked_folder(run, two, db, tmp_path):
    (drive := tmp_path / "drive").mkdir()
    (two / "linked").symlink_to(drive)
    shutil.copy(two / "hopper.jpg", drive / "hopper copy.jpg")
    run.json("dedupe", two, "--apply")
    assert visible(drive) == []
    shutil.rmtree(db)
    assert "Restored 1 file" in run("dedupe", two, "--undo").out
    assert visible(drive) == ["hopper copy.jpg"]


def test_a_run_killed_before_its_journal_was_whole_is_cleared_away(run, two):
    (killed := two / holding.NAME / "2026-01-01-000000-a").mkdir(parents=True)
    (killed / "journal.partial").write_text('{"format"')
    assert run("dedupe", two, "--undo").status == 0
    assert not (two / holding.NAME).exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems limit a path's length sooner")
def test_a_copy_deeper_than_python_can_recurse_is_moved_and_put_back(run, two):
    deep = two
    for _ in range(1100):
        (deep := deep / "d").mkdir()
    try:
        shutil.copy(two / "hopper.jpg", deep)
        assert run("dedupe", two, "--apply").status == 0 and not (deep / "hopper.jpg").exists()
        assert run("dedupe", "--undo").status == 0 and (deep / "hopper.jpg").exists()
        assert not (two / holding.NAME).exists()
    finally:
        subprocess.run(["rm", "-rf", two], check=True)  # pytest's own cleaning would recurse


def test_an_offline_folder_is_never_all_clear(run, copies, tmp_path):
    run.json("dedupe", copies, "--apply")
    copies.rename(tmp_path / "unplugged")
    searched = run("dedupe", "--html", tmp_path / "sheet.html")
    assert "Not everything" in searched.out and f"{copies} is offline" in searched.err
    assert "is offline" in (tmp_path / "sheet.html").read_text()
    for action in ("--undo", "--empty-holding"):
        assert run("dedupe", action).refused("offline")


def test_too_little_memory_is_never_all_clear_and_is_not_remembered(run, copies, monkeypatch):
    def fail(*_):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr("facesearch.duplicates.judge.compare", fail)
        short = run("dedupe", copies)
    assert (
        short.status == 2 and "small.jpg was not compared: there is not enough memory" in short.err
    )
    assert "would move 2 copies" in run("dedupe").out
