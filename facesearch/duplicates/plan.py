"""Finds the groups of copies among a gallery's files, and says what may be removed."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, select
from threadpoolctl import threadpool_limits

from facesearch.context import Context, as_path
from facesearch.duplicates.candidates import Collection, Guess, guesses
from facesearch.duplicates.companions import Keeper
from facesearch.duplicates.families import Family, families, independent
from facesearch.duplicates.judge import Judge
from facesearch.duplicates.paths import Examiner, File
from facesearch.results import Copy, Group, Groups, Skipped
from facesearch.vision.fingerprint import FINGERPRINT
from facesearch.vision.runtime import cores
from indexer import catalogue, roots
from indexer.files import ON_DISK
from indexer.schema import State, files, photos

_LARGEST_FACES = """
    SELECT photo_id, signature, landmarks FROM faces WHERE id IN (
        SELECT id FROM (
            SELECT id, row_number() OVER (PARTITION BY photo_id ORDER BY width DESC) AS place
            FROM faces WHERE width >= 20
        ) WHERE place <= 2
    )
"""


def find_groups(
    context: Context,
    wanted: Callable[[bytes], bool],
    protected: Sequence[Path] = (),
    chosen: Path | None = None,
) -> Groups:
    """Among the wanted files that are online, the groups that free the most first.

    `chosen` is a file that the user wants kept.
    """
    found = Groups()
    with context.signatures() as connection:
        offline, paths = roots.offline_folders(connection), defaultdict(list)
        columns = files.c.path, files.c.photo_id, files.c.state, files.c.problem
        every_file = connection.execute(select(*columns).where(ON_DISK)).all()
        away = set()
        for path, photo, state, problem in every_file:
            if not wanted(path):
                continue
            if path.startswith(offline):
                away.add(next(filter(path.startswith, offline)))
            elif problem:
                found.skipped.append(Skipped(as_path(path), problem))
            elif photo and state == State.PRESENT:
                paths[photo].append(path)
        found.offline += map(as_path, sorted(away))
        ids = sorted(paths)
        digests = {
            row.id: row.digest for row in connection.execute(select(photos.c.id, photos.c.digest))
        }
        collection = _collect(connection, ids)
    examiner = Examiner(protected, (row.path for row in every_file))

    @cache
    def files_of(photo: int) -> list[File]:
        examined = []
        for path in map(as_path, paths[photo]):
            try:
                examined.append(examiner.examine(path, digests[photo].hex()))
            except OSError as error:
                found.failed.append(Skipped(path, error.strerror or str(error)))
        places: dict[object, File] = {}
        for file in sorted(examined, key=lambda f: (f.path != chosen, f.seniority())):
            places.setdefault(file.place, file)
        return list(places.values())

    def seniority(photo: int) -> tuple[object, ...]:
        return files_of(photo)[0].seniority() if files_of(photo) else (2,)

    numbers = np.array(ids)
    judge = Judge(
        context.database,
        digests,
        lambda photo: paths[photo][0],
        lambda photo: collection.content(int(numbers.searchsorted(photo))),
    )
    kept = next((photo for photo in ids if chosen and os.fsencode(chosen) in paths[photo]), None)
    related = _families(context, collection, ids, judge, seniority, kept)
    found.failed += judge.failures.values()
    # A copy that must stay keeps its own identical copies, in a group of their own.
    placed = {family.keeper for family in related} | {
        photo for family in related for photo, one in family.copies.items() if not one.stays[1]
    }
    related += [Family(photo, {}) for photo in ids if len(paths[photo]) > 1 and photo not in placed]
    for family in related:
        held = {photo: files_of(photo) for photo in (family.keeper, *family.copies)}
        if group := _group(family, held, chosen):
            found.append(group)
    found.sort(key=lambda group: (-group.frees, group.keep))
    return found


def _families(
    context: Context,
    collection: Collection,
    ids: list[int],
    judge: Judge,
    seniority: Callable[[int], tuple[object, ...]],
    kept: int | None,
) -> list[Family]:
    found = []
    with ThreadPoolExecutor(cores()) as pool:
        context.progress("Looking for copies", 0, None)
        pairs = guesses(collection, pool) if ids else []
        jobs = independent(
            [Guess(ids[g.first], ids[g.second], g.transform, g.likeness) for g in pairs]
        )
        try:
            with threadpool_limits(1, "blas"):
                settled = pool.map(
                    lambda job: list(families(job, judge.compare, seniority, kept)), jobs
                )
                for done, more in enumerate(settled, 1):
                    found += more
                    context.progress("Comparing", done, len(jobs))
        finally:
            judge.stopped = True
            judge.save()
    return found


def _collect(connection: Connection, ids: list[int]) -> Collection:
    places = {photo: place for place, photo in enumerate(ids)}
    query = select(photos.c.id, photos.c.width, photos.c.height, photos.c.fingerprint)
    rows = [row for row in connection.execute(query.order_by(photos.c.id)) if row[0] in places]
    faces = [row for row in connection.exec_driver_sql(_LARGEST_FACES) if row[0] in places]
    return Collection(
        np.frombuffer(b"".join(row[3] for row in rows), FINGERPRINT),
        np.array([row[1:3] for row in rows]),
        np.array([places[row[0]] for row in faces], int),
        catalogue.unpack([row[1] for row in faces]),
        np.frombuffer(b"".join(row[2] for row in faces), "<f4").reshape(-1, 5, 2),
    )


def _group(family: Family, held: dict[int, list[File]], chosen: Path | None) -> Group | None:
    """`held` gives each photo's files, the best kept first."""
    if not held[family.keeper]:
        return None
    keeper, *identical = held[family.keeper]
    # A link is another name for its file, and not a copy of it.
    entries: list[tuple[File, str, str | None]] = [
        (file, "identical", None) for file in identical if file.identity != keeper.identity
    ]
    reasons = []
    for photo, found in family.copies.items():
        if not held[photo] or not found.kind:
            continue
        doubt = found.stays[1]
        entries += [(file, found.kind, doubt) for file in held[photo][: 1 if doubt else None]]
        if found.better == 0:
            reasons.append(found.why)
    if not entries:
        return None
    holdings, copies, freed = Keeper(keeper.path, keeper.companions), [], Counter[object]()
    throwaway = keeper.exported and not keeper.protected and keeper.path != chosen
    for file, kind, doubt in entries:
        pin = file.pin or ("the keeper is only a link" if keeper.is_symlink else None)
        if throwaway and not file.exported:
            doubt = doubt or "the keeper is in an export, which may be thrown away"
        stays = pin or doubt or file.loss(keeper, holdings)
        copies.append(
            Copy(
                file.path,
                kind,
                not stays,
                file.size,
                stays,
                file.digest,
                bool(pin),
                [*file.companions],
            )
        )
        freed[file.identity] += not stays
    frees = {file.identity: file.size for file, *_ in entries if freed[file.identity] >= file.links}
    why = (
        "you chose it"
        if keeper.path == chosen
        else "; ".join(why for why, _ in Counter(reasons).most_common(2)) or keeper.merit()
    )
    return Group(
        keeper.path, keeper.size, why, copies, sum(frees.values()), keeper.digest, keeper.protected
    )
