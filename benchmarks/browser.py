"""The page and its API on a large gallery."""

import shutil
import tempfile
from pathlib import Path

import httpx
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


def page(photo: Path, size: int = 100_000) -> None:
    """Time the page's first screen, and a query of PHOTO, among generated faces."""
    rng, content = np.random.default_rng(0), photo.read_bytes()
    with tempfile.TemporaryDirectory() as scratch, Gallery(scratch) as gallery:
        faces = signatures(gallery.context.model, rng, rng.integers(0, size // 20, size))
        fill(gallery, faces, gallery.faces(content)[0].crop)
        people = len(gallery.people.list(faces=False))
        with server(gallery.folder) as address, sync_playwright() as playwright:
            tab = launch(playwright).new_page()
            for visit in ("as the server starts", "later"):
                tab.goto(address)
                show(f"First screen {visit}", people=people, ms=float(tab.evaluate(_FIRST_SCREEN)))
            tab.mouse.wheel(0, 100_000)
            tab.locator(".person").nth(150).wait_for()
            tab.close()
            with httpx.Client(trust_env=False) as client:
                url = address.replace("/?", "/api/query?")
                api = seconds(lambda: client.post(url, content=content).raise_for_status(), 60)
        library = seconds(lambda: gallery.query(content), 60)
        show("Warm query", api_ms=1e3 * api, library_ms=1e3 * library, ratio=api / library)
