"""Finds names that hold one person, and faces that look filed under the wrong name."""

import numpy as np

from facesearch.arrays import Floats, Ints
from facesearch.defaults import MIN_PROBABILITY
from facesearch.indexer import catalogue, naming, people, roots
from facesearch.indexer.database import Connection
from facesearch.indexer.neighbours import nearest, pairs
from facesearch.model.folder import Model
from facesearch.model.maths import unit
from facesearch.model.scoring import chance
from facesearch.people.enrol import SOMEONE_ELSE, folder_faces, person_folders
from facesearch.people.listing import appearances
from facesearch.people.sets import Sets, cost_of_sharing
from facesearch.results import Identity, Misfiled, SamePerson

_FEWEST_PEOPLE = 100


def audit(
    model: Model, connection: Connection, unnamed: bool, min_probability: float
) -> list[SamePerson | Misfiled]:
    """The most certain first."""
    rows = people.defining_faces(connection, unnamed)
    if not rows:
        return []
    face_ids, person_ids, names, packed = zip(*rows, strict=True)
    ids, firsts, labels = np.unique(person_ids, return_index=True, return_inverse=True)
    who = [Identity(person_ids[n], names[n]) for n in firsts]
    signatures = catalogue.unpack(packed)
    same = _same_people(Sets(model, signatures, labels, len(ids)), who, connection, min_probability)

    doubts = _odd_ones_out(model, np.array(face_ids), signatures, labels, who)
    doubts += _left_out_of_folders(model, connection, dict(zip(ids.tolist(), who, strict=True)))
    found: list[SamePerson | Misfiled] = [
        *same,
        *_misfiled(model, connection, doubts, signatures, labels, who),
    ]
    return sorted(found, key=lambda finding: -finding.probability)


def same_people(model: Model, connection: Connection, least: float) -> list[SamePerson]:
    """Among everyone, named or not, each known by all of their faces."""
    if not (rows := people.every_member(connection)):
        return []
    person_ids, packed = zip(*rows, strict=True)
    ids, labels = np.unique(person_ids, return_inverse=True)
    names = dict(people.named(connection).values())
    who = [Identity(person, names.get(person)) for person in ids.tolist()]
    sets = Sets(model, catalogue.unpack(packed), labels, len(ids))
    return _same_people(sets, who, connection, least)


def _same_people(
    sets: Sets, who: list[Identity], connection: Connection, least: float
) -> list[SamePerson]:
    everyone, apart, found = np.arange(len(who)), people.kept_apart(connection), []
    a, b = pairs(everyone, nearest(sets.directions(everyone), sets.directions(everyone), 6))
    odds = sets.log_odds(a, b, max(len(who), _FEWEST_PEOPLE))
    for n in np.argsort(-odds)[: int((chance(odds) >= least).sum())]:
        pair = who[a[n]], who[b[n]]
        together = people.photos_together(connection, pair[0].id, pair[1].id)
        probability = float(chance(odds[n] - cost_of_sharing(together)))
        if probability >= least and frozenset(one.id for one in pair) not in apart:
            found.append(SamePerson(pair, probability))
    return found


_Doubt = tuple[int, Floats, Identity, float]  # a face's id and signature, its name, the evidence


def _odd_ones_out(
    model: Model, face_ids: Ints, signatures: Floats, labels: Ints, who: list[Identity]
) -> list[_Doubt]:
    doubts = []
    order, ends = np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))
    for person, theirs in zip(who, np.split(order, ends[:-1]), strict=True):
        if person.name is None or len(theirs) < 3:
            continue
        own = signatures[theirs]
        for n in np.flatnonzero(np.vecdot(own, unit(own.sum(0) - own)) < model.cosines.odd_one_out):
            others = np.delete(own, n, 0)[:: len(own) // 64 + 1]
            evidence = float(model.compare(others, own[n : n + 1])[1][0])
            if evidence < SOMEONE_ELSE:
                doubts.append((int(face_ids[theirs[n]]), own[n], person, evidence))
    return doubts


def _left_out_of_folders(
    model: Model, connection: Connection, who: dict[int, Identity]
) -> list[_Doubt]:
    """The main face of each photo that is in a person's folder but does not show them."""
    owners = {path: row.person_id or 0 for path, row in naming.enrolled_folders(connection).items()}
    doubts = []
    for root in (r for r in roots.list_roots(connection) if r.names_from_folders):
        for folder, photo_ids, _ in person_folders(connection, root.path):
            if (person := who.get(owners.get(folder, 0))) is None:
                continue
            theirs = people.faces_of(connection, person.id)
            if not (without := sorted({*photo_ids} - {*theirs.photos.tolist()})):
                continue
            ids, signatures, photo, prominence = folder_faces(connection, without)
            own = theirs.signatures[:64]
            for part in (np.flatnonzero(photo == one) for one in np.unique(photo)):
                n = part[prominence[part].argmax()]
                evidence = float(model.compare(own, signatures[part])[1].max())
                if evidence < SOMEONE_ELSE:
                    doubts.append((int(ids[n]), signatures[n], person, evidence))
    return doubts


def _misfiled(
    model: Model,
    connection: Connection,
    doubts: list[_Doubt],
    signatures: Floats,
    labels: Ints,
    who: list[Identity],
) -> list[Misfiled]:
    if not doubts:
        return []
    asked = len(who) + np.arange(len(doubts))
    everything = np.concatenate([signatures, [doubt[1] for doubt in doubts]])
    sets = Sets(model, everything, np.concatenate([labels, asked]), len(who) + len(doubts))
    best = nearest(sets.directions(np.arange(len(who))), sets.directions(asked), 1)[:, 0]
    chances = chance(sets.log_odds(best, asked, max(len(who), _FEWEST_PEOPLE)))
    shown = appearances(
        connection, people.of_faces(connection, [doubt[0] for doubt in doubts]), check=True
    )
    places = {face.id: face for found in shown.values() for face in reversed(found)}
    findings = []
    for (face, _, filed, evidence), other, sure in zip(doubts, best, chances, strict=True):
        if face in places:
            like = who[other] if sure >= MIN_PROBABILITY and who[other] != filed else None
            # About one photo in twenty of a gathered set is of someone else.
            wrong = float(chance(np.asarray(-evidence - np.log(20))))
            findings.append(
                Misfiled(places[face], filed, like, max(wrong, float(sure) if like else 0))
            )
    return findings
