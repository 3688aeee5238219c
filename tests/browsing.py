"""Drives the page as a user would. FACESEARCH_SCREENSHOTS names a folder for pictures of it."""

import os
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

expect.set_options(timeout=30_000)
MARKUP = "<img src=x onerror=alert(1)>"
AXE = Path(__file__).parent.parent / "node_modules" / "axe-core" / "axe.min.js"  # from `npm ci`
WIDE, NARROW, HEIGHT = 1200, 360, 760
_SETTLED = """() => !document.querySelector(".loading") && [...document.images].every(
    image => image.complete || image.getBoundingClientRect().top > innerHeight)"""
_FAULTS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(found => ["serious", "critical"].includes(found.impact))
    .map(found => `${found.id}: ${found.nodes[0].html} ${found.nodes[0].failureSummary}`)"""
_SPILLS = """[document.documentElement, ...document.querySelectorAll("dialog[open]")]
    .some(element => element.scrollWidth > element.clientWidth)"""


@contextmanager
def watched_page(browser):
    """Fails a test if a tab throws, opens an alert, or asks another host for anything."""
    faults = []
    context = browser.new_context(viewport={"width": WIDE, "height": HEIGHT})
    context.on("weberror", lambda fault: faults.append(fault.error.message))
    context.on("dialog", lambda dialog: faults.append(dialog.message))
    own = ("http://127.0.0.1:", "data:")  # A video's controls are drawn from data addresses.
    context.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
    try:
        yield context.new_page()
    finally:
        context.close()
    assert faults == []


def until(page, script):
    """As Playwright's `wait_for_function`, which the page's policy against `eval` forbids."""
    for _ in range(600):
        if page.evaluate(script):
            return
        page.wait_for_timeout(50)
    raise AssertionError(f"never true: {script}")


def look(page, name):
    """Check a screen in a narrow dark window and in a wide light one: it fits, and passes axe."""
    if AXE.exists() and not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    for width, scheme in ((NARROW, "dark"), (WIDE, "light")):
        page.set_viewport_size({"width": width, "height": HEIGHT})
        page.emulate_media(color_scheme=scheme)
        until(page, f"!{_SPILLS}")
        until(page, _SETTLED)
        if folder := os.environ.get("FACESEARCH_SCREENSHOTS"):
            page.wait_for_timeout(400)
            page.screenshot(path=Path(folder, f"{name}-{scheme}.png"))
        if AXE.exists():
            faults = page.evaluate(_FAULTS)
            assert not faults, faults


def button(within, name):
    return within.get_by_role("button", name=name, exact=isinstance(name, str)).last


def press(within, name):
    button(within, name).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def question(page):
    return page.locator("dialog.question")


def told(page, text):
    expect(page.get_by_role("region", name="Notices")).to_contain_text(text)


def cells(page):
    return page.locator(".cell > a")


def pick_folder(page, path):
    question(page).get_by_label("Folder", exact=True).fill(str(path))
    page.keyboard.press("Enter")


def type_name(page, name):
    question(page).get_by_role("combobox").fill(name)
    page.keyboard.press("Enter")
