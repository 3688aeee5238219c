"""Puts a gallery's new faces through grouping."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.sqlite import insert

from facesearch.arrays import Ints
from facesearch.context import Context
from facesearch.defaults import WEAK
from indexer import catalogue, people
from indexer.database import read_settings, write_settings
from indexer.errors import BusyError
from indexer.schema import Source, faces, rejections, twins

_FACES = """
    SELECT id, photo_id, quality < ?, ifnull(person_id, 0), ifnull(original_id, id), signature
    FROM faces
    LEFT JOIN members ON members.face_id = id LEFT JOIN twins ON twins.face_id = id
    ORDER BY id
"""


def group_again(connection: Connection, face_ids: Sequence[int]) -> None:
    """Have the next grouping look at these faces as if they were new."""
    if face_ids:
        waiting = read_settings(connection).get("group_again", [])
        write_settings(connection, group_again=sorted({*waiting, *face_ids}))


def regroup(context: Context) -> None:
    """Does nothing if there is nothing new, or while another writer is at work."""
    with context.database.read() as connection:
        settings = read_settings(connection)
        newest = connection.scalar(select(func.max(faces.c.id))) or 0
    if newest and (newest > settings.get("grouped_up_to", 0) or settings.get("group_again")):
        with suppress(BusyError), context.database.exclusively(patience=0):
            _regroup(context)


def _regroup(context: Context) -> None:
    from facesearch.people import grouping

    context.progress("Grouping", 0, None)
    with context.signatures() as connection:
        settings = read_settings(connection)
        size = connection.execute(select(func.count()).select_from(faces)).scalar_one()
        numbers = np.empty((size, 5), np.int64)
        signatures = np.empty((size, len(context.model.bayesian.mean)), np.float32)
        start = 0
        for rows in connection.exec_driver_sql(_FACES, (WEAK,)).partitions(16_384):
            *columns, packed = zip(*rows, strict=True)
            numbers[start : start + len(rows)] = np.array(columns).T
            signatures[start : start + len(rows)] = catalogue.unpack(packed)
            start += len(rows)
        ids, photos, weak, known, originals = numbers.T
        rejected: dict[int, set[int]] = {}
        for face, person in connection.execute(select(rejections)):
            rejected.setdefault(int(ids.searchsorted(face)), set()).add(person)

    again = settings.get("group_again", [])
    new = (ids > settings.get("grouped_up_to", 0)) | np.isin(ids, again)
    before = grouping.Faces(
        signatures, photos, weak > 0, known, new, ids.searchsorted(originals), rejected
    )
    after = replace(before, originals=grouping.find_originals(before))
    labels = grouping.group(context.model, after)

    with context.database.write() as connection:
        _store(connection, ids, np.where(known, 0, labels))
        if len(found := np.flatnonzero(after.originals != before.originals)):
            rows_of = zip(ids[found].tolist(), ids[after.originals[found]].tolist(), strict=True)
            values = [{"face_id": face, "original_id": original} for face, original in rows_of]
            connection.execute(insert(twins).prefix_with("OR REPLACE"), values)
        waiting = sorted({*read_settings(connection).get("group_again", [])} - {*again})
        write_settings(connection, grouped_up_to=int(ids.max(initial=0)), group_again=waiting)


def _store(connection: Connection, ids: Ints, labels: Ints) -> None:
    """New groups get their ids in order of size, so that the most photographed have low ones."""
    _, groups, sizes = np.unique(labels[labels < 0], return_inverse=True, return_counts=True)
    first = people.add_people(connection, len(sizes)).start
    labels[labels < 0] = first + np.argsort(-sizes, kind="stable").argsort()[groups]
    chosen = zip(ids[labels > 0].tolist(), labels[labels > 0].tolist(), strict=True)
    people.assign(connection, chosen, Source.GROUPING)
