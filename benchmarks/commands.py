"""Every command and its library call, on one gallery."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from benchmarks.timing import FACESEARCH, measure, seconds, show
from facesearch import Filter, Gallery, NoFaceError
from facesearch.datasets import list_photos


def commands(folder: Path, queries: Path) -> None:
    """Index FOLDER, and time each command cold and each call warm.

    FOLDER has two subfolders or more, and QUERIES holds portraits.
    """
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

        people, halves = gallery.people, sorted(folder.iterdir())[:2]
        exports: dict[str, Callable[[Path], object]] = {
            "folders": people.export_folders,
            "npz": people.export_signatures,
            "crops": people.export_crops,
        }
        for made in (out := Path(scratch, "out"), guests := Path(scratch, "guests")):
            made.mkdir()
        for number, photo in enumerate(asked[:: max(len(asked) // 100, 1)][:100]):
            shutil.copy(photo, guests / f"Guest {number}{photo.suffix}")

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
            "people show": (["people", "show", "A"], lambda: people.show("A")),
            "query, filtered": (
                ["query", asked[1], "--without", "A"],
                lambda: gallery.query(asked[1], where=Filter(without=("A",))),
            ),
            "find --copy-to": (
                ["find", "A", "--copy-to", out / "stick"],
                lambda: gallery.copy(gallery.find("A"), twin / "stick"),
            ),
            "people add, of 100": (
                ["people", "add", "--from", guests],
                lambda: people.add_from(guests),
            ),
            "people duplicates --between": (
                ["people", "duplicates", "--between", *halves],
                lambda: people.between(*halves),
            ),
            "export csv": (
                ["people", "export", "--to", out / "csv"],
                lambda: people.export(twin / "csv"),
            ),
            **{
                f"export {kind}": (
                    ["people", "export", "--format", kind, "--to", out / kind],
                    partial(export, twin / kind),
                )
                for kind, export in exports.items()
            },
            "dedupe": (["dedupe"], gallery.duplicates.find),
            "dedupe again": (["dedupe"], gallery.duplicates.find),
            "prune": (["prune"], gallery.prune),
        }
        for name, (words, call) in jobs.items():
            show(name, command=run(*words), call=seconds(call))
