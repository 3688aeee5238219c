"""The files that belong with a photo: sidecars, live videos, RAW files and the like.

Any file that is named after a photo and is no ordinary photo itself counts, whatever its type.
"""

import filecmp
import os
import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from facesearch.duplicates.facts import Facts, Item, read_facts, xmp_items
from facesearch.duplicates.takeout import adds_to
from facesearch.media import formats, takeout
from facesearch.media.xmp.sidecars import read_sidecar, without_our_regions

_DEVELOPED = formats.PHOTO_SUFFIXES - formats.RAW_SUFFIXES
_VIDEOS = (".mov", ".mp4", ".mp")
_AFTER_THE_STEM = re.compile(r"(?P<suffix>\.[^.]*)(?P<more>\..*)?|_\d+\.(mov|mp4|aae)|", re.DOTALL)


def describe(companion: Path) -> str:
    suffix = formats.suffix(companion)
    if suffix in formats.RAW_SUFFIXES:
        return "a RAW file"
    return "a live video" if suffix in _VIDEOS else "a sidecar"


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Neighbours:
    """One folder's files, and which belong with which."""

    def __init__(self, folder: Path) -> None:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if not entry.is_dir()]
        self._folder = folder
        self._photos = [name for name in names if formats.suffix(name) in formats.PHOTO_SUFFIXES]
        self._others = sorted((_key(n), n) for n in names if formats.suffix(n) not in _DEVELOPED)

    def companions(self, photo: str) -> list[Path]:
        if not self._others:
            return []
        key = _key(photo)
        stem, suffix = os.path.splitext(key)
        found = {
            name for other, name in self._starting(stem) if _is_named_after(other, stem, suffix)
        }
        near = self._starting(takeout.shared_start(key))
        found |= {name for other, name in near if takeout.describes(other, key)}
        return [self._folder / name for name in sorted(found - {photo})]

    def is_needed_by_another(self, file: Path, photo: str) -> bool:
        """Whether a file is the companion of any photo but this one."""
        own = photo in self._photo_names and file.name != photo
        return self._owners[file] > own

    @cached_property
    def _photo_names(self) -> set[str]:
        return set(self._photos)

    @cached_property
    def _owners(self) -> Counter[Path]:
        return Counter(file for photo in self._photos for file in self.companions(photo))

    def _starting(self, start: str) -> Iterator[tuple[str, str]]:
        first, last = (bisect_left(self._others, (key,)) for key in (start, start + "\U0010ffff"))
        return iter(self._others[first:last])


def _is_named_after(name: str, stem: str, suffix: str) -> bool:
    """`a.xmp` and `a.jpg.xmp` are named after `a.jpg`. `a.png.xmp` and `a.jpg(1).json` are not."""
    rest = _AFTER_THE_STEM.fullmatch(name, len(stem))
    if not rest or not rest["more"]:
        return bool(rest)
    another_type = rest["suffix"] != suffix and rest["suffix"] in formats.PHOTO_SUFFIXES
    counter = takeout.split_counter(os.path.splitext(name[len(stem) :])[0])[1]
    return not another_type and not counter


class Keeper:
    """All that a kept photo and its companions say. Each file is read when it is first needed."""

    def __init__(self, photo: Path, companions: Sequence[Path]) -> None:
        self._photo = photo
        self._companions = [file for file in companions if not file.is_symlink()]

    def lacks(self, companion: Path) -> bool:
        """Whether a copy's companion says anything that would be lost with it."""
        try:
            if any(filecmp.cmp(companion, own, shallow=False) for own in self._companions):
                return False
            if not companion.is_file():
                return True
            if formats.suffix(companion) == formats.SIDECAR:
                said = xmp_items(without_our_regions(read_sidecar(companion)))
                return bool(said) and not said <= self._items
            if formats.suffix(companion) == ".json" and (fields := takeout.read(companion)):
                own_fields = filter(None, map(takeout.read, self._of_type(".json")))
                return adds_to(fields, self._facts, own_fields)
        except OSError, ValueError:
            pass
        return True

    def _of_type(self, suffix: str) -> list[Path]:
        return [f for f in self._companions if formats.suffix(f) == suffix and f.is_file()]

    @cached_property
    def _facts(self) -> Facts:
        if formats.is_video(self._photo):
            return Facts()
        data = self._photo.read_bytes()
        return read_facts(data, formats.sniff(data[: formats.HEAD]) or "")

    @cached_property
    def _items(self) -> set[Item]:
        sidecars = map(read_sidecar, self._of_type(formats.SIDECAR))
        return self._facts.items.union(*map(xmp_items, sidecars))
