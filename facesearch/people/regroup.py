"""Puts faces through grouping, and passes what was said of a face on to its copies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched

import numpy as np

from facesearch.arrays import Ints, Mask
from facesearch.defaults import WEAK
from facesearch.indexer import catalogue, groups
from facesearch.indexer.database import Connection
from facesearch.indexer.edit import Edit, edit
from facesearch.indexer.records import Authority
from facesearch.media import sketch
from facesearch.model.folder import Model
from facesearch.people.claims import claim
from facesearch.progress import Progress
from facesearch.signatures import Signatures

# When so few of a gallery's faces are new, only their neighbours and those people's faces are read.
_FEW = 1 / 1000
_NEIGHBOURS, _PROBES_AT_ONCE = 64, 128


@dataclass(frozen=True)
class _Plan:
    faces: Ints  # ids
    labels: Ints  # for each that gains a person: their id, or a negative number for a new group
    copies: list[tuple[int, int]]  # each face that was found to be a copy, and its original


def group_new_faces(signatures: Signatures, progress: Progress) -> None:
    """The caller holds the gallery exclusively. The user's edits can go on meanwhile."""
    with signatures.snapshot() as connection:
        if not (waiting := groups.waiting(connection)):
            return
        progress("Grouping", 0, None)
        plan = _plan(connection, signatures, waiting)
    with signatures.database.write() as connection, edit(connection) as changes:
        groups.mark_grouped(connection, waiting, new=True)
        _apply(changes, plan)
        claim(changes, signatures.model, waiting, signatures.vectors.refresh(connection))


def group_waiting_faces(changes: Edit, signatures: Signatures, new: bool = False) -> None:
    """As part of an edit: those that it took from their people, and perhaps the `new` ones."""
    if waiting := groups.waiting(changes.connection, new):
        groups.mark_grouped(changes.connection, waiting, new)
        _apply(changes, _plan(changes.connection, signatures, waiting))


def _plan(connection: Connection, signatures: Signatures, waiting: list[int]) -> _Plan:
    from facesearch.people import grouping

    model, size, chosen = signatures.model, signatures.vectors.refresh(connection), None
    if len(waiting) < _FEW * size:
        blocks = batched(waiting, _PROBES_AT_ONCE, strict=False)
        near = [face for some in blocks for face in _near(connection, signatures, some, size)]
        chosen = groups.with_fellows(connection, [*waiting, *near])
    read = groups.read_grouped(connection, chosen, WEAK, model.width)
    ids, rejected = read.ids, dict[int, set[int]]()
    for face, person in read.rejected:
        rejected.setdefault(int(ids.searchsorted(face)), set()).add(person)
    new, originals = np.isin(ids, waiting), ids.searchsorted(read.originals)
    before = grouping.Faces(
        read.signatures, read.frames, read.weak, read.people, new, originals, rejected
    )
    same_picture = partial(_same_picture, connection)
    after = replace(before, originals=grouping.find_originals(model, before, same_picture))
    labels = grouping.group(model, after, size)
    linked = np.flatnonzero(after.originals != before.originals)
    copies = list(zip(ids[linked].tolist(), ids[after.originals[linked]].tolist(), strict=True))
    return _Plan(ids, np.where(read.people, 0, labels), copies)


def _near(
    connection: Connection, signatures: Signatures, ids: Sequence[int], size: int
) -> list[int]:
    """The faces that could draw one of these into their group.

    Joining takes evidence of at least the log of the gallery's size. A group that gives that much
    is assumed to have a face that alone gives half.
    """
    model, faces = signatures.model, catalogue.read_faces(connection, ids).signatures
    probes = np.stack([model.bayesian.probe(one[None], 1) for one in faces])
    found = np.unique(signatures.vectors.search_all(probes, _NEIGHBOURS))
    near = catalogue.read_faces(connection, found.tolist())
    is_likely = model.evidence(faces, near.signatures) > np.log(size) / 2
    may_be_copy = faces @ near.signatures.T > model.cosines.edited_copy
    return near.ids[(is_likely | may_be_copy).any(0)].tolist()


def _same_picture(connection: Connection, first: Ints, second: Ints) -> Mask:
    """For each pair of frames. A video has no fingerprint to tell by."""
    a, b = groups.photos_of(first).tolist(), groups.photos_of(second).tolist()
    photos = catalogue.read_photos(connection, {*a, *b})
    pairs = [(photos[x], photos[y]) for x, y in zip(a, b, strict=True)]
    stills = np.array([x.duration is None and y.duration is None for x, y in pairs], bool)
    return stills & sketch.are_same((x.fingerprint, y.fingerprint) for x, y in pairs)


def _apply(changes: Edit, plan: _Plan) -> None:
    """New groups get their ids in order of size, so that the most photographed have low ones."""
    labels = plan.labels.copy()
    _, new_groups, sizes = np.unique(labels[labels < 0], return_inverse=True, return_counts=True)
    first = changes.add_people(len(sizes)).start
    labels[labels < 0] = first + np.argsort(-sizes, kind="stable").argsort()[new_groups]
    placed = zip(plan.faces[labels > 0].tolist(), labels[labels > 0].tolist(), strict=True)
    changes.assign(placed, Authority.GROUPING)
    groups.link_copies(changes.connection, plan.copies)
    stated = groups.with_statements(
        changes.connection, (face for pair in plan.copies for face in pair)
    )
    for face, original in plan.copies:
        if face in stated:
            changes.inherit(original, face)
            stated.add(original)
    for face, original in plan.copies:
        if original in stated:
            changes.inherit(face, original)


def carry_over(changes: Edit, model: Model, earlier: int, later: int) -> None:
    """Pass names and corrections from one version of a photo to another."""
    old, new = (catalogue.faces_in(changes.connection, [photo]) for photo in (earlier, later))
    if len(old.ids) and len(new.ids):
        cosines = old.signatures @ new.signatures.T
        for n, m in enumerate(cosines.argmax(1)):
            if cosines[n, m] > model.cosines.edited_copy and cosines[:, m].argmax() == n:
                changes.inherit(int(new.ids[m]), int(old.ids[n]))
