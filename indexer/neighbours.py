"""Nearest neighbours of many vectors at once, in time that grows in step with their number."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import faiss
import numpy as np

from facesearch.indexer.records import Array

_BLOCK = 16_384
_MOST_EXACT_PAIRS = 1_000_000_000
_FEW_QUERIES = 2000  # quicker to answer exactly than an index is to build
_SCANNED = 12_000  # vectors that each query looks at, however many there are


@dataclass(frozen=True)
class Rows:
    """Vectors that are made only when they are asked for, so that all are never held at once."""

    make: Callable[[Array], Array]
    which: Array  # what `make` is given for each

    def __len__(self) -> int:
        return len(self.which)

    def __getitem__(self, part: slice | Array) -> Array:
        return self.make(self.which[part])


def nearest(vectors: Array | Rows, queries: Array | Rows, count: int, close: bool = False) -> Array:
    """The (q, count) positions of each query's nearest among (n, d) vectors, with −1 for none.

    d must be even. On large input the answer is approximate: it comes from an inverted file.
    `close` says that only near twins are wanted, which a much shorter search finds.
    """
    if not (size := len(vectors)) or not len(queries):
        return np.full((len(queries), count), -1)
    effort = 1 / 8 if close else 1
    if (
        size * len(queries) <= effort * _MOST_EXACT_PAIRS
        or min(size // 8, len(queries)) <= _FEW_QUERIES
    ):
        return _exact(vectors, queries, count)
    lists, width = round(math.sqrt(size)), vectors[:1].shape[1]
    index: Any = faiss.index_factory(width, f"IVF{lists},PQ{width // 2}x4fs")
    index.pq.cp.max_points_per_centroid = 64
    index.cp.min_points_per_centroid = 1  # or FAISS prints a warning
    index.cp.niter, index.nprobe = 6, max(math.ceil(effort * _SCANNED * lists / size), 3)
    sample = np.random.default_rng(0).choice(size, min(size, 40 * lists), replace=False)
    index.train(_dense(vectors[sample]))
    for _, block in _blocks(vectors):
        index.add(block)
    return np.concatenate([index.search(block, count)[1] for _, block in _blocks(queries)])


def _exact(vectors: Array | Rows, queries: Array | Rows, count: int) -> Array:
    answers = []
    for _, asked in _blocks(queries):
        best = faiss.ResultHeap(len(asked), count)
        for start, block in _blocks(vectors):
            distances, found = faiss.knn(asked, block, min(count, len(block)))
            best.add_result(distances, start + found)
        best.finalize()
        answers.append(best.I)
    return np.concatenate(answers)


def _blocks(vectors: Array | Rows) -> Iterator[tuple[int, Array]]:
    """Each with the position of its first."""
    for start in range(0, len(vectors), _BLOCK):
        yield start, _dense(vectors[start : start + _BLOCK])


def _dense(vectors: Array) -> Array:
    return np.ascontiguousarray(vectors, np.float32)


def pairs(asked: Array, found: Array) -> tuple[Array, Array]:
    """Each distinct pair of `asked[i]` with one of `found[i]`, once, the lower first."""
    coded = []
    for start in range(0, len(asked), _BLOCK):
        part = slice(start, start + _BLOCK)
        first, second = np.broadcast_arrays(asked[part, None], found[part])
        kept = (second >= 0) & (first != second)
        low, high = np.minimum(first, second)[kept], np.maximum(first, second)[kept]
        coded.append(low.astype(np.int64) << 32 | high)
    codes = np.concatenate([np.zeros(0, np.int64), *coded])
    del coded
    codes.sort()
    codes = codes[np.append(True, codes[1:] != codes[:-1])[: len(codes)]]
    return (codes >> 32).astype(np.int32), codes.astype(np.int32)
