"""Measures a model folder on the public test sets."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np

from facesearch import datasets, defaults
from facesearch.errors import FaceSearchError
from facesearch.evaluation import detection, recognition
from facesearch.model.folder import DEFAULT_MODEL, Model
from facesearch.model.scoring import probability
from facesearch.vision.engine import load_engine
from facesearch.vision.finder import Finder
from facesearch.vision.runtime import choose_device, cores

Figures: TypeAlias = dict[str, float]

_SHRUNK_TO = (24, 32, 48)


def evaluate(
    folder: Path | None = None,
    device: str = "auto",
    *,
    lfw: Path | None = None,
    wider: Path | None = None,
    fddb: Path | None = None,
    scenes: Path | None = None,
    fairface: Path | None = None,
) -> Iterator[tuple[str, Figures]]:
    """The figures of each set that is given, as they become ready."""
    model, device = Model.load(folder or DEFAULT_MODEL), choose_device(device)
    finder = Finder(load_engine(model.folder, device, cores()), model.detection_threshold)
    if lfw:
        yield from _lfw(model, device, lfw)
    if wider:
        yield "WIDER", detection.measure(finder, datasets.read_wider(wider, "test"), 0.5)
    if fddb:
        yield "FDDB", detection.measure(finder, datasets.read_fddb(fddb), 0.4)
    if scenes:
        yield "No person", detection.false_faces(finder, datasets.read_personless(scenes, "test"))
    if fairface:
        yield "FairFace false matches", _fairface(model, device, fairface)


def _lfw(model: Model, device: str, folder: Path) -> Iterator[tuple[str, Figures]]:
    pairs, paths = datasets.read_lfw_pairs(folder), datasets.list_photos(folder)
    subjects = recognition.analyse(paths, model, device)
    signatures, numbers = subjects.signatures, {path.stem: n for n, path in enumerate(paths)}
    *sides, same = map(np.array, zip(*pairs, strict=True))
    if absent := {*sides[0], *sides[1]} - {*numbers}:
        raise FaceSearchError(f"{folder} lacks {min(absent)}.jpg, which pairs.txt names")
    ends = np.array([[numbers[stem] for stem in side] for side in sides])
    a, b = signatures[ends]
    names = [path.stem.rpartition("_")[0] for path in paths]
    _, firsts, people = np.unique(names, return_index=True, return_inverse=True)
    first = np.isin(np.arange(len(paths)), firsts)
    for name, of_pairs, of_all in (
        ("LFW", model.bayesian.pair_scores(a, b), model.bayesian.scores),
        ("LFW by cosine", (a * b).sum(1), np.inner),
    ):
        accuracy, error = recognition.pair_accuracy(of_pairs, same)
        found = recognition.identification(of_all(signatures, signatures[firsts]), people, first)
        yield name, {"accuracy": accuracy, "standard error": error} | found
    figures = {"photos with no face": float(np.isnan(signatures[:, 0]).sum())}
    for size in (300, 10_000):
        if size < len(paths):
            figures |= recognition.default_search(model, subjects, people, size)
    yield "LFW with default options", figures
    asked = ~first & ~np.isnan(signatures[:, 0])
    gallery = np.nan_to_num(signatures[firsts])
    yield (
        "LFW calibration",
        recognition.calibration(model, signatures[asked], gallery, people[asked]),
    )

    paired, figures = np.unique(ends), {}
    for size in _SHRUNK_TO:
        zooms = size / subjects.sizes[paired]
        small = recognition.analyse_shrunk([paths[n] for n in paired], zooms, model, device)
        scores = model.bayesian.pair_scores(*small[paired.searchsorted(ends)])
        figures[f"accuracy at {size} px"] = recognition.pair_accuracy(scores, same)[0]
    yield "LFW with small faces", figures


def _fairface(model: Model, device: str, folder: Path) -> Figures:
    """The share of pairs within each group that `verify` would call one person."""
    labels = datasets.read_fairface(folder)
    signatures = recognition.analyse(list(labels), model, device).signatures
    found, figures = ~np.isnan(signatures[:, 0]), {}
    for column in ("age", "race"):
        groups = np.array([row[column] for row in labels.values()])
        for group in np.unique(groups):
            faces = signatures[found & (groups == group)]
            evidence = model.compare_all(faces, faces)[1]
            chances = probability(evidence[np.triu_indices(len(faces), 1)], 1)
            figures[f"{column} {group}"] = float((chances >= defaults.MIN_PROBABILITY).mean())
    return figures
