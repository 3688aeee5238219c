"""From guessed pairs to families: a keeper, and the photos confirmed against it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from facesearch.arrays import Floats
from facesearch.duplicates.candidates import Guess
from facesearch.duplicates.compare import Finding

Compare: TypeAlias = Callable[[int, int, Floats], Finding]
"""Two photos and a guess at the transform from the first to the second."""
Seniority: TypeAlias = Callable[[int], tuple[object, ...]]


@dataclass(frozen=True)
class Family:
    keeper: int
    copies: dict[int, Finding]  # each with the keeper first


class _Joined:
    """Union-find."""

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}

    def root(self, item: int) -> int:
        while (parent := self._parents.get(item, item)) != item:
            self._parents[item] = self._parents.get(parent, parent)
            item = parent
        return item

    def join(self, a: int, b: int) -> None:
        self._parents[self.root(a)] = self.root(b)


def independent(guesses: Sequence[Guess]) -> list[list[Guess]]:
    """Sets of guesses that share no photo, each in the order given."""
    joined, sets = _Joined(), defaultdict(list)
    for guess in guesses:
        joined.join(guess.first, guess.second)
    for guess in guesses:
        sets[joined.root(guess.first)].append(guess)
    return list(sets.values())


def families(
    guesses: Iterable[Guess], compare: Compare, seniority: Seniority, chosen: int | None
) -> Iterator[Family]:
    """`seniority` is a sort key that settles which to keep when the pixels do not.

    `chosen` is a photo that the user wants kept.
    """
    joined = _Joined()
    links: defaultdict[int, dict[int, Floats]] = defaultdict(dict)
    resaved: set[int] = set()
    for guess in guesses:
        a, b = guess.first, guess.second
        if joined.root(a) != joined.root(b) and (found := compare(a, b, guess.transform)).kind:
            joined.join(a, b)
            links[a][b] = np.array(found.transform)
            links[b][a] = np.linalg.inv(links[a][b])
            resaved.update((a, b) if found.kind == "resaved" else ())

    def rank(photo: int) -> tuple[object, ...]:
        """Of a picture and its mirror image, say, the one that has spread is the original."""
        return photo not in resaved, seniority(photo)

    while links:
        yield from _settle(_take_tree(links), compare, rank, chosen)


def _take_tree(links: dict[int, dict[int, Floats]]) -> dict[int, Floats]:
    """Remove one connected set. Returns the transform from a common frame to each photo.

    The first is the photo with the most links, as an original has, and not a stray look-alike.
    """
    start = next(iter(links))
    places, waiting = {start: np.eye(3)}, [start]
    degrees = {}
    for photo in waiting:
        degrees[photo] = len(links[photo])
        for other, transform in links.pop(photo).items():
            if other not in places:
                places[other] = transform @ places[photo]
                waiting.append(other)
    return dict(sorted(places.items(), key=lambda item: -degrees[item[0]]))


def _settle(
    places: dict[int, Floats], compare: Compare, seniority: Seniority, chosen: int | None
) -> Iterator[Family]:
    def versus(a: int, b: int) -> Finding:
        return compare(a, b, places[b] @ np.linalg.inv(places[a]))

    def shown(photo: int) -> float:
        return -np.log(abs(np.linalg.det(places[photo])))

    left = list(places)
    while len(left) > 1:
        keeper = chosen if chosen is not None and chosen in left else left[0]
        for photo in () if keeper == chosen else left[1:]:
            found = versus(keeper, photo)
            if found.kind and found.better is None:
                keeper = min(keeper, photo, key=seniority)
            elif found.better == 1 or (not found.kind and shown(photo) > shown(keeper) + 0.05):
                keeper = photo
        findings = {photo: versus(keeper, photo) for photo in left if photo != keeper}
        if copies := {photo: found for photo, found in findings.items() if found.kind}:
            yield Family(keeper, copies)
        left = [photo for photo in findings if photo not in copies]
