"""How likely each of a person's faces is to be theirs, judged by the rest of them."""

from collections.abc import Sequence

import numpy as np

from facesearch.defaults import WEAK
from facesearch.indexer import catalogue, groups, people
from facesearch.indexer.database import Connection
from facesearch.model.folder import Model
from facesearch.model.scoring import chance, strangers_for_each
from facesearch.people.sets import Sets

_PEOPLE_AT_ONCE = 1024


def chances(model: Model, connection: Connection, person_ids: Sequence[int]) -> dict[int, float]:
    """By face id. Copies of a face do not vouch for it, and one that stands alone is sure."""
    size, found = catalogue.count_faces(connection), dict[int, float]()
    for start in range(0, len(person_ids), _PEOPLE_AT_ONCE):
        ids = people.face_ids_of(connection, person_ids[start : start + _PEOPLE_AT_ONCE])
        read = groups.read_grouped(connection, ids, WEAK, model.width)
        shot_keys = read.people << 32 | read.originals
        _, firsts, shots = np.unique(shot_keys, return_index=True, return_inverse=True)
        known, owners = np.unique(read.people[firsts], return_inverse=True)
        count, each = len(firsts), np.arange(len(firsts))
        # Each face alone, and then for each face, the rest of its person's.
        twice, labels = np.tile(read.signatures[firsts], (2, 1)), np.append(each, count + owners)
        sets = Sets(model, twice, labels, count + len(known)).select(labels)
        sets.without(count + each, each)
        judged = each[sets.counts[count:] > 0]
        odds = np.full(count, np.inf)
        strangers = strangers_for_each(size, sets.counts[count + judged])
        odds[judged] = sets.log_odds(count + judged, judged, strangers)
        found |= zip(read.ids.tolist(), chance(odds)[shots].tolist(), strict=True)
    return found
