"""What int8 costs, beside the torch code that a GPU runs."""

from pathlib import Path

import numpy as np

from benchmarks.timing import show
from facesearch.evaluation.pair_files import read_lfw
from facesearch.evaluation.pairs import pair_accuracy
from facesearch.model.folder import DEFAULT_MODEL, Model
from facesearch.vision.analyser import Analyser
from facesearch.vision.cpu import CpuEngine
from facesearch.vision.runtime import cores


def agreement(lfw: Path, device: str = "cpu") -> None:
    """LFW accuracy in int8 and in torch on DEVICE, each with its own detections, and the cosine
    between their signatures of the same crops."""
    from facesearch.vision.cuda import CudaEngine

    model = Model.load(DEFAULT_MODEL)
    paths, pairs = read_lfw(lfw)
    int8 = Analyser.on(CpuEngine(DEFAULT_MODEL, cores()), model)
    for name, analyser in (
        ("int8", int8),
        ("torch", Analyser.on(CudaEngine(DEFAULT_MODEL, device), model)),
    ):
        subjects = np.stack([analyser.finder.find(path).subject().crop for path in paths])
        blocks = np.array_split(subjects, len(subjects) // 64 + 1)
        signatures = np.concatenate([analyser.embedder.signatures(block) for block in blocks])
        scores = pairs.scores(model.bayesian.pair_scores, signatures)
        show(name, accuracy=pair_accuracy(scores, pairs.same)[0])
    cosines = np.vecdot(signatures, int8.embedder.signatures(subjects))
    show("Cosine", mean=float(cosines.mean()), share_over_99=float((cosines > 0.99).mean()))
