import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from facesearch import Gallery
from tests.helpers import MANY, Command, contents, portraits

# Some systems have no build of these.
NEEDS = {
    "torch": (
        "detector_training",
        "layerwise",
        "muon",
        "networks",
        "paper",
        "side_by_side",
        "training",
    ),
    "ray": ("cluster",),
}
collect_ignore = [
    f"test_{name}.py" for module, names in NEEDS.items() if not find_spec(module) for name in names
]


@pytest.fixture(autouse=True)
def _own_gallery(tmp_path, monkeypatch):
    """No test may touch the user's own gallery."""
    monkeypatch.setenv("FACESEARCH_DB", str(tmp_path / "db"))


@pytest.fixture
def db(tmp_path):
    return tmp_path / "db"


@pytest.fixture
def run(capfdbinary):
    return Command(capfdbinary)


@pytest.fixture
def gallery(db):
    with Gallery(db) as opened:
        yield opened


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    return tmp_path / "photos"


@pytest.fixture(scope="session")
def hopper():
    return portraits()["hopper"]


@pytest.fixture(scope="session")
def collins():
    return portraits()["collins"]


@pytest.fixture
def two(folder, hopper, collins):
    """A folder with a photo of each of two people."""
    hopper.save(folder / "hopper.jpg", quality=92)
    collins.save(folder / "collins.jpg", quality=92)
    return folder


@pytest.fixture
def asked(tmp_path, hopper):
    """A photo of Hopper that is in no gallery."""
    hopper.crop((60, 20, 460, 460)).save(tmp_path / "asked.jpg", quality=90)
    return tmp_path / "asked.jpg"


@pytest.fixture(scope="session")
def many(tmp_path_factory):
    """Enough photos for a run to be stopped part way, and what a clean run stores of them."""
    folder = tmp_path_factory.mktemp("many")
    for n in range(MANY):
        portrait = list(portraits().values())[n % 2]
        portrait.crop((n % 30, n // 30, 500, 500)).save(folder / f"{n}.jpg")
    with Gallery(tmp_path_factory.mktemp("db")) as gallery:
        gallery.index(folder)
    return folder, contents(gallery.folder)


@pytest.fixture(scope="session")
def tinted(tmp_path_factory, hopper):
    """A folder for each of 36 made-up people: one face, under each person's patches of colour."""
    folder, rng = tmp_path_factory.mktemp("tinted"), np.random.default_rng(0)
    face = np.asarray(hopper.convert("L").crop((120, 50, 420, 400)).reduce(2))
    for person in range(36):
        (folder / str(person)).mkdir()
        tint = cv2.resize(rng.uniform(-25, 25, (14, 12)), face.shape[::-1])[..., None] * (1, 0, -1)
        for photo in range(5):
            pixels = (face[..., None] + tint + rng.normal(0, 4, tint.shape)).clip(0, 255)
            path = folder / str(person) / f"{photo}.jpg"
            Image.fromarray(pixels.astype(np.uint8)).save(path, quality=95)
    return folder


@pytest.fixture(scope="session")
def real():
    """Real photos of many people, which the project cannot ship."""
    if not (path := os.environ.get("FACESEARCH_TEST_PHOTOS")):
        pytest.skip("FACESEARCH_TEST_PHOTOS is not set")
    return Path(path).resolve()


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    from benchmarks.browser import launch

    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright, launch(playwright) as browser:
        yield browser


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, which is where the page's folder picker starts."""
    (tmp_path / "home").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))


@pytest.fixture
def page(chromium, home):
    from tests.browsing import watched_page

    with watched_page(chromium) as opened:
        yield opened
