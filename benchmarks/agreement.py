"""What int8 costs, beside the torch code that a card runs."""

from pathlib import Path

import numpy as np

from benchmarks.timing import show
from facesearch.datasets import list_photos, read_lfw_pairs
from facesearch.evaluation.recognition import pair_accuracy
from facesearch.model.folder import DEFAULT_MODEL, Model
from facesearch.vision.analyser import Analyser
from facesearch.vision.engine import Engine
from facesearch.vision.runtime import cores


def agreement(lfw: Path, device: str = "cpu") -> None:
    """LFW accuracy in int8 and in torch on DEVICE, each with its own detections, and the cosine
    between their signatures of the same crops."""
    from facesearch.vision.card import CardEngine

    model, paths = Model.load(DEFAULT_MODEL), {path.stem: path for path in list_photos(lfw)}
    *sides, same = map(np.array, zip(*read_lfw_pairs(lfw), strict=True))
    stems, ends = np.unique(sides, return_inverse=True)
    int8 = Analyser(model, Engine(DEFAULT_MODEL, cores()))
    for name, analyser in (
        ("int8", int8),
        ("torch", Analyser(model, CardEngine(DEFAULT_MODEL, device))),
    ):
        subjects = np.stack([analyser.finder.find(paths[stem]).subject() for stem in stems])
        blocks = np.array_split(subjects, len(subjects) // 64 + 1)
        signatures = np.concatenate([analyser.signatures(block) for block in blocks])
        scores = model.bayesian.pair_scores(*signatures[ends.reshape(2, -1)])
        show(name, accuracy=pair_accuracy(scores, same)[0])
    cosines = np.vecdot(signatures, int8.signatures(subjects))
    show("Cosine", mean=float(cosines.mean()), share_over_99=float((cosines > 0.99).mean()))
