"""Measures of search: identification, strangers, and whether the probability holds."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from facesearch import defaults
from facesearch.arrays import Floats, Ints, Pixels
from facesearch.boxes import corners_of, most_central
from facesearch.indexer.records import Photo
from facesearch.indexing.workers.local import Workers
from facesearch.media.decode import read_photo
from facesearch.model.folder import Model
from facesearch.model.scoring import chance
from facesearch.search.sharing import Faces, Query, shared_log_odds

_BANDS = (0.2, 0.5, 0.8, 0.95, 0.99, 1)
_RANKS = 100


@dataclass(frozen=True)
class Subjects:
    """The faces of a list of portraits."""

    signatures: Floats  # (n, d) of each subject, NaN where no face was found
    sizes: Floats  # (n,) of their boxes, in pixels
    faces: Floats  # (m, d) of everyone, bystanders too
    photos: Ints  # (m,) which portrait each of those is in


def subject_of(photo: Photo) -> int:
    return most_central(corners_of(face.box for face in photo.faces), photo.width, photo.height)


def analyse(paths: Sequence[Path], model: Model, device: str) -> Subjects:
    """Put portraits through the same workers as indexing does."""
    subjects = np.full((len(paths), model.width), np.nan, np.float32)
    sizes, faces, photos = np.full(len(paths), np.nan), [], []
    with closing(Workers(model.folder, device)) as workers:
        names = [str(path) for path in paths]
        jobs = [workers.submit(names[n : n + 48]) for n in range(0, len(names), 48)]
        for number, photo in enumerate(outcome for job in jobs for outcome in job.result()):
            if isinstance(photo, Photo) and photo.faces:
                subject = photo.faces[subject_of(photo)]
                subjects[number] = subject.signature
                sizes[number] = np.sqrt(subject.box.width * subject.box.height)
                faces += [face.signature for face in photo.faces]
                photos += [number] * len(photo.faces)
    return Subjects(subjects, sizes, np.array(faces), np.array(photos))


def analyse_altered(pictures: Iterable[Pixels], model: Model, device: str) -> Floats:
    """The subjects' signatures, of portraits that are in no file."""
    with tempfile.TemporaryDirectory() as scratch:
        paths = []
        for number, pixels in enumerate(pictures):
            paths.append(Path(scratch, f"{number}.bmp"))
            Image.fromarray(pixels).save(paths[-1])
        return analyse(paths, model, device).signatures


def shrunk(path: Path, zoom: float) -> Pixels:
    picture = Image.fromarray(read_photo(path).pixels)
    width, height = (max(round(side * zoom), 1) for side in picture.size)
    return np.asarray(picture.resize((width, height), Image.Resampling.BICUBIC))


def calibration(model: Model, queries: Floats, gallery: Floats, own: Ints) -> dict[str, float]:
    """The share of matches that are right, in each band of probability.

    Query i's person is in the gallery once, at `own[i]`, as the probability assumes.
    """
    chances, right = [], []
    for block in np.array_split(np.arange(len(queries)), len(queries) // 1024 + 1):
        evidence = model.evidence(queries[block], gallery)
        rows, columns = np.nonzero(evidence > 0)
        chances.append(model.calibration.probability(evidence[rows, columns], len(gallery)))
        right.append(own[block][rows] == columns)
    bands, hits = np.digitize(np.concatenate(chances), _BANDS[:-1]), np.concatenate(right)
    return {
        f"right at {low} to {high}": float(hits[bands == band].mean())
        for band, (low, high) in enumerate(pairwise(_BANDS), 1)
        if (bands == band).any()
    }


@dataclass(frozen=True)
class Identification:
    by_rank: Floats  # the share of queries whose person is in the first 1, 2, … answers
    open_set: float | None  # None if no one has only one photo, to be a stranger


def identification(
    scores: Callable[[Floats, Floats], Floats], signatures: Floats, people: Ints
) -> Identification:
    """The gallery is each person's first photo, and the rest are queries. NaN is a miss.

    For the open set, people with one photo leave the gallery and ask as strangers. It is the
    share of queries answered rightly at the threshold that matches 1% of those.
    """
    firsts, several = np.unique(people, return_index=True)[1], np.bincount(people) > 1
    parts = []
    for block in np.array_split(np.arange(len(people)), len(people) // 1024 + 1):
        table = np.nan_to_num(scores(signatures[block], signatures[firsts]), nan=-np.inf)
        own = table[np.arange(len(block)), people[block]]
        ranks = np.where(own > -np.inf, (table >= own[:, None]).sum(1), np.inf)
        parts.append((own, ranks, table[:, several].max(1)))
    own, ranks, best = map(np.concatenate, zip(*parts, strict=True))
    asked = np.setdiff1d(np.arange(len(people)), firsts)
    by_rank = np.array([(ranks[asked] <= n + 1).mean() for n in range(min(len(firsts), _RANKS))])
    if several.all():
        return Identification(by_rank, None)
    threshold = np.quantile(best[~several[people]], 0.99, method="higher")
    return Identification(by_rank, float(((own >= best) & (own > threshold))[asked].mean()))


def default_search(model: Model, subjects: Subjects, people: Ints, size: int) -> dict[str, float]:
    """What a query with default options gives, on seeded galleries of `size` photos.

    The queries are the photos outside the gallery. People with one photo are left out first, so
    that there are strangers to ask about.
    """
    rng, alone = np.random.default_rng(0), np.bincount(people)[people] == 1
    found = np.flatnonzero(~np.isnan(subjects.signatures[:, 0]))
    strangers, recall = [], []
    for _ in range(max(3000 // size, 1)):
        order = rng.permutation(len(people))
        gallery = np.concatenate([order[~alone[order]], order[alone[order]]])[:size]
        held = np.isin(subjects.photos, gallery)
        faces = subjects.faces[held]
        stored = Faces(faces, subjects.photos[held])
        for block in np.array_split(np.arange(len(found)), len(found) // 1024 + 1):
            asked = found[block]
            evidence = model.evidence(subjects.signatures[asked], faces)
            matched = np.zeros((len(asked), len(people)), bool)
            for row, photo, values in zip(matched, asked, evidence, strict=True):
                if (values > 0).any():
                    found_faces = stored[values > 0]
                    query = Query(subjects.signatures[[photo]], beside=faces[:0])
                    odds = shared_log_odds(
                        model, query, found_faces, len(faces), stored.of_photos, []
                    )
                    row[found_faces.photos[chance(odds) >= defaults.MIN_PROBABILITY]] = True
            theirs = people[asked, None] == people[gallery]
            strangers.append(matched[~theirs.any(1)].any(1))
            recall.append(matched[:, gallery][theirs & (asked[:, None] != gallery)])
    return {
        f"strangers matched in {size}": float(np.concatenate(strangers).mean()),
        f"own photos found in {size}": float(np.concatenate(recall).mean()),
    }
