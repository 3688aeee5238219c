"""The page and its API on a large gallery."""

import shutil
import tempfile
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import Browser, Playwright, sync_playwright

from benchmarks.synthetic import fill, signatures
from benchmarks.timing import seconds, server, show
from facesearch import Gallery

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
_FIRST_SCREEN = """new Promise(done => {
  const look = () => {
    const shown = [...document.images].filter(i => i.getBoundingClientRect().top < innerHeight);
    if (shown.length && shown.every(i => i.naturalWidth)) done(performance.now());
    else setTimeout(look, 5);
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


def page(photo: Path, size: int = 100_000) -> None:
    """Time the page's first screen, and a query of PHOTO, among generated faces."""
    rng, content = np.random.default_rng(0), photo.read_bytes()
    with tempfile.TemporaryDirectory() as scratch, Gallery(scratch) as gallery:
        faces = signatures(gallery._recogniser.model, rng, rng.integers(0, size // 20, size))
        fill(gallery, faces, gallery.faces(content)[0].crop)
        people = len(gallery.people.list(faces=False))
        with server(gallery.folder) as address:
            with sync_playwright() as playwright, launch(playwright) as browser:
                tab = browser.new_page()
                for visit in ("as the server starts", "later"):
                    tab.goto(address)
                    waited = float(tab.evaluate(_FIRST_SCREEN))
                    show(f"First screen {visit}", people=people, ms=waited)
                tab.mouse.wheel(0, 100_000)
                tab.locator(".person").nth(150).wait_for()
            api = _query_seconds(address, content)
        library = seconds(lambda: gallery.query(content), 500)
        show("Warm query", api_ms=1e3 * api, library_ms=1e3 * library, ratio=api / library)
