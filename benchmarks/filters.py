"""Filtered searches on a large gallery, beside unfiltered ones."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.synthetic import FOLDERS, OFFLINE, fill, signatures
from benchmarks.timing import seconds, show
from facesearch import Filter, Gallery
from facesearch.indexer.edit import edit
from facesearch.indexer.records import Authority

_FACES_EACH = 50
_ASKED = 60


def filters(size: int = 1_000_000) -> None:
    """Time `search` and `find` under each filter, and count the matches that it loses."""
    rng, people = np.random.default_rng(0), np.arange(size) // _FACES_EACH
    with tempfile.TemporaryDirectory() as scratch, Gallery(Path(scratch, "db")) as gallery:
        faces = signatures(gallery._recogniser.model, rng, np.append(people, range(_ASKED)))
        fill(gallery, faces[:size])
        with gallery._database.write() as connection, edit(connection) as changes:
            changes.add_people(int(people[-1]) + 1)
            changes.assign(enumerate((people + 1).tolist(), 1), Authority.GROUPING)
        root, queries = Path(os.fsdecode(OFFLINE)), faces[size:]
        plain = [gallery.search(query)[1] for query in queries]
        base: dict[str, float] = {}
        for name, where in {
            "no filter": Filter(),
            "three years": Filter(taken_from=2018, taken_to=2020),
            "one month": Filter(taken_from="2019-07", taken_to="2019-07"),
            "every folder": Filter(folders=[root]),
            f"one folder of {FOLDERS}": Filter(folders=[root / "7"]),
            "without someone": Filter(without=[1]),
            "with any of three": Filter(any_of=[1, 2, 3]),
            "all three kinds": Filter(without=[1], folders=[root / "7"], taken_from=2018),
        }.items():
            times = {
                "search": _each(lambda n, where=where: gallery.search(queries[n], where=where)),
                "find": _each(lambda n, where=where: gallery.find(n + 1, where=where)),
            }
            base = base or times
            passing = set() if where == Filter() else {*gallery.find(where=where)}
            kept = [{m.path for m in matches} & passing for matches in plain]
            found = [{m.path for m in gallery.search(q, where=where)[1]} for q in queries]
            show(
                name,
                **{f"{call}_ms": 1e3 * time for call, time in times.items()},
                **{f"{call}_ratio": time / base[call] for call, time in times.items()},
                matches=sum(map(len, found)),
                lost=sum(len(want - got) for want, got in zip(kept, found, strict=True)),
            )


def _each(call: Callable[..., object]) -> float:
    numbers = iter(range(_ASKED))
    return seconds(lambda: call(next(numbers)), _ASKED)
