"""Groups faces into people by joining sets of faces, the surest pair first."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from facesearch.arrays import Floats, Ints, Mask
from facesearch.indexer.neighbours import Rows, nearest, pairs
from facesearch.model.folder import Model
from facesearch.people.sets import Sets, cost_of_sharing
from facesearch.union_find import UnionFind

MARGIN = 1.0  # the log odds at which two sets join: a pair precision of 0.96 on made-up families
FEWEST_FACES = 1000  # a small gallery is often one family, so it earns no easier threshold
_NEIGHBOURS = 8
_ROUNDS = 8
_BLOCK = 8192


@dataclass(frozen=True)
class Faces:
    signatures: Floats  # (n, d)
    photos: Ints  # (n,) equal for faces in one picture
    weak: Mask  # (n,)
    people: Ints  # (n,) the id of each face's person, or 0
    new: Mask  # (n,) faces that have not been through grouping
    originals: Ints  # (n,) the position of the face that each is a copy of, or its own
    rejected: dict[int, set[int]]  # the people that a face is not, by its position


def find_originals(model: Model, faces: Faces, same_picture: Callable[[Ints, Ints], Mask]) -> Ints:
    """`faces.originals`, with the new faces that are copies of others.

    A face that was much shrunk is less like itself, so then `same_picture` is asked of its photos.
    """
    asked = np.flatnonzero(faces.new)
    rows = Rows(lambda which: faces.signatures[which].astype(np.float32), asked)
    a, b = pairs(asked, nearest(faces.signatures, rows, 4, close=True))
    blocks = np.array_split(np.arange(len(a)), len(a) // _BLOCK + 1)
    cosines = np.concatenate([np.vecdot(rows.make(a[n]), rows.make(b[n])) for n in blocks])
    cosines *= faces.photos[a] != faces.photos[b]
    twin = cosines > model.cosines.copy
    doubtful = ~twin & (cosines > model.cosines.edited_copy)
    twin[doubtful] = same_picture(faces.photos[a[doubtful]], faces.photos[b[doubtful]])
    rank = np.lexsort((faces.weak, faces.new, faces.people == 0)).argsort()
    a, b = np.where(rank[a] < rank[b], (a, b), (b, a))[:, twin]
    originals = faces.originals.copy()
    free = (originals[b] == b) & (originals[a] == a)
    originals[b[free]] = a[free]
    for _ in range(32):  # each pass halves the chains
        originals, before = originals[originals], originals
        if (originals == before).all():
            break
    return originals


def group(model: Model, faces: Faces, gallery_size: int = 0) -> Ints:
    """Each face's person: an id, a negative number for each new group, or 0 for none.

    A face that has a person keeps it, and two people are never joined.
    """
    size = len(faces.people)
    copies, grouped = faces.originals != np.arange(size), faces.people > 0
    ids, places = np.unique(faces.people[grouped], return_inverse=True)
    loose = np.flatnonzero(~grouped & ~copies)
    sets = np.full(size, -1)
    sets[grouped], sets[loose] = places, len(ids) + np.arange(len(loose))
    # A person is known by their good faces, if they have any.
    good = ~copies & ~faces.weak
    has_good = np.bincount(sets[good], minlength=len(ids) + len(loose)) > 0
    counted = np.where(good | ~has_good[sets], sets, -1) if len(has_good) else sets

    scored = Sets(model, faces.signatures, counted, len(has_good))
    joiner = _Joiner(scored, ids, max(size, gallery_size, FEWEST_FACES), MARGIN)
    joiner.note_conflicts(faces, sets)
    strong = np.concatenate([np.arange(len(ids)), sets[loose[good[loose]]]])
    joiner.join_strong(strong, np.unique(sets[faces.new & (grouped | good)]))
    joiner.attach_weak(strong, sets[loose[~good[loose]]])

    roots = joiner.roots()
    names = np.concatenate([ids, -1 - np.arange(len(loose))])
    names[len(ids) :] *= np.bincount(roots, minlength=len(roots))[len(ids) :] > 1
    people = np.zeros(size, np.int64)
    placed, name_of_set = sets >= 0, names[roots]
    people[placed] = name_of_set[sets[placed]]
    return np.where(grouped, people, people[faces.originals])


def _each(a: Ints, b: Ints, odds: Floats) -> Iterator[tuple[int, int, float]]:
    """As Python's numbers, which are quicker to work on and too large to hold all at once."""
    for start in range(0, len(a), _BLOCK):
        yield from zip(*(v[start : start + _BLOCK].tolist() for v in (a, b, odds)), strict=True)


