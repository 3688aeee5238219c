"""What a signature costs on one core, beside another maker's model."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from facesearch.errors import ModelError
from facesearch.model.crop import CROP
from facesearch.model.folder import Model
from facesearch.vision.analyser import Analyser
from facesearch.vision.cpu import CpuEngine
from facesearch.vision.runtime import onnx_session

_FACES_TIMED = 400


def signature_cost(model: Model, teacher: Path) -> dict[str, float]:
    """From the aligned crop to the signature, against the teacher's network alone."""
    ours, theirs = Analyser.on(CpuEngine(model.folder), model), onnx_session(teacher, 1)
    (inputs, *_), rng, figures = theirs.get_inputs(), np.random.default_rng(0), {}
    if inputs.shape[1:] != [3, 112, 112]:
        raise ModelError(f"a teacher takes 3×112×112 faces, but {teacher} takes {inputs.shape}")
    for count in (1,) if inputs.shape[0] == 1 else (1, 16):
        crops = rng.integers(256, size=(count, CROP, CROP, 3), dtype=np.uint8)
        feed = {inputs.name: rng.random((count, 3, 112, 112), np.float32)}
        works = partial(ours.embedder.signatures, crops), partial(theirs.run, None, feed)
        with threadpool_limits(1):  # In turns, so that a busy spell slows both alike.
            times = [[*map(_seconds, works)] for _ in range(_FACES_TIMED // count)]
        own, other = (1000 * np.median(times, 0) / count).tolist()
        figures[f"ms a face, {count} at once"] = own
        figures[f"share of teacher's, {count} at once"] = own / other
    return figures


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
