"""Finds the groups of copies among a gallery's files, and says what may be removed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
from sqlalchemy import Connection, select
from threadpoolctl import threadpool_limits

from facesearch.context import Context, as_path
from facesearch.duplicates.candidates import Collection, Guess, guesses
from facesearch.duplicates.families import Family, families, independent
from facesearch.duplicates.judge import Judge
from facesearch.duplicates.paths import PROTECTED, Examiner, File
from facesearch.results import Copy, Group
from facesearch.vision.fingerprint import FINGERPRINT
from facesearch.vision.runtime import cores
from indexer import catalogue, roots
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
    protected: Sequence[bytes] = (),
    chosen: bytes | None = None,
) -> list[Group]:
    """Among the wanted files that are online, the groups that free the most first.

    `chosen` is a file that the user wants kept.
    """
    with context.signatures() as connection:
        offline, paths = roots.offline_folders(connection), defaultdict(list)
        readable = files.c.photo_id > 0, files.c.state == State.PRESENT, files.c.problem.is_(None)
        every_file = connection.execute(
            select(files.c.path, files.c.photo_id).where(*readable)
        ).all()
        for path, photo in every_file:
            if wanted(path) and not path.startswith(offline):
                paths[photo].append(path)
        ids = sorted(paths)
        digests = {
            row.id: row.digest for row in connection.execute(select(photos.c.id, photos.c.digest))
        }
        collection = _collect(connection, ids)
    examiner = Examiner(protected, (path for path, _ in every_file))

    @cache
    def files_of(photo: int) -> list[File]:
        examined = (examiner.examine(path, digests[photo].hex()) for path in paths[photo])
        return sorted(filter(None, examined), key=lambda f: (f.path != chosen, f.seniority()))

    def seniority(photo: int) -> tuple[object, ...]:
        return files_of(photo)[0].seniority() if files_of(photo) else (2,)

    judge = Judge(
        context.database,
        digests,
        lambda photo: paths[photo][0],
        lambda photo: collection.content(int(numbers.searchsorted(photo))),
    )
    kept = next((photo for photo in ids if chosen in paths[photo]), None)
    numbers, found = np.array(ids), []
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

    related = {photo for family in found for photo in (family.keeper, *family.copies)}
    found += [Family(photo, {}) for photo in ids if len(paths[photo]) > 1 and photo not in related]
    groups = [
        group
        for family in found
        if files_of(family.keeper)
        for group in _groups(
            family, {p: files_of(p) for p in (family.keeper, *family.copies)}, chosen
        )
    ]
    return sorted(groups, key=lambda group: (-group.frees, group.keep))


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


def _groups(family: Family, held: dict[int, list[File]], chosen: bytes | None) -> Iterator[Group]:
    """The family's group. A copy that must stay keeps its own identical copies in another."""
    keeper, *identical = held[family.keeper]
    # A link is another name for its file, and not a copy of it.
    entries: list[tuple[File, str, str | None]] = [
        (file, "identical", None) for file in identical if file.identity != keeper.identity
    ]
    reasons = []
    for photo, found in family.copies.items():
        if not held[photo] or not found.kind:
            continue
        stays = "it was edited" if found.kind == "edited" else found.losses[1]
        if found.better == 1 and keeper.path != chosen:
            stays = stays or "it may be the better one"
        if stays:
            yield from _groups(Family(photo, {}), held, chosen)
        entries += [(file, found.kind, stays) for file in held[photo][: 1 if stays else None]]
        if found.better == 0:
            reasons.append(found.why)
    if not entries:
        return
    copies, freed = [], Counter[object]()
    for file, kind, stays in entries:
        stays = stays or (PROTECTED if file.protected else file.tie)
        if keeper.is_symlink:
            stays = stays or "the keeper is only a link"
        copies.append(Copy(as_path(file.path), kind, not stays, file.size, stays, file.digest))
        freed[file.identity] += not stays
    frees = {file.identity: file.size for file, *_ in entries if freed[file.identity] >= file.links}
    why = (
        "you chose it"
        if keeper.path == chosen
        else "; ".join(why for why, _ in Counter(reasons).most_common(2)) or keeper.merit()
    )
    yield Group(
        as_path(keeper.path),
        keeper.size,
        why,
        copies,
        sum(frees.values()),
        keeper.digest,
        keeper.protected,
    )
