"""Grouping, pooled queries and duplicate identities."""

import os
import tempfile
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path

import numpy as np
from sklearn.cluster import DBSCAN
from sqlalchemy import select

from benchmarks.synthetic import fill, signatures
from benchmarks.timing import FACESEARCH, measure, show
from facesearch import Gallery
from facesearch.arrays import Floats, Ints
from facesearch.datasets import list_people, number_people
from facesearch.indexer import catalogue, schema
from facesearch.model.folder import Model
from facesearch.results import SamePerson


def bcubed(people: Sequence[Hashable] | Ints, groups: Sequence[int] | Ints) -> dict[str, float]:
    """A face whose group is 0 is a group of one."""
    groups_or_own = [group or (n,) for n, group in enumerate(groups)]
    cells = Counter(zip(people, groups_or_own, strict=True))
    of_person, of_group = Counter(people), Counter(groups_or_own)
    precision = sum(n * n / of_group[group] for (_, group), n in cells.items()) / len(groups)
    recall = sum(n * n / of_person[person] for (person, _), n in cells.items()) / len(groups)
    right, made = (sum(n * (n - 1) for n in counts.values()) for counts in (cells, of_group))
    return {
        "BCubed F": 2 * precision * recall / (precision + recall),
        "pair precision": right / max(made, 1),
    }


def people(lfw: Path) -> None:
    """Group all of LFW, pool three photos, and find people who are split over two folders."""
    portraits = list_people(lfw.resolve())
    names = number_people(portraits)
    with tempfile.TemporaryDirectory() as scratch, Gallery(Path(scratch, "all")) as gallery:
        gallery.index(lfw)
        subjects = _subjects(gallery)
        ids, vectors = zip(
            *(subjects.get(p.path, (0, np.zeros(180))) for p in portraits), strict=True
        )
        groups = {face.id: person.id for person in gallery.people.list() for face in person.faces}
        show("Grouping", **bcubed(names, [groups.get(face, 0) for face in ids]))
        faces = np.array(vectors, np.float32)
        for radius in (0.35, 0.4, 0.45, 0.5, 0.55):
            labels = DBSCAN(radius, min_samples=2, metric="cosine").fit_predict(faces)
            show(f"DBSCAN at a cosine distance of {radius}", **bcubed(names, labels + 1))
        _pooling(gallery._recogniser.model, faces, names)
        _split_folders([p.path for p in portraits], names, Path(scratch))


def _subjects(gallery: Gallery) -> dict[Path, tuple[int, Floats]]:
    """The id and signature of the face nearest the centre of each photo."""
    faces, photos = schema.faces, schema.photos
    x, y = (
        2 * faces.c.x + faces.c.width - photos.c.width,
        2 * faces.c.y + faces.c.height - photos.c.height,
    )
    query = select(schema.files.c.path, faces.c.id, faces.c.signature)
    query = query.select_from(schema.files.join(photos).join(faces)).order_by(
        (x * x + y * y).desc()
    )
    with gallery._database.read() as connection:
        rows = connection.execute(query).all()
    return {
        Path(os.fsdecode(path)): (face, catalogue.unpack([data])[0]) for path, face, data in rows
    }


def _pooling(model: Model, faces: Floats, names: Ints) -> None:
    """The gallery is each person's first photo. Their others are queries, alone and in threes."""
    firsts = np.unique(names, return_index=True)[1]
    others = [np.flatnonzero(names == person)[1:] for person in range(len(firsts))]
    threes = np.concatenate([own[: len(own) // 3 * 3].reshape(-1, 3) for own in others])
    alone = (
        model.bayesian.scores(faces[threes.ravel()], faces[firsts]).argmax(1)
        != names[threes.ravel()]
    )
    pooled = [
        model.compare(faces[three], faces[firsts])[0].argmax() != names[three[0]]
        for three in threes
    ]
    show("Rank-1 misses", one_photo=float(alone.mean()), three_photos=float(np.mean(pooled)))


def _split_folders(paths: list[Path], names: Ints, scratch: Path) -> None:
    """50 people with four or more photos, among 500 others with two or more."""
    rng, counts = np.random.default_rng(0), np.bincount(names)
    split = rng.permutation(np.flatnonzero(counts >= 4))[:50]
    whole = rng.permutation(np.setdiff1d(np.flatnonzero(counts >= 2), split))[:500]
    for person in (*split, *whole):
        for place, n in enumerate(np.flatnonzero(names == person)):
            folder = scratch / "people" / f"{person} {'ab'[place % 2 if person in split else 0]}"
            folder.mkdir(parents=True, exist_ok=True)
            (folder / paths[n].name).symlink_to(paths[n])
    with Gallery(scratch / "split") as gallery:
        gallery.index(scratch / "people", names_from_folders=True)
        found = [one for one in gallery.people.duplicates() if isinstance(one, SamePerson)]
    right = sum(len({str(who.name).split()[0] for who in one.people}) == 1 for one in found)
    show("Split folders", found_of_50=right, false_pairs=len(found) - right)


def grouping(sizes: list[int]) -> None:
    """Time `index` as it groups so many generated faces, of people with 20 each on average."""
    for size in sizes:
        rng = np.random.default_rng(0)
        with tempfile.TemporaryDirectory() as scratch, Gallery(scratch) as gallery:
            truth = (size // 20 * rng.random(size) ** 2).astype(int)
            fill(gallery, signatures(gallery._recogniser.model, rng, truth))
            time, memory = measure(*FACESEARCH, "index", "--db", scratch)
            groups = np.zeros(size, int)
            with gallery._database.read() as connection:
                for face, person, _ in connection.execute(select(schema.members)):
                    groups[face - 1] = person
            show(
                f"Grouping {size}",
                seconds=time,
                peak_MB=memory,
                **bcubed(truth.tolist(), groups.tolist()),
            )
