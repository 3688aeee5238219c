"""Memory while indexing, and the cost of a refresh."""

import os
import tempfile
from pathlib import Path

from benchmarks.synthetic import distinct_copy
from benchmarks.timing import FACESEARCH, measure, seconds, show
from facesearch import Gallery
from facesearch.datasets import list_photos


def upkeep(portraits: Path) -> None:
    """Peak memory for 5,000 and 50,000 photos of PORTRAITS, and a refresh of 100,000 files."""
    photos = list_photos(portraits)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "photos")

        def grow(start: int, end: int) -> None:
            for n in range(start, end):
                (folder / str(n // 500)).mkdir(parents=True, exist_ok=True)
                # Past 50,000 they are copies, which cost a refresh as much and indexing less.
                content = distinct_copy(photos, n % 50_000)
                (folder / str(n // 500) / f"{n}.jpg").write_bytes(content)

        for start, end in ((0, 5_000), (5_000, 50_000)):
            grow(start, end)
            time, memory = measure(
                *FACESEARCH, "index", folder, "--db", db := Path(scratch, str(end))
            )
            show(f"Index {end}", seconds=time, peak_MB=memory)
        grow(50_000, 100_000)
        with Gallery(db) as gallery:
            gallery.index()
        # A gallery that is opened anew, so that only the imports are left out.
        refresh, walk = seconds(lambda: Gallery(db).index(), 5), seconds(lambda: _walk(folder), 5)
        show("Refresh 100000", seconds=refresh, bare_walk=walk, ratio=refresh / walk)


def _walk(folder: Path) -> None:
    for parent, _, names in os.walk(folder):
        for name in names:
            os.stat(os.path.join(parent, name))
