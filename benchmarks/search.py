"""Search on a large gallery."""

import sys
import tempfile
from pathlib import Path

import faiss
import numpy as np

from benchmarks.synthetic import fill, signatures
from benchmarks.timing import FACESEARCH, measure, seconds, show
from facesearch import Gallery
from facesearch.datasets import list_photos
from facesearch.evaluation.recognition import analyse

_LIBRARIES = "import cv2, faiss, numpy, onnxruntime, PIL.Image, sqlalchemy, typer"


def search(portraits: Path, size: int = 1_000_000) -> None:
    """Search the real signatures of PORTRAITS among generated ones, beside a flat FAISS scan."""
    rng, paths = np.random.default_rng(0), list_photos(portraits)[:5000]
    with tempfile.TemporaryDirectory() as scratch, Gallery(scratch) as gallery:
        model = gallery.context.model
        real = rng.permutation(analyse(paths, model, "cpu").faces)
        queries, count = real[:100], size - len(real[100:])
        faces = np.concatenate(
            [real[100:], signatures(model, rng, rng.integers(0, size // 10, count))]
        )
        faces = faces.astype(np.float16).astype(np.float32)
        fill(gallery, faces)
        found = [
            {m.face_id - 1 for m in gallery.search([q], min_probability=0)[1]} for q in queries
        ]
        best = np.argpartition(-model.bayesian.scores(queries, faces), 10)[:, :10]
        recall = np.mean(
            [len(ids & {*row.tolist()}) / 10 for ids, row in zip(found, best, strict=True)]
        )

        flat = faiss.IndexFlatIP(faces.shape[1])
        flat.add(faces)
        asked = iter(np.tile(queries, (2, 1))[:, None])
        ours = seconds(lambda: gallery.search(next(asked), min_probability=0), 100)
        theirs = seconds(lambda: flat.search(next(asked), 10), 30)
        show(
            "Warm search",
            faces=size,
            ms=1e3 * ours,
            flat_ms=1e3 * theirs,
            exact_top_10=float(recall),
        )

        cold = [measure(*FACESEARCH, "query", paths[0], "--db", scratch) for _ in range(5)]
        time, memory = np.median(cold, 0).tolist()
        imports = float(np.median([measure(sys.executable, "-c", _LIBRARIES)[0] for _ in range(5)]))
        show("Cold query", seconds=time, imports=imports, peak_MB=memory)
