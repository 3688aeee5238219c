"""The LFW protocols: pairs, identification, and strangers."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from facesearch import defaults
from facesearch.arrays import Floats, Ints, Mask
from facesearch.model.folder import Model
from facesearch.model.scoring import SIGNATURE_WIDTH, TWIN_COSINE, probability, search_probability
from facesearch.vision.boxes import corners_of, most_central
from facesearch.vision.decode import read_photo
from facesearch.vision.workers import Workers
from indexer.records import Photo

_BANDS = (0.2, 0.5, 0.8, 0.95, 0.99, 1)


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
    subjects = np.full((len(paths), SIGNATURE_WIDTH), np.nan, np.float32)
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


def analyse_shrunk(paths: Sequence[Path], zooms: Floats, model: Model, device: str) -> Floats:
    """The subjects' signatures after each portrait is resized by its zoom."""
    with tempfile.TemporaryDirectory() as scratch:
        small = [Path(scratch, f"{number}.bmp") for number in range(len(paths))]
        for path, zoom, target in zip(paths, np.nan_to_num(zooms, nan=1), small, strict=True):
            picture = Image.fromarray(read_photo(path).pixels)
            width, height = (max(round(side * zoom), 1) for side in picture.size)
            picture.resize((width, height), Image.Resampling.BICUBIC).save(target)
        return analyse(small, model, device).signatures


def _evidence(model: Model, queries: Floats, faces: Floats) -> Floats:
    """(queries, faces): what `Model.compare` gives for each query alone."""
    crowded = model.crowding(queries)[:, None] * (queries @ faces.T < TWIN_COSINE)
    return model.calibration.evidence(model.bayesian.scores(queries, faces), crowded)


def calibration(model: Model, queries: Floats, gallery: Floats, own: Ints) -> dict[str, float]:
    """The share of matches that are right, in each band of probability.

    Query i's person is in the gallery once, at `own[i]`, as the probability assumes.
    """
    chances, right = [], []
    for block in np.array_split(np.arange(len(queries)), len(queries) // 1024 + 1):
        evidence = _evidence(model, queries[block], gallery)
        rows, columns = np.nonzero(evidence > 0)
        chances.append(probability(evidence[rows, columns], len(gallery)))
        right.append(own[block][rows] == columns)
    bands, hits = np.digitize(np.concatenate(chances), _BANDS[:-1]), np.concatenate(right)
    return {
        f"right at {low} to {high}": float(hits[bands == band].mean())
        for band, (low, high) in enumerate(pairwise(_BANDS), 1)
        if (bands == band).any()
    }


def best_threshold(scores: Floats, same: Mask) -> float:
    order = np.argsort(scores)
    cut = int(np.cumsum(np.where(same[order], -1, 1))[:-1].argmax())
    return float(scores[order[cut : cut + 2]].mean())


def pair_accuracy(scores: Floats, same: Mask, folds: int = 10) -> tuple[float, float]:
    """Mean and standard error, with each fold's threshold from the others. NaN is a miss."""
    fold, found = np.arange(len(scores)) * folds // len(scores), ~np.isnan(scores)
    results = []
    for tested in (fold == number for number in range(folds)):
        threshold = best_threshold(scores[found & ~tested], same[found & ~tested])
        results.append((((scores > threshold) == same) & found)[tested].mean())
    return float(np.mean(results)), float(np.std(results, ddof=1) / np.sqrt(folds))


def identification(scores: Floats, people: Ints, first: Mask) -> dict[str, float]:
    """`scores` are (n, people), of every photo against each person's first. NaN is a miss."""
    scores = np.nan_to_num(scores, nan=-np.inf)
    queries, several = scores[~first], np.bincount(people) > 1
    right = (queries.argmax(1) == people[~first]) & (queries.max(1) > -np.inf)
    strangers = scores[~several[people]][:, several].max(1)
    threshold = np.quantile(strangers, 0.99, method="higher")
    known = queries[:, several]
    accepted = (np.flatnonzero(several)[known.argmax(1)] == people[~first]) & (
        known.max(1) > threshold
    )
    return {"rank-1": float(right.mean()), "open set": float(accepted.mean())}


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
        faces, photos = subjects.faces[held], subjects.photos[held]
        for block in np.array_split(np.arange(len(found)), len(found) // 1024 + 1):
            asked = found[block]
            evidence = _evidence(model, subjects.signatures[asked], faces)
            matched = np.zeros((len(asked), len(people)), bool)
            for row, values in zip(matched, evidence, strict=True):
                best = np.flatnonzero(values > 0)
                chances = search_probability(values[best], len(faces))
                row[photos[best[chances >= defaults.MIN_PROBABILITY]]] = True
            theirs = people[asked, None] == people[gallery]
            strangers.append(matched[~theirs.any(1)].any(1))
            recall.append(matched[:, gallery][theirs & (asked[:, None] != gallery)])
    return {
        f"strangers matched in {size}": float(np.concatenate(strangers).mean()),
        f"own photos found in {size}": float(np.concatenate(recall).mean()),
    }
