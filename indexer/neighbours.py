"""Nearest neighbours of many vectors at once, in time that grows in step with their number."""

import math
from typing import Any

import faiss
import numpy as np

from facesearch.indexer.records import Array

_MOST_EXACT_PAIRS = 1_000_000_000
_FEW_QUERIES = 2000  # quicker to answer exactly than an index is to build
_SCANNED = 12_000  # vectors that each query looks at, however many there are


def nearest(vectors: Array, queries: Array, count: int, close: bool = False) -> Array:
    """The (q, count) positions of each query's nearest among (n, d) vectors, with −1 for none.

    d must be even. On large input the answer is approximate: it comes from an inverted file.
    `close` says that only near twins are wanted, which a much shorter search finds.
    """
    vectors, queries = (np.ascontiguousarray(a, np.float32) for a in (vectors, queries))
    size, width = vectors.shape
    if not size or not len(queries):
        return np.full((len(queries), count), -1)
    effort = 1 / 8 if close else 1
    if (
        size * len(queries) <= effort * _MOST_EXACT_PAIRS
        or min(size // 8, len(queries)) <= _FEW_QUERIES
    ):
        return faiss.knn(queries, vectors, count)[1]
    lists = round(math.sqrt(size))
    index: Any = faiss.index_factory(width, f"IVF{lists},PQ{width // 2}x4fs")
    index.pq.cp.max_points_per_centroid = 64
    index.cp.min_points_per_centroid = 1  # or FAISS prints a warning
    index.cp.niter, index.nprobe = 6, max(math.ceil(effort * _SCANNED * lists / size), 3)
    index.train(
        vectors[np.random.default_rng(0).choice(size, min(size, 40 * lists), replace=False)]
    )
    index.add(vectors)
    blocks = np.array_split(queries, len(queries) // 16_384 + 1)
    return np.concatenate([index.search(block, count)[1] for block in blocks])


def pairs(asked: Array, found: Array) -> tuple[Array, Array]:
    """Each distinct pair of `asked[i]` with one of `found[i]`, once, the lower first."""
    first, second = np.broadcast_arrays(asked[:, None], found)
    kept = (second >= 0) & (first != second)
    low, high = np.minimum(first, second)[kept], np.maximum(first, second)[kept]
    codes = np.sort(low.astype(np.int64) << 32 | high)
    codes = codes[np.diff(codes, prepend=-1) > 0]
    return codes >> 32, codes & 0xFFFFFFFF
