"""The page, in headless Chromium. FACESEARCH_SCREENSHOTS names a folder for pictures of it."""

import base64
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.browser import launch
from tests.helpers import copy_people, serving, side_by_side, tree
from tests.test_formats import heif

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
expect.set_options(timeout=30_000)
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def page(browser):
    """Fails a test if the page throws, opens an alert, or asks another host for anything."""
    faults, page = [], browser.new_page(viewport={"width": 1100, "height": 760})
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on(
        "request",
        lambda r: r.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(r.url),
    )
    yield page
    page.close()
    assert faults == []


def look(page, name):
    """Check that the view fits a phone and that its pictures load."""
    loaded = (
        "[...document.images].every(i => i.naturalWidth || i.getBoundingClientRect().top > 760)"
    )
    for width, scheme in ((375, "dark"), (1100, "light")):
        page.set_viewport_size({"width": width, "height": 760})
        page.emulate_media(color_scheme=scheme)
        for _ in range(300):
            if page.evaluate(loaded):
                break
            page.wait_for_timeout(100)
        assert page.evaluate(loaded)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("FACESEARCH_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{scheme}.png"))


def press(page, name):
    page.get_by_role("button", name=name).last.click()


def test_an_empty_gallery_says_how_to_start(page, db):
    with serving(db) as address:
        page.goto(address)
        expect(page.get_by_text("facesearch index")).to_be_visible()
        look(page, "empty")
    assert not db.exists()


def test_search_by_picking_and_pasting(page, db, two, asked, hopper, collins, tmp_path):
    (two / f"{MARKUP}.heic").write_bytes(heif(hopper.rotate(10)))
    side_by_side(collins, hopper).save(both := tmp_path / "both.png")
    (tmp_path / "note.txt").write_text("hello")
    with serving(db, two) as address:
        page.goto(address + "#search")
        page.locator("input[type=file]").set_input_files(tmp_path / "note.txt")
        expect(page.get_by_role("status")).to_contain_text("not a photo")
        page.locator("input[type=file]").set_input_files(both)
        press(page, "Face 1")
        expect(page.locator(".card")).to_have_text(["Almost certaincollins.jpg"])
        press(page, "Face 2")
        expect(page.locator(".card")).to_have_count(2)
        page.evaluate(
            """(data) => {
              const clipboardData = new DataTransfer();
              const bytes = Uint8Array.from(atob(data), c => c.charCodeAt(0));
              clipboardData.items.add(new File([bytes], "a.jpg"));
              dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
            }""",
            base64.b64encode(asked.read_bytes()).decode(),
        )
        expect(page.locator(".example")).to_have_count(2)
        look(page, "search")
        press(page, MARKUP)
        expect(page.locator("dialog img")).to_have_js_property("naturalWidth", 512)
        look(page, "photo")
        page.keyboard.press("Escape")
        expect(page.locator("dialog")).to_have_count(0)


def test_name_merge_correct_and_forget(page, db, real, folder, gallery):
    copy_people(real, folder, 12)
    with serving(db, folder) as address:
        page.goto(address)
        expect(page.locator(".person").first).to_be_visible()
        first, second, *rest = gallery.people.list()
        page.locator(".person a").first.focus()
        page.keyboard.press("Enter")
        page.get_by_label("Name", exact=True).fill(MARKUP)
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text(MARKUP)
        page.get_by_role("link", name="People").click()
        expect(page.locator(".person").first).to_contain_text(MARKUP)
        for number in (0, 1):
            page.get_by_role("checkbox").nth(number).check()
        look(page, "people")
        press(page, "Merge selected")
        press(page, "Merge")
        expect(page.locator(".person")).to_have_count(len(rest) + 1)
        merged = len(first.faces) + len(second.faces)
        assert len(gallery.people.show(MARKUP).faces) == merged

        shutil.copy(first.faces[-1].path, folder / "new.jpg")
        with open(folder / "new.jpg", "ab") as file:
            file.write(b"other bytes")
        gallery.index()
        page.locator(".person a").first.click()
        press(page, "Select suggested")
        look(page, "person")
        press(page, "Confirm")
        expect(page.locator(".suggested")).to_have_count(0)
        page.get_by_role("checkbox").first.check()
        press(page, "Not this person")
        expect(page.locator(".card")).to_have_count(merged)
        press(page, "Forget")
        page.locator("dialog").get_by_role("button", name="Forget").click()
        expect(page.locator(".person")).to_have_count(len(rest))
        assert not any(person.name for person in gallery.people.list())


def test_change_the_keeper_remove_a_copy_and_undo(page, db, two, hopper):
    hopper.reduce(2).save(two / "small.jpg")
    before = tree(two)
    with serving(db, two) as address:
        page.goto(address + "#duplicates")
        press(page, "Find copies")
        expect(page.locator(".keep")).to_contain_text("hopper.jpg")
        look(page, "duplicates")
        press(page, "Keep this one")
        expect(page.locator(".keep")).to_contain_text("small.jpg")
        press(page, "Move it anyway")
        press(page, "Move 1 copy")
        page.locator("dialog").get_by_role("button", name="Move").click()
        expect(page.get_by_role("status")).to_contain_text("Moved 1 file")
        assert (two / "small.jpg").exists() and not (two / "hopper.jpg").exists()
        press(page, "Undo")
        expect(page.get_by_role("status")).to_contain_text("Restored 1 file")
    assert tree(two) == before


def test_the_library_refreshes_and_shows_what_is_skipped_or_offline(page, db, two, asked, tmp_path):
    (tmp_path / "usb").mkdir()
    shutil.copy(asked, tmp_path / "usb")
    with serving(db, two, tmp_path / "usb") as address:
        shutil.rmtree(tmp_path / "usb")
        (two / f"{MARKUP}.jpg").touch()
        page.goto(address + "#library")
        expect(page.get_by_text("offline").first).to_be_visible()
        press(page, "Refresh")
        expect(page.get_by_role("listitem").last).to_contain_text(f"{MARKUP}.jpgempty file")
        look(page, "library")
