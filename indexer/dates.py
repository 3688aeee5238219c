"""When each photo was taken. A date belongs to content, so it outlasts the file that gave it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, func, select, union, update

from facesearch.indexer.database import among
from facesearch.indexer.files import ON_DISK
from facesearch.indexer.records import Date, DateSource
from facesearch.indexer.schema import Dating, faces, files, photos, twins

_RECORD = "UPDATE photos SET taken = ?1, dated_by = ?2 WHERE id = ?3 AND dated_by <= ?2"
_AFTER_ANY_NAME = b"\xff\xff"


def mark_due(connection: Connection, photo_ids: Iterable[int]) -> None:
    _move_on(connection, photo_ids, Dating.DUE)


def mark_due_at(connection: Connection, starts: Iterable[bytes]) -> None:
    """The photos whose paths begin in one of these ways."""
    query = "SELECT photo_id FROM files WHERE path >= ? AND path < ? AND photo_id"
    for start in starts:
        found = connection.exec_driver_sql(query, (start, start + _AFTER_ANY_NAME))
        mark_due(connection, found.scalars().all())


def due(connection: Connection, after: int, count: int) -> dict[int, list[bytes]]:
    """The paths of the next photos whose dates are to be read, in the order of their ids."""
    waiting = select(photos.c.id).where(photos.c.dating == Dating.DUE, photos.c.id > after)
    ids = connection.scalars(waiting.order_by(photos.c.id).limit(count)).all()
    paths: dict[int, list[bytes]] = {photo: [] for photo in ids}
    query = select(files.c.photo_id, files.c.path).where(among(files.c.photo_id, ids), ON_DISK)
    for photo, path in connection.execute(query):
        paths[photo].append(path)
    return paths


def count_due(connection: Connection) -> int:
    return connection.execute(
        select(func.count()).where(photos.c.dating == Dating.DUE)
    ).scalar_one()


def record(connection: Connection, dates: Mapping[int, Date | None]) -> None:
    """What was read of these photos. A date never replaces one from a surer source."""
    _offer(connection, dates)
    _move_on(connection, dates, Dating.READ)


def share_among_copies(connection: Connection) -> None:
    """Pass dates that were just read to and from other versions of their photos, which are known
    by having one face."""
    fresh = photos.c.dating == Dating.READ
    theirs = select(faces.c.id).join(photos).where(fresh)
    originals = union(
        *(select(twins.c.original_id).where(side.in_(theirs)) for side in twins.c)
    ).subquery()
    linked = union(
        select(twins).where(twins.c.original_id.in_(select(originals))),
        select(originals, originals.c[0].label("itself")),
    ).subquery()
    query = select(linked.c.original_id, photos.c.id, photos.c.taken, photos.c.dated_by)
    query = query.select_from(linked.join(faces, faces.c.id == linked.c.face_id).join(photos))
    versions = defaultdict(list)
    for original, *version in connection.execute(query):
        versions[original].append(version)
    for family in versions.values():
        dates = [Date(taken, DateSource(source)) for _, taken, source in family if taken]
        if best := Date.best(dates):
            named = best.source <= DateSource.NAME
            lent = Date(best.taken, DateSource.NAME_OF_COPY if named else DateSource.COPY)
            _offer(connection, {photo: lent for photo, _, _ in family})
    connection.execute(update(photos).where(fresh).values(dating=Dating.DONE))


def _offer(connection: Connection, dates: Mapping[int, Date | None]) -> None:
    if rows := [(date.taken, int(date.source), photo) for photo, date in dates.items() if date]:
        connection.exec_driver_sql(_RECORD, rows)


def _move_on(connection: Connection, photo_ids: Iterable[int], stage: Dating) -> None:
    connection.execute(update(photos).where(among(photos.c.id, photo_ids)).values(dating=stage))
