"""Says who a face is."""

from collections.abc import Iterable

import numpy as np
from sqlalchemy import Connection, select

from facesearch import defaults
from facesearch.arrays import Floats
from facesearch.model.folder import Model
from facesearch.model.scoring import probability
from facesearch.people.sets import Sets
from indexer import catalogue, people
from indexer.schema import faces, members

_MOST_FACES = 64
_FEWEST_PEOPLE = 100  # those who are named are never all who might be in a photo


def identify(
    model: Model, connection: Connection, signatures: Floats, nearest: Iterable[int]
) -> str | None:
    """The name of the person with these (n, d) faces, given the gallery's nearest faces.

    Unnamed people compete too, so that a sibling is not given the only name there is.
    """
    names = dict(people.people_of(connection, nearest).values())
    if not any(names.values()):
        return None
    surest = select(faces.c.signature).join(members).limit(_MOST_FACES)
    surest = surest.order_by(members.c.source.desc(), members.c.face_id.desc())
    theirs = [
        catalogue.unpack(connection.scalars(surest.where(members.c.person_id == person)).all())
        for person in names
    ]
    labels = np.repeat(np.arange(len(names) + 1), [len(one) for one in (*theirs, signatures)])
    sets = Sets(model, np.concatenate([*theirs, signatures]), labels, len(names) + 1)
    evidence = sets.evidence(np.arange(len(names)), np.full(len(names), len(names)))
    chance = probability(evidence, max(people.count_people(connection), _FEWEST_PEOPLE)).max()
    return list(names.values())[evidence.argmax()] if chance >= defaults.MIN_PROBABILITY else None
