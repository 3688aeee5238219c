"""Finds the groups of copies among a gallery's files, and says what may be removed."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from threadpoolctl import threadpool_limits

from facesearch.duplicates.candidates import Guess
from facesearch.duplicates.companions import Keeper
from facesearch.duplicates.families import Family, families, independent
from facesearch.duplicates.judge import Judge
from facesearch.duplicates.paths import Examiner, File
from facesearch.duplicates.proposals import propose
from facesearch.indexer import catalogue, files, roots
from facesearch.paths import as_path
from facesearch.progress import Progress
from facesearch.results import Copy, Group, Groups, Skipped
from facesearch.signatures import Signatures
from facesearch.vision.runtime import cores


def find_groups(
    signatures: Signatures,
    progress: Progress,
    wanted: Callable[[bytes], bool],
    protected: Sequence[Path] = (),
    chosen: Path | None = None,
) -> Groups:
    """Among the wanted files that are online, the groups that free the most first.

    `chosen` is a file that the user wants kept.
    """
    found = Groups()
    with signatures.snapshot() as connection:
        offline, paths = roots.offline_folders(connection), defaultdict(list)
        every_file = files.every_file(connection)
        away = set()
        for path, photo, problem in every_file:
            if not wanted(path):
                continue
            if path.startswith(offline):
                away.add(next(filter(path.startswith, offline)))
            elif problem:
                found.skipped.append(Skipped(as_path(path), problem))
            elif photo:
                paths[photo].append(path)
        found.offline += map(as_path, sorted(away))
    ids, examiner = sorted(paths), Examiner(protected, (row.path for row in every_file))
    progress("Looking for copies", 0, None)
    pairs, repeated = propose(signatures, ids), [photo for photo in ids if len(paths[photo]) > 1]
    with signatures.database.read() as connection:
        involved = {*repeated, *(photo for pair in pairs for photo in (pair.first, pair.second))}
        digests = {
            n: photo.digest for n, photo in catalogue.read_photos(connection, involved).items()
        }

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

    judge = Judge(signatures.database, lambda photo: paths[photo][0])
    kept = next((photo for photo in ids if chosen and os.fsencode(chosen) in paths[photo]), None)
    related = _families(progress, pairs, judge, seniority, kept)
    found.failed += judge.failures.values()
    # A copy that must stay keeps its own identical copies, in a group of their own.
    placed = {family.keeper for family in related} | {
        photo for family in related for photo, one in family.copies.items() if not one.stays[1]
    }
    related += [Family(photo, {}) for photo in repeated if photo not in placed]
    for family in related:
        held = {photo: files_of(photo) for photo in (family.keeper, *family.copies)}
        if group := _group(family, held, chosen):
            found.append(group)
    found.sort(key=lambda group: (-group.frees, group.keep))
    return found


def _families(
    progress: Progress,
    pairs: list[Guess],
    judge: Judge,
    seniority: Callable[[int], tuple[object, ...]],
    kept: int | None,
) -> list[Family]:
    found, jobs = [], independent(pairs)
    with ThreadPoolExecutor(cores()) as pool:
        try:
            with threadpool_limits(1, "blas"):
                settled = pool.map(
                    lambda job: list(families(job, judge.compare, seniority, kept)), jobs
                )
                for done, more in enumerate(settled, 1):
                    found += more
                    progress("Comparing", done, len(jobs))
        finally:
            judge.stopped = True
            judge.save()
    return found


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
