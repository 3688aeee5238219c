"""Faces and signatures as callers give them, and their comparison without a gallery."""

from collections.abc import Sequence

import numpy as np

from facesearch.arrays import Floats
from facesearch.errors import FaceSearchError
from facesearch.indexer.records import Face
from facesearch.model.folder import Model
from facesearch.results import Comparison

type Described = Face | Floats | Sequence[float] | Sequence[Face | Floats | Sequence[float]]
"""A face or its signature, or several."""


def stacked(given: Described, width: int) -> Floats:
    """(n, width), with n > 0."""
    try:
        each = [given] if isinstance(given, Face) else given
        rows = [one.signature if isinstance(one, Face) else one for one in each]
        signatures = np.atleast_2d(np.asarray(rows, np.float32))
    except TypeError, ValueError:
        signatures = np.zeros((1, 1), np.float32)
    whole = signatures.shape[1:] == (width,)
    if not whole or not np.allclose(np.linalg.norm(signatures.astype(float), axis=1), 1, atol=0.05):
        raise FaceSearchError(f"a signature is {width} numbers, of unit length")
    return signatures


def compare(model: Model, known: Described, face: Described, least: float) -> list[Comparison]:
    """The more are known, the more evidence each needs."""
    if len(one := stacked(face, model.width)) > 1:
        raise FaceSearchError(f"give one face to compare, not {len(one)}")
    if isinstance(known, Sequence) and not known:
        return []
    scores, evidence = model.compare_all(one, stacked(known, model.width))
    chances = model.calibration.probability(evidence[0], scores.size).tolist()
    return [Comparison(p >= least, s, p) for s, p in zip(scores[0].tolist(), chances, strict=True)]
