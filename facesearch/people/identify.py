"""Says who a face is, and who it therefore is not."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from facesearch import defaults
from facesearch.arrays import Floats
from facesearch.indexer import people
from facesearch.indexer.database import Connection
from facesearch.model.folder import Model
from facesearch.model.scoring import chance
from facesearch.people.sets import OFTEN_TOGETHER, Sets

_MOST_FACES = 64  # of each person
_MOST_PEOPLE = 8
_REMOTE = -10  # log odds below which a person is no look-alike
_FEWEST_PEOPLE = 100  # those who are named are never all who might be in a photo


class Identified(NamedTuple):
    name: str | None
    others: list[Floats]  # the (n, d) signatures of each look-alike who is someone else


def identify(
    model: Model, connection: Connection, signatures: Floats, nearest: Iterable[int]
) -> Identified:
    """The person with these (n, d) faces, given the gallery's faces, the nearest first.

    Two people are known to differ if both have names, or if they are often in one photo. Such
    people share the probability. Others may be two groups of one person, and do not.
    """
    owners = people.people_of(connection, nearest := list(nearest))
    names = dict(
        list(dict(owners[face] for face in nearest if face in owners).items())[:_MOST_PEOPLE]
    )
    if not names:
        return Identified(None, [])
    ids, count = list(names), len(names)
    theirs = [people.surest_signatures(connection, person, _MOST_FACES) for person in ids]
    labels = np.repeat(np.arange(count + 1), [len(one) for one in (*theirs, signatures)])
    sets = Sets(model, np.concatenate([*theirs, signatures]), labels, count + 1)
    everyone, asked = np.arange(count), np.full(count, count)
    candidates = max(people.count_people(connection), _FEWEST_PEOPLE)
    evidence, odds = sets.evidence(everyone, asked), sets.log_odds(everyone, asked, candidates)
    best = int(evidence.argmax())
    if chance(odds[best]) < 0.5:
        return Identified(None, [])

    def differs(other: int) -> bool:
        if names[ids[best]] and names[ids[other]]:
            return True
        return people.photos_together(connection, ids[best], ids[other]) >= OFTEN_TOGETHER

    rivals = [
        other
        for other in range(count)
        if other != best and odds[other] > _REMOTE and differs(other)
    ]
    shared = -np.logaddexp.reduce([-odds[best], *(evidence[rivals] - evidence[best])])
    name = names[ids[best]] if chance(shared) >= defaults.MIN_PROBABILITY else None
    return Identified(name, [theirs[other] for other in rivals])
