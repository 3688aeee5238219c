"""How well and how fast copies are found."""

import json
import os
import shutil
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import edits
from benchmarks.hashes import hash_pairs
from benchmarks.timing import FACESEARCH, measure, seconds, show
from facesearch import Gallery
from facesearch.datasets import list_photos, read_personless
from facesearch.vision.runtime import cores

Truth = dict[Path, tuple[Path, list[str]]]  # for each copy, its original and its edits
# Pairs that the public sets themselves hold twice. Model-labelled, by looking at each.
KNOWN_COPIES = Path(__file__).with_name("known_copies.json")
_FRAMES = 6  # of a time-lapse
_PLAINLY_SMALLER = 0.8  # a share of the original's bytes


def make(wider: Path, scenes: Path, folder: Path, count: int, tune: bool) -> Truth:
    """Originals, two copies of each, and a burst frame of every fourth. Every fourth also has a
    conversion to another format and an upscale of that, and every fiftieth a time-lapse. Half of
    the copies are older than their original.

    The photos for tuning are a tenth of each set, which the reported run never sees.
    """
    # ImageNet's folder is of objects and animals.
    faceless = [
        *read_personless(scenes, "train", "tune"),
        *read_personless(scenes, "test"),
        *list_photos(scenes / "imagenet"),
    ]
    jobs = []
    for name, photos in (("faces", list_photos(wider)), ("none", faceless)):
        (folder / name).mkdir(parents=True)
        own = [path for n, path in enumerate(photos) if (n % 10 == 0) == tune]
        jobs += [
            (own[n], folder / name) for n in np.random.default_rng(0).permutation(len(own))[:count]
        ]

    def copy(number: int) -> Truth:
        (source, home), rng = jobs[number], np.random.default_rng([tune, number])
        picture, original = Image.open(source).convert("RGB"), home / f"{source.stem}.jpg"

        def stem() -> Path:
            return home / f"{rng.integers(10**12)}"

        made = [edits.save_copy(picture, stem(), rng) for _ in range(2)]
        if number % 4 == 0:
            edits.next_frame(picture, rng).save(home / f"burst-{source.stem}.jpg", quality=92)
        if number % 4 == 1:
            converted = stem().with_suffix(edits.CONVERSIONS[number // 4 % len(edits.CONVERSIONS)])
            larger = edits.enlarge(
                edits.convert(picture, converted, int(rng.integers(50, 96))), rng
            )
            larger.save(enlarged := stem().with_suffix(".jpg"), quality=int(rng.integers(60, 96)))
            made += [(converted, ["conversion"]), (enlarged, ["upscale"])]
        if number % 50 == 2:
            for n, frame in enumerate(edits.time_lapse(picture, _FRAMES, rng)):
                frame.save(home / f"lapse{n}-{source.stem}.jpg", quality=80 + number % 13)
        shutil.copyfile(source, original)
        for path, _ in made:
            os.utime(path, (moment := original.stat().st_mtime + rng.choice((-1e6, 1e6)), moment))
        return {path: (original, names) for path, names in made}

    with ThreadPoolExecutor(cores()) as pool:
        return {
            path: told for part in pool.map(copy, range(len(jobs))) for path, told in part.items()
        }


def score(name: str, truth: Truth, pairs: set[frozenset[Path]]) -> list[frozenset[Path]]:
    """Print recall and precision, and return the wrong pairs."""
    known = {frozenset(pair) for pair in json.loads(KNOWN_COPIES.read_text())}

    def is_right(pair: frozenset[Path]) -> bool:
        sources = frozenset((truth[path][0] if path in truth else path).stem for path in pair)
        return len(sources) == 1 or sources in known

    found = defaultdict(list)
    for path, (original, names) in truth.items():
        for key in (original.parent.name, names[0] if len(names) == 1 else "two"):
            found[key].append(frozenset((path, original)) in pairs)
    wrong = [pair for pair in pairs if not is_right(pair)]
    kinds = "faces", "none", *edits.EDITS, "two", "conversion", "upscale"
    recall = {key: float(np.mean(found[key])) for key in kinds}
    show(name, pairs=len(pairs), precision=1 - len(wrong) / max(len(pairs), 1), **recall)
    return wrong


def duplicates(
    wider: Path,
    scenes: Path,
    lfw: Path | None = None,
    count: int = 1000,
    tune: bool = False,
    peers: bool = False,
) -> None:
    """Recall and precision on seeded copies of COUNT photos with faces and as many without."""
    with tempfile.TemporaryDirectory() as scratch, Gallery(Path(scratch, "db")) as gallery:
        folders = [Path(scratch, "photos").resolve(), *([lfw.resolve()] if lfw else [])]
        truth = make(wider, scenes, folders[0], count, tune)
        indexing = seconds(lambda: gallery.index(*folders))
        show("Time", indexing=indexing, finding=seconds(gallery.duplicates.find))
        report(gallery, truth)
        if peers:
            for name, pairs in hash_pairs(
                [path for folder in folders for path in list_photos(folder)]
            ):
                score(name, truth, pairs)


def report(gallery: Gallery, truth: Truth) -> None:
    groups = gallery.duplicates.find()
    members = [(group.keep, *(copy.path for copy in group.copies)) for group in groups]
    wrong = score("facesearch", truth, {frozenset(p) for m in members for p in combinations(m, 2)})
    # Two edits of one kind, such as two mirrors, can give the same bytes.
    moves = {
        copy.path: group.keep
        for group in groups
        for copy in group.copies
        if copy.removable and copy.kind != "identical"
    }
    resaves = {path for path, (_, names) in truth.items() if {*names} <= edits.RESAVES}
    smaller = {path for path in resaves if truth[path][1] == ["resize"]}
    rougher = {
        path
        for path in resaves
        if truth[path][1] == ["quality"]
        and path.stat().st_size < _PLAINLY_SMALLER * truth[path][0].stat().st_size
    }
    show(
        "Removable",
        share_of_smaller=len(smaller & {*moves}) / len(smaller),
        share_of_more_compressed=len(rougher & {*moves}) / len(rougher),
        other_copies=len({*moves} & resaves - smaller - rougher),
        edited_converted_or_enlarged=len({*moves} & {*truth} - resaves),
        originals=len({*moves} & {original for original, _ in truth.values()}),
        different_photos=len({*map(frozenset, moves.items())} & {*wrong}),
    )
    for pair in wrong:
        print(
            "Not known to be copies:",
            *sorted((truth[p][0] if p in truth else p).stem for p in pair),
        )


def scale(folders: list[Path]) -> None:
    """Time `index` and then `dedupe` on each folder."""
    for folder in folders:
        with tempfile.TemporaryDirectory() as db:
            indexing, _ = measure(*FACESEARCH, "index", folder, "--db", db)
            (first, memory), (again, _) = (
                measure(*FACESEARCH, "dedupe", "--db", db) for _ in range(2)
            )
            photos = Gallery(db).status().photos
            show(
                str(folder),
                photos=photos,
                index=indexing,
                dedupe=first,
                again=again,
                peak_MB=memory,
            )
