"""From guessed pairs to families: a keeper, and the photos confirmed against it."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from facesearch.arrays import Floats
from facesearch.duplicates.candidates import Guess
from facesearch.duplicates.compare import Finding
from facesearch.union_find import UnionFind

_MOST_RIVALS = 8  # Each is compared with its whole family, so this keeps the work linear.
_MOST_MISSES = 6

type Links = Mapping[int, Mapping[int, Floats]]
type Compare = Callable[[int, int, Floats], Finding]
"""Two photos and a guess at the transform from the first to the second."""
type Seniority = Callable[[int], tuple[object, ...]]


@dataclass(frozen=True)
class Family:
    keeper: int
    copies: dict[int, Finding]  # each with the keeper first


def independent(guesses: Sequence[Guess]) -> list[list[Guess]]:
    """Sets of guesses that share no photo, each in the order given."""
    joined, sets = UnionFind(), defaultdict(list)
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
    joined = UnionFind()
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

    untaken = dict(links)
    while untaken:
        yield from _settle(_take_tree(untaken), links, compare, rank, chosen)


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
    places: dict[int, Floats],
    links: Links,
    compare: Compare,
    seniority: Seniority,
    chosen: int | None,
) -> Iterator[Family]:
    def versus(a: int, b: int) -> Finding:
        return compare(a, b, places[b] @ np.linalg.inv(places[a]))

    def shown(photo: int) -> float:
        return -np.log(abs(np.linalg.det(places[photo])))

    ranks = {photo: rank for rank, photo in enumerate(places)}
    waiting = dict(ranks)
    while len(waiting) > 1:
        first = chosen if chosen is not None and chosen in waiting else next(iter(waiting))
        left = sorted(_circle(first, links, waiting, versus), key=ranks.__getitem__)
        keeper = chosen if chosen is not None and chosen in left else left[0]
        for photo in () if keeper == chosen else left[1:]:
            found = versus(keeper, photo)
            if found.kind and found.better is None:
                keeper = min(keeper, photo, key=seniority)
            elif found.better == 1 or (not found.kind and shown(photo) > shown(keeper) + 0.05):
                keeper = photo
        if keeper != chosen:
            keeper = _most_copied(keeper, left, versus)
        findings = {photo: versus(keeper, photo) for photo in left if photo != keeper}
        copies = {photo: found for photo, found in findings.items() if found.kind}
        for photo in (keeper, *copies):
            del waiting[photo]
        if copies:
            yield from _with_offshoots(Family(keeper, copies), versus)


def _circle(
    centre: int, links: Links, waiting: Container[int], versus: Callable[[int, int], Finding]
) -> list[int]:
    """The waiting photos that are linked to one, the nearest first, until several are not its
    copies. A time-lapse is one long chain, whose far end need not be looked at."""
    reached, seen, circle, misses = [centre], {centre}, [centre], 0
    for photo in reached:
        for other in links[photo]:
            if other in seen:
                continue
            seen.add(other)
            reached.append(other)
            if other in waiting:
                circle.append(other)
                misses += not versus(centre, other).kind
                if misses >= _MOST_MISSES:
                    return circle
    return circle


def _most_copied(keeper: int, photos: Sequence[int], versus: Callable[[int, int], Finding]) -> int:
    """Where it is in doubt which of several came first, the one that can stand in for the most."""
    resaved = [one for one in photos if one == keeper or versus(keeper, one).kind == "resaved"]
    rivals = [one for one in resaved if one != keeper and versus(keeper, one).stays[1]]

    def merit(source: int) -> tuple[int, int]:
        findings = [versus(source, one) for one in resaved if one != source]
        return sum(not one.stays[1] for one in findings), -sum(one.better == 1 for one in findings)

    return max([keeper, *rivals[:_MOST_RIVALS]], key=merit)


def _with_offshoots(family: Family, versus: Callable[[int, int], Finding]) -> list[Family]:
    """A copy that must stay is the keeper of any others that were made from it."""
    copies, offshoots = dict(family.copies), []
    free = [photo for photo, found in copies.items() if found.stays[1]]
    for source in free[:_MOST_RIVALS]:
        if source in free:
            view = np.array(copies[source].transform)
            alike = (p for p in free if np.allclose(np.array(copies[p].transform), view, atol=0.02))
            findings = {photo: versus(source, photo) for photo in alike if photo != source}
            if made := {photo: found for photo, found in findings.items() if not found.stays[1]}:
                offshoots.append(Family(source, made))
                free = [photo for photo in free if photo != source and photo not in made]
                copies = {photo: found for photo, found in copies.items() if photo not in made}
    return [Family(family.keeper, copies), *offshoots]
