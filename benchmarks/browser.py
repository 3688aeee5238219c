"""The page and its API on a large gallery."""

import shutil
import tempfile
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import numpy as np
from PIL import Image
from playwright.sync_api import Browser, Playwright, ViewportSize, sync_playwright

from benchmarks.synthetic import fill, signatures
from benchmarks.timing import seconds, server, show
from facesearch import Gallery
from facesearch.results import Summary

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
_WINDOW: ViewportSize = {"width": 1440, "height": 900}
_CAMERA_PHOTOS, _CAMERA_SIZE = 30, (4000, 3000)
_FACES_EACH, _NAMED = 20, 200
_FIRST_SCREEN = """(selector) => new Promise(done => {
  let laidOut = 0;
  const look = () => {
    const shown = [...document.images].filter(i => i.getBoundingClientRect().top < innerHeight);
    if (document.querySelector(selector)) laidOut ||= performance.now();
    if (laidOut && shown.every(i => i.naturalWidth)) done([laidOut, performance.now()]);
    else setTimeout(look, 10);
  };
  look();
})"""


def launch(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)


def _query_seconds(address: str, photo: bytes) -> float:
    url = urlsplit(address)
    with closing(HTTPConnection(url.netloc)) as connection:

        def ask() -> None:
            connection.request("POST", f"/api/query?{url.query}", photo)
            answer = connection.getresponse()
            assert answer.read() and answer.status == 200

        return seconds(ask, 500)


def _camera_photos(folder: Path, rng: np.random.Generator) -> None:
    """Large JPEGs that are newer than any generated photo, each with an identical copy."""
    grain = rng.integers(12, size=(*_CAMERA_SIZE[::-1], 3), dtype=np.uint8)
    for number in range(_CAMERA_PHOTOS):
        colours = rng.integers(240, size=(6, 8, 3), dtype=np.uint8)
        file = folder / f"IMG_20260704_1200{number:02}.jpg"
        Image.fromarray(cv2.resize(colours, _CAMERA_SIZE) + grain).save(file, quality=92)
        shutil.copy(file, file.with_stem(f"{file.stem} copy"))


def _first_screen(browser: Browser, address: str, selector: str) -> list[int]:
    """Milliseconds until the view is laid out, and until each picture in sight has loaded."""
    with browser.new_page(viewport=_WINDOW) as tab:
        tab.goto(address, wait_until="commit")
        return list(map(round, tab.evaluate(_FIRST_SCREEN, selector)))


def _time_views(browser: Browser, address: str, person: Summary, gallery: Gallery) -> None:
    def visit(name: str, place: str, selector: str) -> None:
        laid_out, first = _first_screen(browser, f"{address}#/{place}", selector)
        _, again = _first_screen(browser, f"{address}#/{place}", selector)
        gallery.people.hide(person.id, hidden=False)  # Any edit voids the server's lists.
        _, edited = _first_screen(browser, f"{address}#/{place}", selector)
        show(name, laid_out_ms=laid_out, first_ms=first, again_ms=again, after_an_edit_ms=edited)

    visit("Photos", "photos", ".thumbnail")
    visit("Photos, filtered", f"photos?without={person.id}&to=2020", ".thumbnail")
    visit("Viewer", f"photos?photo={gallery.browse.timeline().months[0].photos[0]}", ".frame img")
    visit("People", "people", ".tile")
    visit("Person", f"people/{person.id}", ".thumbnail")
    visit("Search", "search", ".strip img")
    visit("Search by name", f"search?person={person.id}", ".thumbnail")
    visit("Review", "review", ".close-up")
    visit("Library", "library", ".figures")
    with browser.new_page() as tab:
        tab.goto(f"{address}#/duplicates")
        tab.get_by_role("button", name="Look for copies").click()
        tab.locator(".copy").first.wait_for(timeout=0)
    visit("Duplicates", "duplicates", ".copy img")


def page(photo: Path, size: int = 100_000) -> None:
    """Time each view's first screen, and a query of PHOTO, among generated faces.

    The newest photos are 12-megapixel files. The rest are offline, and shown by their faces.
    """
    rng, content = np.random.default_rng(0), photo.read_bytes()
    with tempfile.TemporaryDirectory() as scratch, Gallery(Path(scratch, "db")) as gallery:
        faces = signatures(gallery._recogniser.model, rng, np.arange(size) // _FACES_EACH)
        fill(gallery, rng.permutation(faces), gallery.faces(content)[0].crop)
        (folder := Path(scratch, "camera")).mkdir()
        _camera_photos(folder, rng)
        gallery.index(folder)
        people = gallery.people.summaries()
        for person in people[:_NAMED]:
            gallery.people.name(person.id, f"Person {person.id}")
        show("Gallery", photos=gallery.status().photos, people=len(people))
        with (
            sync_playwright() as playwright,
            launch(playwright) as browser,
            server(gallery.folder) as address,
        ):
            _time_views(browser, address, people[0], gallery)
            api = _query_seconds(address, content)
        library = seconds(lambda: gallery.query(content), 500)
        show("Warm query", api_ms=1e3 * api, library_ms=1e3 * library, ratio=api / library)
