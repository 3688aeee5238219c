"""A pass through each view in Firefox."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browsing import cells, follow, pick_folder, press, told, type_name, until, watched_page
from tests.helpers import serving

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed")


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        # This channel drives an ordinary Firefox, through WebDriver BiDi.
        browser = playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX)
        with browser, watched_page(browser) as opened:
            yield opened


def shows(page, selector):
    until(page, f"document.querySelector('{selector}')?.naturalWidth > 0")


def test_each_view(page, db, two, asked, gallery):
    shutil.copy(two / "hopper.jpg", two / "hopper copy.jpg")
    with serving(db) as address:
        page.goto(address)
        press(page, "Choose a folder")
        pick_folder(page, two)
        told(page, "The library has 3 photo files")
        cells(page).first.click()
        shows(page, ".frame img")
        page.keyboard.press("ArrowRight")
        expect(page.locator(".panel")).to_contain_text("2 identical files")
        press(page, "This is…")
        type_name(page, "Grace")
        expect(page.locator(".face-row")).to_contain_text("Grace")
        page.keyboard.press("Escape")
        follow(page, "Search")
        page.locator("input[type=file]").set_input_files(asked)
        expect(page.locator("h1")).to_have_text("Grace")
        shows(page, ".thumbnail")
        follow(page, "People")
        page.get_by_role("link", name="Grace, 1 photo").click()
        shows(page, ".thumbnail")
        follow(page, "Review")
        expect(page.get_by_text("Nothing to review")).to_be_visible()
        follow(page, "Duplicates")
        press(page, "Look for copies")
        follow(page, "Compare")
        shows(page, ".frame img")
        press(page, "Close")
        follow(page, "Held files")
        expect(page.get_by_text("Nothing is held")).to_be_visible()
        follow(page, "Library")
        expect(page.locator(".figures dd").first).to_have_text("3")
    assert gallery.people.show("Grace").photos == 1
