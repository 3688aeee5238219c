"""Readers for folders of people and for the public data sets' label files."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from facesearch.arrays import Floats, Ints, Mask
from facesearch.errors import FaceSearchError
from facesearch.media.formats import PHOTO_SUFFIXES


@dataclass(frozen=True)
class Portrait:
    """A photo whose subject is the face nearest the centre."""

    path: Path
    person: str | None = None


def list_photos(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise FaceSearchError(f"{folder} is not a folder")
    return sorted(p for p in folder.rglob("[!.]*") if p.suffix.lower() in PHOTO_SUFFIXES)


def list_people(folder: Path) -> list[Portrait]:
    """The portraits of a folder with a subfolder for each person, or of CelebA.

    Where CelebA's subfolders hold one photo twice, the first by name is taken.
    """
    photos = list_photos(folder)
    if identities := next(folder.rglob("identity_CelebA.txt"), None):
        with _lines(identities) as lines:
            people = dict(line.split() for line in lines)
        first = {path.name: path for path in reversed(photos) if path.name in people}
        return [Portrait(path, people[name]) for name, path in sorted(first.items())]
    parts = [path.relative_to(folder).parts for path in photos]
    return [Portrait(path, p[0]) for path, p in zip(photos, parts, strict=True) if len(p) > 1]


def number_people(portraits: Sequence[Portrait]) -> Ints:
    """Each portrait's person, counted from 0 in the order of their names."""
    return np.unique([str(p.person) for p in portraits], return_inverse=True)[1]


@dataclass(frozen=True)
class Scene:
    """A photo with every face in it boxed."""

    path: Path
    boxes: Floats  # (n, 4): left, top, right, bottom
    ignored: Mask  # (n,) boxes that count neither way


def read_wider(folder: Path, split: Literal["train", "tune", "test"]) -> list[Scene]:
    """WIDER FACE's validation set. Every fifth photo is for testing, and one in 20 for tuning."""
    paths = {path.name: path for path in list_photos(folder)}
    scenes = []
    with _lines(find(folder, "wider_face_val_bbx_gt.txt")[0]) as lines:
        for number, name in enumerate(lines):
            count = int(next(lines))
            rows = np.array([next(lines).split() for _ in range(max(count, 1))], np.float32)[:count]
            rows[:, 2:4] += rows[:, :2]
            belongs = "test" if number % 5 == 0 else "tune" if number % 20 == 1 else "train"
            if belongs == split:
                if Path(name).name not in paths:
                    raise FaceSearchError(f"{folder} lacks {name}, which its labels name")
                scenes.append(Scene(paths[Path(name).name], rows[:, :4], rows[:, 7] > 0))
    return scenes


def read_fddb(folder: Path) -> list[Scene]:
    """The FDDB photos that are present, with the bounding boxes of their ellipses."""
    paths = {"/".join(path.with_suffix("").parts[-5:]): path for path in list_photos(folder)}
    scenes = []
    for fold in find(folder, "FDDB-fold-*-ellipseList.txt"):
        with _lines(fold) as lines:
            for name in lines:
                rows = np.array([next(lines).split() for _ in range(int(next(lines)))], np.float32)
                major, minor, angle, x, y, _ = rows.T
                dx = np.hypot(major * np.cos(angle), minor * np.sin(angle))
                dy = np.hypot(major * np.sin(angle), minor * np.cos(angle))
                if name in paths:
                    boxes = np.column_stack([x - dx, y - dy, x + dx, y + dy])
                    scenes.append(Scene(paths[name], boxes, np.zeros(len(boxes), bool)))
    return scenes


def read_personless(folder: Path, *splits: Literal["train", "tune", "test"]) -> list[Path]:
    """Photos whose labels name no person. Of every four, one is for testing and one for tuning.

    A photo's labels are the words of the .txt or PASCAL VOC .xml file with its name.
    """
    labels = {p.stem: p for pattern in ("*.txt", "*.xml") for p in folder.rglob(pattern)}
    photos = [
        path
        for path in list_photos(folder)
        if path.stem in labels and b"person" not in labels[path.stem].read_bytes()
    ]
    cycle = ("test", "train", "tune", "train")
    return [path for n, path in enumerate(photos) if cycle[n % 4] in splits]


def read_lfw_pairs(file: Path) -> list[tuple[str, str, bool]]:
    """Each pair's two file stems and whether they show one person, in the order of the folds."""
    pairs = []
    with _lines(file) as lines:
        next(lines)  # the folds' number and size
        for words in map(str.split, lines):
            if same := len(words) == 3:
                words.insert(2, words[0])
            pairs.append((f"{words[0]}_{words[1]:0>4}", f"{words[2]}_{words[3]:0>4}", same))
        if len(pairs) < 20:
            raise ValueError("ten folds need 20 pairs or more")
    return pairs


def read_fairface(folder: Path) -> dict[Path, dict[str, str]]:
    """The labels of FairFace's validation photos that are present."""
    labels = find(folder, "fairface_label_val.csv")[0]
    with _lines(labels) as lines:
        rows = {
            labels.parent / row["file"]: {"age": row["age"], "race": row["race"]}
            for row in csv.DictReader(lines)
        }
    return {path: row for path, row in rows.items() if path.exists()}


@contextmanager
def _lines(file: Path) -> Iterator[Iterator[str]]:
    """The lines that are not blank. A fault in reading them names the file."""
    try:
        yield filter(None, map(str.strip, file.read_text("utf-8-sig").splitlines()))
    except (ValueError, LookupError, StopIteration) as error:
        cause = str(error) or "it ends early"
        raise FaceSearchError(
            f"{file} is not laid out as its data set's labels are: {cause}"
        ) from error


def find(folder: Path, pattern: str) -> list[Path]:
    if not (found := sorted(folder.rglob(pattern))):
        raise FaceSearchError(f"{folder} holds no {pattern}")
    return found
