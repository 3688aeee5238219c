"""A pass through each view in Firefox, which Playwright cannot drive unless it is its own build."""

import shutil

import pytest
from marionette_driver import Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.helpers import serving

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed")
PATIENCE = 30  # seconds


class Tab:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector, text=""):
        """Waits for an element that holds this text, and for a picture, until it has loaded."""
        script = """return [...document.querySelectorAll(arguments[0])].findLast(
            (one) => one.textContent.includes(arguments[1]) && one.naturalWidth !== 0)"""
        return Wait(self.driver, PATIENCE).until(
            lambda driver: driver.execute_script(script, [selector, text]),
            message=f"no {selector} with {text!r}",
        )

    def click(self, text):
        self.find("a, button:not([aria-disabled=true])", text).click()

    def type(self, keys):
        self.driver.actions.sequence("key", "keyboard").send_keys(keys).perform()


@pytest.fixture
def tab(tmp_path, home):
    log = str(tmp_path / "firefox.log")
    driver = Marionette(bin=FIREFOX, headless=True, port=0, gecko_log=log, workspace=str(tmp_path))
    try:
        driver.start_session({"strictFileInteractability": False})  # The file field is hidden.
        yield Tab(driver)
    finally:
        driver.quit(in_app=False)
        driver.cleanup()


def test_each_view(tab, db, two, asked, gallery):
    shutil.copy(two / "hopper.jpg", two / "hopper copy.jpg")
    with serving(db) as address:
        tab.driver.navigate(address)
        tab.click("Choose a folder")
        tab.find(".trail button")
        tab.find(".question input").click()
        tab.driver.execute_script("document.activeElement.select()")
        tab.type(f"{two}{Keys.ENTER}")
        tab.find(".notice", "The library has 3 photo files")
        tab.find(".heading", "2 photos")
        tab.find(".cell > a[data-home]").click()
        tab.find(".frame img")
        tab.type(Keys.ARROW_RIGHT)
        tab.find(".screen-bar", "collins.jpg")
        tab.type(Keys.ARROW_LEFT)
        tab.find(".panel", "2 identical files")
        tab.click("This is…")
        tab.find(".question input").send_keys(f"Grace{Keys.ENTER}")
        tab.find(".face-row", "Grace")
        tab.type(Keys.ESCAPE)
        tab.find("body:not(:has(dialog))")
        tab.click("Search")
        tab.find("input[type=file]").send_keys(str(asked))
        tab.find("h1", "Grace")
        tab.find(".thumbnail")
        tab.click("People")
        tab.find(".tile", "Grace").click()
        tab.find(".thumbnail")
        tab.click("Review")
        tab.find("h2", "Nothing to review")
        tab.click("Duplicates")
        tab.click("Look for copies")
        tab.click("Compare")
        assert tab.find(".frame img").rect["height"] > 100
        tab.driver.go_back()
        tab.find("body:not(:has(dialog))")
        tab.click("Held files")
        tab.find("h2", "Nothing is held")
        tab.click("Library")
        tab.find(".figures", "Photo files3")
    assert gallery.people.show("Grace").photos == 1
