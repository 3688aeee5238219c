"""The CUDA tests, and speed on a GPU."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import FACESEARCH, measure, seconds, show
from facesearch import Gallery
from facesearch.datasets import list_photos
from facesearch.model.crop import CROP


def gpu(wider: Path, device: str = "cuda", faces: int = 65_536, photos: int = 60_000) -> None:
    """Run the CUDA tests, then time aligned faces and an index of so many web photos."""
    with tempfile.TemporaryDirectory() as scratch:
        db, folder = Path(scratch, "gallery"), Path(scratch, "photos")
        analyser = Gallery(db, device=device)._recogniser.analyser
        tests = [sys.executable, "-m", "pytest", "-q", "tests/test_networks.py"]
        subprocess.run(tests, cwd=Path(__file__).parent.parent, check=True)

        crops = np.random.default_rng(0).integers(0, 256, (faces, CROP, CROP, 3), np.uint8)
        show(
            "Aligned faces",
            a_second=faces / seconds(lambda: analyser.embedder.signatures(crops), 5),
        )

        folder.mkdir()
        sources = list_photos(wider)
        for n in range(photos):  # each with an end of its own, so that none is known as a copy
            content = sources[n % len(sources)].read_bytes() + n.to_bytes(4) + b"\xff\xd9"
            (folder / f"{n}.jpg").write_bytes(content)
        time, _ = measure(*FACESEARCH, "index", folder, "--db", db, "--device", device)
        show("Web photos", a_second=photos / time, faces=Gallery(db).status().faces)
