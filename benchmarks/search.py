"""Search on a large gallery."""

import shutil
import sys
import tempfile
from pathlib import Path

import faiss
import numpy as np

from benchmarks.synthetic import fill, signatures
from benchmarks.timing import FACESEARCH, measure, seconds, show
from facesearch import Gallery
from facesearch.arrays import Floats, Ints
from facesearch.datasets import list_photos
from facesearch.evaluation.recognition import analyse
from facesearch.indexer.groups import mark_grouped

_LIBRARIES = "import cv2, faiss, numpy, onnxruntime, PIL.Image, sqlalchemy, typer"
_BLOCK = 200_000
_LARGEST_FLAT = 2_000_000


def search(portraits: Path, size: int = 1_000_000) -> None:
    """Search the real signatures of PORTRAITS among generated ones, beside a flat FAISS scan."""
    rng, paths = np.random.default_rng(0), list_photos(portraits)
    with tempfile.TemporaryDirectory() as scratch, Gallery(Path(scratch, "db")) as gallery:
        real = rng.permutation(analyse(paths[:5000], gallery._recogniser.model, "cpu").faces)
        queries, db = real[:100], ("--db", gallery.folder)
        flat = faiss.IndexFlatIP(real.shape[1]) if size <= _LARGEST_FLAT else None
        best = _fill(gallery, real[100:][:size], size, queries, flat)

        time, memory = measure(*FACESEARCH, "query", paths[0], *db)
        show("Building the FAISS file", faces=size, seconds=time, peak_MB=memory)
        found = [gallery.search([query], min_probability=0)[1] for query in queries]
        shared = [{m.face_id for m in ms} & {*ids} for ms, ids in zip(found, best, strict=True)]
        asked = iter(np.tile(queries, (2, 1))[:, None])
        times = {"ms": 1e3 * seconds(lambda: gallery.search(next(asked), min_probability=0), 100)}
        if flat:
            times["flat_ms"] = 1e3 * seconds(lambda: flat.search(next(asked), 10), 30)
        show("Warm search", **times, exact_top_10=sum(map(len, shared)) / best.size)

        cold = [measure(*FACESEARCH, "query", paths[0], *db) for _ in range(7)]
        time, memory = np.median(cold, 0).tolist()
        imports = float(np.median([measure(sys.executable, "-c", _LIBRARIES)[0] for _ in range(7)]))
        show("Cold query", seconds=time, imports=imports, peak_MB=memory)

        (more := Path(scratch, "more")).mkdir()
        for path in paths[-100:]:
            shutil.copy(path, more)
        with gallery._database.write() as connection:  # or adding would group them all
            mark_grouped(connection, [size], new=True)
        before = (gallery.folder / "faces.faiss").stat().st_mtime_ns
        time, memory = measure(*FACESEARCH, "index", more, *db)
        rewritten = (gallery.folder / "faces.faiss").stat().st_mtime_ns != before
        show("Adding 100 photos", seconds=time, peak_MB=memory, FAISS_file_rewritten=rewritten)
        show("Status", seconds=measure(*FACESEARCH, "status", *db)[0])


def _fill(
    gallery: Gallery, faces: Floats, size: int, queries: Floats, flat: faiss.Index | None
) -> Ints:
    """Store `faces`, then generated ones. Returns the ids of each query's exact best ten."""
    model, rng, done, ids, scores = gallery._recogniser.model, np.random.default_rng(0), 0, [], []
    while len(faces):
        faces = faces.astype(np.float16).astype(np.float32)
        fill(gallery, faces)
        if flat:
            flat.add(faces)
        exact = model.bayesian.scores(queries, faces)
        top = np.argpartition(-exact, min(10, len(faces) - 1))[:, :10]
        ids.append(done + 1 + top)
        scores.append(np.take_along_axis(exact, top, 1))
        done += len(faces)
        count = min(size - done, _BLOCK)
        faces = (
            signatures(model, rng, rng.integers(0, count // 10 + 1, count)) if count else faces[:0]
        )
    return np.take_along_axis(np.hstack(ids), np.argsort(-np.hstack(scores))[:, :10], 1)
