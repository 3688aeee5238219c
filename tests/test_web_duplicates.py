"""Reviewing, moving and erasing copies on the page."""

import re
import shutil
import subprocess

from playwright.sync_api import expect

from tests.browsing import button, follow, look, press, question, told, until
from tests.helpers import serving, small_disk, tree


def card(page, name):
    return page.get_by_role("article", name=name, exact=True).last


def expect_fate(page, name, fate):
    expect(button(card(page, name), fate)).to_have_attribute("aria-pressed", "true")


def find(page, address):
    page.goto(address + "#/duplicates")
    press(page, "Look for copies")
    told(page, "of copies")


def move(page, label):
    press(page, re.compile(label))
    press(question(page), "Move")


def names(folder):
    return {path.name for path in folder.iterdir() if path.is_file()}


def test_choices_outlast_a_restart_and_are_what_is_done(page, db, two, hopper):
    hopper.reduce(2).save(two / "small.jpg")
    for number in (1, 2):
        shutil.copy(two / "collins.jpg", two / f"collins ({number}).jpg")
    before = tree(two)
    with serving(db, two) as address:
        find(page, address)
        expect_fate(page, "small.jpg", "Move")
        look(page, "duplicates")
        press(card(page, "collins (1).jpg"), "Keep")
        expect_fate(page, "collins (1).jpg", "Keep")
        page.get_by_role("link", name="Compare").last.click()
        expect(card(page, "small.jpg")).to_contain_text("256 × 300")
        look(page, "compare")
        page.keyboard.press("+")
        until(page, "document.querySelectorAll('.stage.zoomed').length == 2")
        press(page, "In place")
        page.keyboard.press("f")
        expect(page.locator(".panes article")).to_have_accessible_name("hopper.jpg")
        look(page, "compare-in-place")
        page.keyboard.press("f")
        press(page.locator(".panes"), "Keep only this")
        expect(question(page)).to_contain_text("more pixels than the file that stays")
        look(page, "loss")
        press(page, "Choose this anyway")
        expect_fate(page, "small.jpg", "Keep")

    with serving(db) as address:
        find(page, address)
        expect_fate(page, "hopper.jpg", "Move")
        expect(card(page, "hopper.jpg")).to_contain_text("more pixels")
        move(page, "Move 1 now")
        told(page, "Moved 1 copy")
        move(page, "Move 1 copy")
        expect(page.get_by_role("button", name="Move 1")).to_have_count(0)
        assert names(two) == {"small.jpg", "collins.jpg", "collins (1).jpg"}

        follow(page, "Held files")
        runs = page.locator("main section.card[aria-label*=moved]")
        expect(runs).to_have_count(2)
        look(page, "held")
        press(runs.filter(has_text="hopper.jpg"), "Put back")
        told(page, "Put back 1 file")
        assert "collins (2).jpg" not in names(two)
        expect(runs).to_have_count(1)
        press(page, "Erase…")
        press(page, "Erase for good")
        expect(page.get_by_text("Nothing is held")).to_be_visible()
    del before[two / "collins (2).jpg"]
    assert tree(two) == before


def test_changed_files_and_a_damaged_journal_are_told_of(page, db, two):
    for number in range(9):
        shutil.copy(two / "hopper.jpg", two / f"copy {number}.jpg")
    with serving(db, two) as address:
        find(page, address)
        expect_fate(page, "copy 0.jpg", "Move")
        for number in range(8):
            (two / f"copy {number}.jpg").write_bytes(b"changed")
        press(card(page, "copy 0.jpg"), "Keep only this")
        told(page, "it has changed since the search")
        move(page, "Move 9 copies")
        told(page, "Moved 1 copy")
        follow(page, "Held files")
        (journal,) = two.glob(".facesearch-holding/*/journal.json")
        shutil.copytree(journal.parent, damaged := journal.parent.with_name("damaged"))
        (damaged / "journal.json").write_text("{")
        page.reload()
        expect(page.get_by_role("list", name="8 files left out").locator("li")).to_have_count(8)
        expect(page.get_by_text("it is damaged")).to_be_visible()
        look(page, "held-damaged")
        press(page, "Put back")
        told(page, "Put back 1 file")
    assert (two / "copy 8.jpg").exists()


def test_a_read_only_disk_moves_nothing(page, db, two, tmp_path):
    with small_disk(tmp_path / "disk", 4) as disk:
        for name in ("a.jpg", "b.jpg"):
            shutil.copy(two / "hopper.jpg", disk / name)
        subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
        with serving(db, disk) as address:
            find(page, address)
            move(page, "Move 1 copy")
            told(page, "Read-only file system")
            expect_fate(page, "b.jpg", "Move")
        assert names(disk) == {"a.jpg", "b.jpg"}