class _Joiner:
    """Joins sets. The first sets are the existing people, and always stay roots."""

    def __init__(self, sets: Sets, people: Ints, candidates: int, threshold: float) -> None:
        self._candidates = candidates
        self._sets = sets
        self._people = people.tolist()
        self._threshold = threshold
        self._joined = UnionFind()
        self._photos: defaultdict[int, set[int]] = defaultdict(set)
        self._rejected: defaultdict[int, set[int]] = defaultdict(set)

    def note_conflicts(self, faces: Faces, sets: Ints) -> None:
        _, photo, sharing = np.unique(faces.photos, return_inverse=True, return_counts=True)
        together = np.flatnonzero((sharing[photo] > 1) & (sets >= 0))
        for which, shared in zip(sets[together].tolist(), photo[together].tolist(), strict=True):
            self._photos[which].add(shared)
        for face, people in faces.rejected.items():
            self._rejected[int(sets[face])] |= people

    def roots(self) -> Ints:
        return np.array([*map(self._joined.root, range(len(self._sets.counts)))], np.int64)

    def join_strong(self, strong: Ints, changed: Ints) -> None:
        for _ in range(_ROUNDS):
            if not len(changed):
                return
            a, b, odds = self._likely_pairs(strong, changed)
            grown: set[int] = set()
            refused = set()
            for first, second, value in _each(a, b, odds):
                x, y = sorted((self._joined.root(first), self._joined.root(second)))
                if x == y or y < len(self._people) or (x, y) in refused:
                    continue
                if x in grown or y in grown:
                    value = self._sets.log_odds_of(x, y, self._candidates)
                if value - self._cost(x, y) > self._threshold:
                    self._sets.absorb(x, y)
                    self._join(x, y)
                    grown.add(x)
                else:
                    refused.add((x, y))
            changed = np.array(sorted({self._joined.root(which) for which in grown}), np.int64)
            strong = strong[self.roots()[strong] == strong]

    def _likely_pairs(self, strong: Ints, changed: Ints) -> tuple[Ints, Ints, Floats]:
        """The surest first, with their log odds."""
        vectors, queries = (Rows(self._sets.directions, which) for which in (strong, changed))
        found = nearest(vectors, queries, _NEIGHBOURS + 1)
        np.take(np.append(strong, -1), found, out=found, mode="wrap")
        a, b = pairs(changed, found)
        del found
        odds = self._sets.log_odds(a, b, self._candidates)
        likely = np.flatnonzero(odds > self._threshold)
        order = likely[np.argsort(-odds[likely], kind="stable")]
        return a[order], b[order], odds[order]

    def attach_weak(self, strong: Ints, weak: Ints) -> None:
        """Weak faces join groups that stand without them, and do not change what those are."""
        groups = strong[self.roots()[strong] == strong]
        groups = groups[(groups < len(self._people)) | (self._sets.counts[groups] > 1)]
        if not len(groups) or not len(weak):
            return
        found = nearest(
            self._sets.directions(groups), self._sets.directions(weak), min(3, len(groups))
        )
        options = groups[found]
        odds = self._sets.log_odds(
            options.ravel(), np.repeat(weak, options.shape[1]), self._candidates
        )
        odds = odds.reshape(options.shape)
        best, values = options[np.arange(len(weak)), odds.argmax(1)], odds.max(1)
        for n in np.argsort(-values, kind="stable")[: (values > self._threshold).sum()].tolist():
            if values[n] - self._cost(int(best[n]), int(weak[n])) > self._threshold:
                self._join(int(best[n]), int(weak[n]))

    def _cost(self, x: int, y: int) -> float:
        if x < len(self._people) and self._people[x] in self._rejected.get(y, ()):
            return math.inf
        if x in self._photos and y in self._photos:
            return cost_of_sharing(len(self._photos[x] & self._photos[y]))
        return 0.0

    def _join(self, x: int, y: int) -> None:
        self._joined.join(y, x)
        for table in (self._photos, self._rejected):
            if y in table:
                small, large = sorted((table.pop(y), table[x]), key=len)
                large |= small
                table[x] = large
