"""Small array operations that fitting and scoring share."""

import numpy as np

from facesearch.arrays import Floats, Ints


def unit(vectors: Floats) -> Floats:
    """Each row scaled to length one."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def group_means(vectors: Floats, groups: Ints) -> Floats:
    """The (groups, d) means of (n, d) vectors. Groups are numbered from 0, with none empty."""
    counts = np.bincount(groups)
    sums = np.add.reduceat(vectors[np.argsort(groups, kind="stable")], np.cumsum(counts) - counts)
    return sums / counts[:, None].astype(vectors.dtype)
