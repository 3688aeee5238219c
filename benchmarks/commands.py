"""Every command and its library call, on one gallery."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from benchmarks.timing import FACESEARCH, measure, seconds, show
from facesearch import Gallery, NoFaceError
from facesearch.datasets import list_photos


def commands(folder: Path, queries: Path) -> None:
    """Index FOLDER, and time each command cold and each call warm. QUERIES holds portraits."""
    asked = list_photos(queries)
    asked = asked[:: max(len(asked) // 1000, 1)][:1000]
    with tempfile.TemporaryDirectory() as scratch:
        db, twin = Path(scratch, "commands"), Path(scratch, "calls")

        def run(*words: object) -> float:
            return measure(*FACESEARCH, *words, "--db", db)[0]

        time = run("index", folder)
        shutil.copytree(db, twin)
        gallery = Gallery(twin)
        show("index", photos=gallery.status().photos, command=time)
        gallery.query(asked[0])

        def query_all() -> None:
            for photo in asked:
                with suppress(NoFaceError):
                    gallery.query(photo)

        jobs: dict[str, tuple[list[object], Callable[[], object]]] = {
            "refresh": (["index"], gallery.index),
            "status": (["status"], gallery.status),
            "query": (["query", asked[1]], lambda: gallery.query(asked[1])),
            f"query of {len(asked)}": (["query", *asked], query_all),
            "verify": (["verify", *asked[:2]], lambda: gallery.verify(asked[0], asked[1])),
            "people list": (["people", "list"], lambda: gallery.people.list(faces=False)),
            "people list again": (["people", "list"], lambda: gallery.people.list(faces=False)),
            "people name": (["people", "name", 1, "A"], lambda: gallery.people.name(1, "A")),
            "people duplicates": (["people", "duplicates"], gallery.people.duplicates),
            "find": (["find", "A"], lambda: gallery.find("A")),
            "dedupe": (["dedupe"], gallery.duplicates.find),
            "dedupe again": (["dedupe"], gallery.duplicates.find),
            "prune": (["prune"], gallery.prune),
        }
        for name, (words, call) in jobs.items():
            show(name, command=run(*words), call=seconds(call))
