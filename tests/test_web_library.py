"""Starting from nothing, and looking after the folders, on the page."""

import shutil
import subprocess

from playwright.sync_api import expect

from facesearch import Gallery
from tests.browsing import (
    MARKUP,
    cells,
    follow,
    look,
    pick_folder,
    press,
    question,
    told,
    type_name,
)
from tests.helpers import MANY, fill_disk, serving, small_disk, tree


def figure(page, name):
    return page.locator(".figures div", has_text=name).locator("dd")


def test_a_newcomer_picks_a_folder_and_looks_after_it(page, db, two, gallery, asked, tmp_path):
    (two / "private").mkdir()
    shutil.copy(asked, two / "private")
    (two / f"{MARKUP}.jpg").touch()
    before = tree(two)
    with serving(db) as address:
        page.goto(address)
        expect(page.get_by_text("Where are your photos?")).to_be_visible()
        look(page, "welcome")
        press(page, "Choose a folder")
        pick_folder(page, tmp_path / "absent")
        expect(question(page).get_by_role("alert")).to_contain_text("No such file or directory")
        assert not db.exists()
        press(page, "Computer")
        for part in two.parts[1:]:
            press(question(page).get_by_role("list"), part)
            expect(page.locator(".trail button").last).to_have_text(part)
        look(page, "picker")
        press(page, "Add this folder")
        told(page, "The library has 3 photo files. 1 file could not be read")
        expect(cells(page)).to_have_count(3)
        assert tree(two) == before

        follow(page, "Library")
        expect(page.get_by_role("list", name="Skipped files")).to_contain_text(f"{MARKUP}.jpg")
        press(page, "Exclude a folder…")
        pick_folder(page, two / "private")
        press(page, "Exclude")
        expect(figure(page, "Photo files")).to_have_text("2")
        for number in range(5):
            shutil.copy(two / "hopper.jpg", two / f"{number}.jpg")
        (two / "collins.jpg").rename(tmp_path / "collins.jpg")
        press(page, "Refresh")
        told(page, "The library has 6 photo files: 4 more than before")
        expect(page.get_by_role("list", name="Missing files")).to_have_text(f"{two}/collins.jpg")
        look(page, "library")
        press(page, "Clear them…")
        press(page, "Clear")
        expect(figure(page, "Missing")).to_have_text("0")
        told(page, "Cleared the missing files")
        press(page, "Include again")
        expect(figure(page, "Photo files")).to_have_text("7")
        told(page, "1 more than before")
        press(page, "Remove")
        press(question(page), "Remove")
        expect(page.get_by_text("Where are your photos?")).to_be_visible()
    assert gallery.status().folders == [] and (two / "private" / "asked.jpg").exists()


def test_faces_show_while_indexing_and_a_stop_is_told_of(page, db, many, gallery):
    with serving(db, watch=True) as address:
        page.goto(address)
        press(page, "Choose a folder")
        pick_folder(page, many[0])
        expect(page.locator(".newest img").first).to_be_visible()
        expect(page.get_by_role("region", name="Progress")).to_contain_text(f"of {MANY}")
        press(page, "Stop")
        expect(
            page.get_by_text("not read yet, so photos and people may be missing")
        ).to_be_visible()
        assert 0 < gallery.status().pending < MANY
        press(page, "Continue")
        expect(page.get_by_role("region", name="Progress")).to_be_visible()
    expect(page.get_by_role("alert").first).to_contain_text("facesearch does not answer")
    expect(page.get_by_role("region", name="Progress")).to_have_count(0)


def test_an_unmounted_drive_is_offline_and_keeps_its_faces(page, db, two, asked, tmp_path):
    with small_disk(tmp_path / "usb", 4) as drive:
        shutil.copy(asked, drive / "IMG-20190704-WA0001.jpg")
        with serving(db, two, drive) as address:
            page.goto(address)
            expect(cells(page)).to_have_count(3)
            subprocess.run(["umount", drive], check=True)
            expect(page.get_by_text("1 folder is offline")).to_be_visible()
            page.reload()
            expect(cells(page).first.locator("img")).to_have_js_property("naturalWidth", 96)
            cells(page).first.click()
            expect(page.get_by_text("This photo is offline")).to_be_visible()
            press(page, "Download")
            told(page, "it is offline")
            look(page, "offline")


def test_a_full_disk_refuses_an_edit_and_loses_nothing(page, two, tmp_path):
    with small_disk(tmp_path / "disk", 16) as disk, serving(disk / "db", two) as address:
        page.goto(address)
        cells(page).first.click()
        fill_disk(disk)
        for expected in ("The disk that holds the library is full", "Moved 1 face to Grace"):
            press(page, "This is…")
            type_name(page, "Grace")
            told(page, expected)
            (disk / ".filler").unlink(missing_ok=True)
        told(page, "is full")  # An error stays until it is dismissed.
        with Gallery(disk / "db") as gallery:
            assert [person.name for person in gallery.people.list()] == ["Grace"]
