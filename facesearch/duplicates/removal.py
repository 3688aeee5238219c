"""Moves copies and their companions to holding. Each is checked again just before it goes."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from facesearch.duplicates import holding
from facesearch.duplicates.companions import Keeper
from facesearch.duplicates.paths import Examiner
from facesearch.indexer import catalogue, files, roots
from facesearch.indexer.edit import edit
from facesearch.indexing.run import Indexer
from facesearch.paths import as_path
from facesearch.people.regroup import carry_over
from facesearch.results import Copy, Group, Moved, Skipped


@dataclass(frozen=True)
class _Removal:
    copy: Copy
    group: Group
    entries: list[holding.Entry]  # the copy's, and then its companions'


def set_aside(indexer: Indexer, groups: Sequence[Group]) -> Moved:
    with indexer.database.read() as connection:
        homes = [as_path(root.path) for root in roots.list_roots(connection)]
        examiner = Examiner((), (file.path for file in files.every_file(connection)))
    moved, keepers = Moved([], []), {group.keep for group in groups}
    removals = defaultdict(list)
    for group in groups:
        for copy in (one for one in group.copies if one.removable):
            # The innermost, so that a file stays on its own drive.
            root = max(filter(copy.path.is_relative_to, homes), default=copy.path.parent)
            try:
                if copy.path in keepers:
                    raise OSError(0, "it is the keeper of other copies")
                removals[root].append(_Removal(copy, group, _entries(copy, group, root)))
            except OSError as error:
                moved.skipped.append(Skipped(copy.path, error.strerror or str(error)))

    total = sum(len(one.entries) for wanted in removals.values() for one in wanted)
    for root, wanted in removals.items():
        try:
            run = holding.Journal.begin(root, [entry for one in wanted for entry in one.entries])
        except OSError as error:
            refusal = f"cannot make a holding folder in {root}: {error.strerror}"
            moved.skipped.extend(Skipped(one.copy.path, refusal) for one in wanted)
            continue
        for removal in wanted:
            _hold(indexer, run, removal, examiner, moved)
            indexer.progress("Moving", len(moved.files), total)
        run.tidy()
    with indexer.database.write() as connection:  # or an emptied root would seem offline
        files.mark_missing(connection, [os.fsencode(path) for path in moved.files])
    indexer.refresh_around(list(removals))
    return moved


def _entries(copy: Copy, group: Group, root: Path) -> list[holding.Entry]:
    photo = str(copy.path.relative_to(root))
    return [
        holding.Entry(photo, copy.digest, group.digest, chosen=copy.chosen),
        *(
            holding.Entry(str(f.relative_to(root)), _digest(f), group.digest, photo, copy.chosen)
            for f in copy.companions
        ),
    ]


def _digest(path: Path) -> str:
    return files.read_digest(os.fsencode(path)).hex()


def _hold(
    indexer: Indexer, run: holding.Journal, removal: _Removal, examiner: Examiner, moved: Moved
) -> None:
    """A copy and its companions go together, or all stay."""
    gone: list[holding.Entry] = []
    try:
        if problem := _what_changed(removal.copy, removal.group, examiner):
            raise OSError(0, problem)
        _pass_names(indexer, removal.copy.digest, removal.group.digest)
        for entry in removal.entries:
            run.hold(entry)
            gone.append(entry)
    except OSError as error:
        moved.skipped.append(Skipped(removal.copy.path, error.strerror or str(error)))
        for entry in gone:
            run.restore(entry)
    else:
        moved.files.extend(run.root / entry.path for entry in gone)


def _what_changed(copy: Copy, group: Group, examiner: Examiner) -> str | None:
    if _digest(copy.path) != copy.digest:
        return "it has changed since it was compared"
    if not group.keep.is_file() or _digest(group.keep) != group.digest:
        return "its keeper has changed or gone since they were compared"
    if copy.path.samefile(group.keep):
        return "it is the same file as its keeper"
    file, kept = (
        examiner.examine(copy.path, copy.digest),
        examiner.examine(group.keep, group.digest),
    )
    if list(file.companions) != copy.companions:
        return "the files beside it have changed since it was compared"
    return file.pin or (
        None if copy.chosen else file.loss(kept, Keeper(kept.path, kept.companions))
    )


def _pass_names(indexer: Indexer, copy: str, keeper: str) -> None:
    if copy != keeper:
        digests = [bytes.fromhex(copy), bytes.fromhex(keeper)]
        with indexer.database.write() as connection, edit(connection) as changes:
            if len(ids := catalogue.known_photos(connection, digests)) == len(digests):
                carry_over(changes, indexer.signatures.model, *map(ids.__getitem__, digests))
