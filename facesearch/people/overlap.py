"""Finds the people who are in both of two folders, such as a training set and a test set."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from facesearch.arrays import Ints
from facesearch.defaults import WEAK
from facesearch.errors import FaceSearchError
from facesearch.indexer import files, groups, people
from facesearch.indexer.database import Connection
from facesearch.indexer.filter import Filter, Sieve
from facesearch.indexer.neighbours import nearest, pairs
from facesearch.model.folder import Model
from facesearch.model.scoring import chance
from facesearch.paths import as_path
from facesearch.people.filters import sieve_for
from facesearch.people.sets import Sets
from facesearch.results import Identity, Overlap

_FEWEST_PEOPLE = 100
_NEIGHBOURS = 4


class _Side:
    """One folder's faces, in a set for each person and for each face that has none."""

    def __init__(self, model: Model, connection: Connection, sieve: Sieve) -> None:
        self._connection, self._sieve = connection, sieve
        read = groups.read_grouped(connection, sieve.face_ids(connection), WEAK, model.width)
        # Where a photo's person is known, its other faces are bystanders.
        stated = np.isin(read.ids, [*groups.with_statements(connection, read.ids.tolist())])
        stated &= read.people > 0
        kept = stated | ~np.isin(read.photos, read.photos[stated])
        keys = np.where(read.people > 0, read.people, -read.ids)[kept]
        self.keys, self.labels = np.unique(keys, return_inverse=True)
        self.signatures, self._photos = read.signatures[kept], defaultdict(set)
        for label, photo in zip(self.labels.tolist(), read.photos[kept].tolist(), strict=True):
            self._photos[label].add(photo)

    def who(self, label: int) -> Identity | None:
        person = int(self.keys[label])
        return Identity(person, people.name_of(self._connection, person)) if person > 0 else None

    def paths(self, label: int) -> list[Path]:
        places = files.locate(self._connection, self._photos[label], check=False).values()
        return sorted(
            as_path(at.path) for each in places for at in each if self._sieve.admits(at.path)
        )


def overlaps(
    model: Model, connection: Connection, folders: tuple[Path, Path], min_probability: float
) -> list[Overlap]:
    """The most certain first."""
    if folders[0].is_relative_to(folders[1]) or folders[1].is_relative_to(folders[0]):
        raise FaceSearchError("give two folders, neither of which holds the other")
    a, b = (_Side(model, connection, sieve_for(connection, Filter(folders=[f]))) for f in folders)
    if not len(a.keys) or not len(b.keys):
        return []
    split = len(a.keys)
    ours, theirs = np.arange(split), split + np.arange(len(b.keys))
    labels = np.concatenate([a.labels, split + b.labels])
    sets = Sets(model, np.concatenate([a.signatures, b.signatures]), labels, split + len(theirs))

    def near(asked: Ints, among: Ints) -> Ints:
        found = nearest(sets.directions(among), sets.directions(asked), _NEIGHBOURS)
        return np.where(found < 0, -1, among[found])

    first, second = pairs(
        np.append(ours, theirs), np.vstack([near(ours, theirs), near(theirs, ours)])
    )
    chances = chance(sets.log_odds(first, second, max(split, len(theirs), _FEWEST_PEOPLE)))
    likely = np.argsort(-chances, kind="stable")[: int((chances >= min_probability).sum())]
    return [
        Overlap((a.who(x), b.who(y)), (a.paths(x), b.paths(y)), float(p))
        for x, y, p in zip(first[likely], second[likely] - split, chances[likely], strict=True)
    ]
