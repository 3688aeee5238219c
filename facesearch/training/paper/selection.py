"""Chooses patches by forward-backward greedy search, and fuses several choices with an SVM."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from facesearch.arrays import Floats, Ints
from facesearch.evaluation.pairs import Pairs, draw_pairs
from facesearch.model.joint_bayesian import JointBayesian, fit_covariances, shrink
from facesearch.model.scoring import SIGNATURE_WIDTH

_PAIRS = 10_000  # of each kind
_RIDGE = 0.01  # A unit that never fired has no variance.


def forward_backward(
    loss: Callable[[list[int]], float], candidates: Sequence[int], count: int
) -> list[list[int]]:
    """The best choices found of 1, 2, … `count` candidates (Zhang, 2011).

    Each step adds the most useful candidate. Then members are dropped for as long as what is
    left beats the best choice so far of its size.
    """
    best: dict[int, list[int]] = {}
    chosen: list[int] = []
    while len(chosen) < min(count, len(candidates)):
        chosen = min(([*chosen, c] for c in candidates if c not in chosen), key=loss)
        chosen = best[len(chosen)] = min(best.get(len(chosen), chosen), chosen, key=loss)
        while len(chosen) > 2:
            fewer = min(([c for c in chosen if c != out] for out in chosen), key=loss)
            if loss(fewer) >= loss(best[len(fewer)]):
                break
            chosen = best[len(fewer)] = fewer
    return list(best.values())


@dataclass(frozen=True)
class Verifier:
    """PCA to 180 and Joint Bayesian, on features as they are."""

    pca: PCA
    bayesian: JointBayesian

    @classmethod
    def fit(cls, features: Floats, people: Ints) -> Verifier:
        pca = PCA(min(SIGNATURE_WIDTH, *features.shape), random_state=0)
        reduced = pca.fit_transform(features).astype(np.float64)
        covariances = fit_covariances(reduced, np.unique(people, return_inverse=True)[1], rounds=5)
        steadied = (shrink(covariance, _RIDGE) for covariance in covariances)
        return cls(pca, JointBayesian.from_covariances(reduced.mean(0), *steadied))

    def scores(self, features: Floats, pairs: Pairs) -> Floats:
        return pairs.scores(self.bayesian.pair_scores, self.pca.transform(features))


def joined(features: Floats, views: Sequence[int]) -> Floats:
    """(n, len(views) × 160), from (n, all views, 160)."""
    return features[:, views].reshape(len(features), -1)


class Selector:
    """Three quarters of the held-out people fit the scores, and pairs of the rest judge them."""

    def __init__(self, features: Floats, people: Ints) -> None:
        """`features` are (n, views, 160)."""
        judged = people % 4 == 0
        self._fitted, self._people = features[~judged], people[~judged]
        self._judged, self.pairs = features[judged], draw_pairs(people[judged], _PAIRS)
        self.alone = [self.scores([view]) for view in range(features.shape[1])]

    def scores(self, views: Sequence[int]) -> Floats:
        verifier = Verifier.fit(joined(self._fitted, views), self._people)
        return verifier.scores(joined(self._judged, views), self.pairs)

    def select(self, count: int, taken: Sequence[int] = ()) -> list[list[int]]:
        """Choices of 1 to `count` views, by how well the sum of their scores predicts a pair."""
        # One person's scores are all but bounded and two people's are not, so ranks are summed.
        ranks = np.argsort(np.argsort(self.alone), axis=1)
        moments = np.cov(ranks, self.pairs.same)

        def loss(views: list[int]) -> float:
            views = sorted(views)
            return -moments[views, -1].sum() / np.sqrt(moments[np.ix_(views, views)].sum())

        return forward_backward(loss, [v for v in range(len(ranks)) if v not in taken], count)

    def groups(self, size: int, count: int) -> list[list[int]]:
        """Each is chosen from the views that the ones before it left."""
        groups: list[list[int]] = []
        for _ in range(min(count, len(self.alone) // size)):
            groups.append(self.select(size, [view for group in groups for view in group])[-1])
        return groups

    def fusion(self, groups: Sequence[Sequence[int]]) -> Pipeline:
        """An SVM whose `decision_function` takes each pair's scores, one for each group."""
        scores = np.column_stack([self.scores(group) for group in groups])
        return make_pipeline(StandardScaler(), LinearSVC()).fit(scores, self.pairs.same)
