"""What a signature costs, beside the teacher's."""

from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import seconds, show
from facesearch.model.folder import Model, model_folder
from facesearch.vision.align import CROP
from facesearch.vision.analyser import Analyser
from facesearch.vision.engine import Engine
from facesearch.vision.runtime import onnx_session


def signature(teacher: Path, model: str = "default") -> None:
    """Milliseconds a face on one core, alone and 16 at once: from the aligned crop to the
    signature, and through the network alone of TEACHER, an ONNX face model."""
    folder, rng = model_folder(model), np.random.default_rng(0)
    ours, theirs = Analyser(Model.load(folder), Engine(folder)), onnx_session(teacher, 1)
    for count in (1, 16):
        crops = rng.integers(256, size=(count, CROP, CROP, 3), dtype=np.uint8)
        feed = {theirs.get_inputs()[0].name: rng.random((count, 3, 112, 112), np.float32)}
        with threadpool_limits(1):
            works = partial(ours.signatures, crops), partial(theirs.run, None, feed)
            own, other = (1000 * seconds(work, 400 // count) / count for work in works)
        show(f"{count} at once", facesearch=own, teacher=other)
