"""Measures of verification: whether two faces are one person's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from facesearch.arrays import Floats, Ints, Mask

FEWEST_PAIRS = 10  # of each kind, for ten folds


@dataclass(frozen=True)
class Pairs:
    ends: Ints  # (2, n) positions of faces
    same: Mask  # (n,)

    def scores(self, score: Callable[[Floats, Floats], Floats], faces: Floats) -> Floats:
        """`score` compares each row of one array with the same row of another."""
        blocks = np.array_split(self.ends, len(self.same) // 16_384 + 1, axis=1)
        return np.concatenate([score(*faces[block]) for block in blocks])


def draw_pairs(people: Ints, count: int, strangers: int | None = None) -> Pairs:
    """Seeded pairs in random order: up to `count` of one person, and as many of two, or else up
    to `strangers`. No pair comes twice."""
    rng, order = np.random.default_rng(0), np.argsort(people, kind="stable")
    places, stops = np.arange(len(people)), people[order].searchsorted(people[order], "right")

    def between(first: Ints, last: Ints, most: int) -> Ints:
        """Each face in order has the partners from its `first` up to its `last`."""
        ends = np.cumsum(last - first)
        chosen = rng.choice(ends[-1], min(most, ends[-1]), replace=False)
        faces = ends.searchsorted(chosen, "right")
        return order[[faces, last[faces] - (ends[faces] - chosen)]]

    one = between(places + 1, stops, count)
    two = between(stops, np.full_like(stops, len(people)), strangers or one.shape[1])
    mixed = rng.permutation(one.shape[1] + two.shape[1])
    return Pairs(np.hstack([one, two])[:, mixed], mixed < one.shape[1])


def best_threshold(scores: Floats, same: Mask) -> float:
    order = np.argsort(scores)
    cut = int(np.cumsum(np.where(same[order], -1, 1)).argmax())
    return float(scores[order[cut : cut + 2]].mean())


def pair_accuracy(scores: Floats, same: Mask, folds: int = 10) -> tuple[float, float]:
    """Mean and standard error, with each fold's threshold from the others. NaN is a miss."""
    fold, found = np.arange(len(scores)) * folds // len(scores), ~np.isnan(scores)
    results = []
    for tested in (fold == number for number in range(folds)):
        others = found & ~tested
        threshold = best_threshold(scores[others], same[others]) if others.any() else 0
        results.append((((scores > threshold) == same) & found)[tested].mean())
    return float(np.mean(results)), float(np.std(results, ddof=1) / np.sqrt(folds))


def roc(scores: Floats, same: Mask) -> tuple[Floats, Floats]:
    """Rising rates of false matches, and the share of one person's pairs that each lets through.

    A pair whose score is NaN is never matched.
    """
    scores = np.nan_to_num(scores, nan=-np.inf)
    strangers, own = np.sort(scores[~same])[::-1], np.sort(scores[same])
    allowed = np.unique(np.geomspace(1, len(strangers), 200).round().astype(int))
    thresholds = np.pad(strangers, (0, 1), constant_values=-np.inf)[allowed]
    return allowed / len(strangers), 1 - own.searchsorted(thresholds, "right") / len(own)


def true_matches(scores: Floats, same: Mask, false_rate: float) -> float:
    """The share of one person's pairs that pass where this share of the others do. NaN fails."""
    scores = np.nan_to_num(scores, nan=-np.inf)
    return float(
        (scores[same] > np.quantile(scores[~same], 1 - false_rate, method="higher")).mean()
    )
