"""Gives each file of a search for copies one fate, which the user can change.

A file can be in two groups: as a copy in one, and as the keeper of the other. Such groups make one
set. A file is moved only in favour of a file of its set that stays.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facesearch.duplicates import proof
from facesearch.duplicates.companions import Keeper, describe
from facesearch.duplicates.paths import Examiner, File
from facesearch.duplicates.version import Version
from facesearch.errors import FaceSearchError, PhotoError
from facesearch.indexer import browsing, catalogue, choices, files
from facesearch.indexer.choices import Choice
from facesearch.indexer.database import Connection, Database
from facesearch.results import Copy, CopySet, Fate, Group, Groups
from facesearch.union_find import UnionFind


@dataclass(frozen=True)
class _Member:
    file: File
    photo: catalogue.StoredPhoto
    taken: str | None
    kind: str  # "best" for the set's first keeper, or else how it differs from its group's
    reason: str | None  # why it stays unless the user says otherwise
    keeper: Path | None  # the file that it is shown to be safe to give up for
    pin: str | None  # why it cannot be moved


class Review:
    """The sets are known by their positions, which do not change."""

    def __init__(self, database: Database, groups: Groups) -> None:
        self._database = database
        self.gaps = groups.gaps()
        with database.read() as connection:
            self._choices = choices.read_choices(connection)
            examiner = Examiner((), (file.path for file in files.every_file(connection)))
            self._sets = [_members(connection, examiner, joined) for joined in _joined(groups)]

    def sets(self) -> list[CopySet]:
        """Those that still have two files or more."""
        return [self._describe(n) for n, members in enumerate(self._sets) if len(members) > 1]

    def inspect(self, number: int, keep: Collection[int] | None = None) -> CopySet:
        """A set, with what only reading its files can tell. It changes nothing.

        With `keep`, it is as it would be if only the files at those positions were kept.
        """
        members = self._set(number)
        chosen = self._choices if keep is None else _choose(members, keep)
        described, keepers = self._describe(number, chosen), _keepers(members, chosen)
        fates = [
            replace(
                fate,
                problem=_problem(member.file),
                loss=_loss(member, keepers[fate.path]) if fate.moves and fate.chosen else None,
            )
            for member, fate in zip(members, described.files, strict=True)
        ]
        return replace(described, files=fates)

    def holdings(self, number: int) -> list[list[str]]:
        """For each file of a set, what it holds beside its pixels, in words."""
        return [_holdings(member) for member in self._set(number)]

    def keep(self, number: int, positions: Collection[int]) -> None:
        """Keep these files of a set, and have the others moved. The gallery remembers it."""
        members = self._set(number)
        new, paths = _choose(members, positions), [os.fsencode(m.file.path) for m in members]
        with self._database.write() as connection:
            choices.replace_choices(connection, paths, new)
        self._choices = {p: one for p, one in self._choices.items() if p not in paths} | new

    def plan(self, numbers: Iterable[int]) -> list[Group]:
        """What `Duplicates.apply` needs to move exactly the files of these sets that are to go."""
        groups = []
        for members in map(self._set, numbers):
            keepers = _keepers(members, self._choices)
            for member in members:
                if keeper := keepers.get(member.file.path):
                    file, kept, chosen = member.file, keeper.file, _is_chosen(member, keeper)
                    facts = file.size, None, file.digest, False, [*file.companions], chosen
                    copies = [Copy(file.path, member.kind, True, *facts)]
                    groups.append(
                        Group(kept.path, kept.size, "", copies, file.size, kept.digest, False)
                    )
        return groups

    def drop(self, moved: Iterable[Path]) -> None:
        """These files have been moved, and are no longer part of their sets."""
        gone = {*moved}
        self._sets = [[m for m in members if m.file.path not in gone] for members in self._sets]

    def _set(self, number: int) -> list[_Member]:
        if number not in range(len(self._sets)) or len(self._sets[number]) < 2:
            raise FaceSearchError("that set of copies is no longer in the list")
        return self._sets[number]

    def _describe(self, number: int, chosen: dict[bytes, Choice] | None = None) -> CopySet:
        members = self._sets[number]
        keepers = _keepers(members, self._choices if chosen is None else chosen)
        going = [member.file for member in members if member.file.path in keepers]
        links = Counter(file.identity for file in going)  # Space is freed with a file's last link.
        frees = {file.identity: file.size for file in going if links[file.identity] >= file.links}
        fates = [_fate(member, keepers.get(member.file.path)) for member in members]
        return CopySet(number, fates, sum(frees.values()))


def _joined(groups: Sequence[Group]) -> list[list[Group]]:
    """The groups that share files. In each list, one whose keeper is no copy comes first."""
    linked, first_with = UnionFind(), dict[Path, int]()
    for number, group in enumerate(groups):
        for path in (group.keep, *(copy.path for copy in group.copies)):
            linked.join(number, first_with.setdefault(path, number))
    joined = defaultdict(list)
    for number, group in enumerate(groups):
        joined[linked.root(number)].append(group)
    copies = {copy.path for group in groups for copy in group.copies}
    return [sorted(some, key=lambda group: group.keep in copies) for some in joined.values()]


def _members(connection: Connection, examiner: Examiner, groups: Sequence[Group]) -> list[_Member]:
    first = groups[0]
    best = Copy(first.keep, "best", False, first.size, first.why, first.digest, False, [])
    listed = [(best, first), *((copy, group) for group in groups for copy in group.copies)]
    ids = catalogue.known_photos(connection, [bytes.fromhex(copy.digest) for copy, _ in listed])
    photos = {
        one.digest.hex(): one for one in catalogue.read_photos(connection, ids.values()).values()
    }
    dates, members = browsing.dates_of(connection, ids.values()), dict[Path, _Member]()
    kinds = {copy.path: copy.kind for copy in first.copies}
    for copy, group in listed:
        with suppress(OSError, KeyError):  # It has gone since it was compared.
            file, photo = examiner.examine(copy.path, copy.digest), photos[copy.digest]
            keeper = group.keep if copy.removable else None
            pin = copy.stays if copy.pinned else file.pin
            kind = kinds.get(group.keep, copy.kind)  # A copy of an edit is an edit too.
            member = _Member(file, photo, dates[photo.id], kind, copy.stays, keeper, pin)
            members.setdefault(copy.path, member)
    return list(members.values())


def _keepers(members: Sequence[_Member], chosen: dict[bytes, Choice]) -> dict[Path, _Member]:
    """For each file that is to be moved, the file that stays in its place."""
    choice_of = {
        member.file.path: choice
        for member in members
        if (choice := chosen.get(os.fsencode(member.file.path)))
        and choice.photo_id == member.photo.id
    }

    def would_go(member: _Member) -> bool:
        choice = choice_of.get(member.file.path)
        return not member.pin and bool(choice.keeper if choice else member.keeper)

    staying = [m for m in members if not would_go(m) and not m.file.is_symlink]
    keepers = {}
    for member in filter(would_go, members):
        if choice := choice_of.get(member.file.path):
            able = (other for other in staying if other.photo.digest == choice.keeper)
        else:
            able = (other for other in staying if other.file.path == member.keeper)
        if keeper := next(able, None):
            keepers[member.file.path] = keeper
    return keepers


def _choose(members: Sequence[_Member], positions: Collection[int]) -> dict[bytes, Choice]:
    """The choices that keep only these files. What would happen anyway needs none."""
    kept = [member for n, member in enumerate(members) if n in positions]
    if not (able := [member for member in kept if not member.file.is_symlink]):
        raise FaceSearchError("at least one of the files must be kept")
    chosen = {}
    for member in members:
        path = member.file.path
        if problem := _problem(member.file):
            raise FaceSearchError(f"{path}: {problem}; look for copies again")
        if member in kept:
            if member.keeper:
                chosen[os.fsencode(path)] = Choice(member.photo.id, None)
        elif member.pin:
            raise FaceSearchError(f"{path} cannot be moved: {member.pin}")
        elif not any(other.file.path == member.keeper for other in able):
            keeper = next((other for other in able if other.photo == member.photo), able[0])
            chosen[os.fsencode(path)] = Choice(member.photo.id, keeper.photo.digest)
    return chosen


def _is_chosen(member: _Member, keeper: _Member | None) -> bool:
    """Whether its fate is other than the one that the search gave it."""
    return member.keeper != (keeper and keeper.file.path)


def _fate(member: _Member, keeper: _Member | None) -> Fate:
    file, photo = member.file, member.photo
    return Fate(
        path=file.path,
        photo=photo.id,
        size=file.size,
        width=photo.width,
        height=photo.height,
        taken=member.taken,
        modified=file.modified,
        kind=member.kind,
        moves=keeper is not None,
        chosen=_is_chosen(member, keeper),
        pinned=bool(member.pin),
        reason=member.pin or member.reason,
        companions=[*file.companions],
    )


def _problem(file: File) -> str | None:
    try:
        status = file.path.stat()
    except OSError:
        return "it has gone since the search"
    same = (status.st_size, status.st_mtime) == (file.size, file.modified)
    return None if same else "it has changed since the search"


def _loss(member: _Member, keeper: _Member) -> str | None:
    """What is given up by moving a file in favour of one that was not shown to be as good."""
    losses, photo, kept = list[str | None](), member.photo, keeper.photo
    with suppress(OSError, PhotoError):  # `_problem` tells of a file that cannot be read.
        if photo != kept:
            if photo.width * photo.height > kept.width * kept.height:
                losses.append("it has more pixels than the file that stays")
            if keeper.kind == "edited":
                losses.append("the file that stays is an edited version")
            elif member.kind == "edited":
                losses.append("its edits are in no file that stays")
            elif member.kind in ("best", "identical"):
                losses.append("the file that stays is a resaved copy of it")
            else:
                losses.append("it was not shown to be made from the file that stays")
            losses.append(proof.loss(_version(member), _version(keeper)))
        losses.append(
            member.file.loss(keeper.file, Keeper(keeper.file.path, keeper.file.companions))
        )
    return "; ".join(filter(None, losses)) or None


def _holdings(member: _Member) -> list[str]:
    held = {f"{describe(companion)} beside it" for companion in member.file.companions}
    if member.photo.duration is None:
        with suppress(OSError, PhotoError):
            held |= {item.kind for item in _version(member).facts.items}
    return sorted(held)


def _version(member: _Member) -> Version:
    return Version(member.file.path.read_bytes(), np.eye(3), [])
