"""Measures a model folder on a user's labelled photos, and on the public test sets."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from facesearch import datasets, defaults
from facesearch.arrays import Floats, Ints, Mask
from facesearch.errors import FaceSearchError
from facesearch.evaluation import detection, hard_faces, recognition
from facesearch.evaluation.cost import signature_cost
from facesearch.evaluation.curves import DETECTION, RANKS, ROC, Curves
from facesearch.evaluation.pair_files import read_lfw, read_pairs
from facesearch.evaluation.pairs import FEWEST_PAIRS, Pairs, draw_pairs, pair_accuracy, roc
from facesearch.media.decode import read_photo
from facesearch.model.folder import Model, model_folder
from facesearch.vision.analyser import load_engine
from facesearch.vision.finder import Finder
from facesearch.vision.runtime import choose_device, cores

type Figures = dict[str, float]
type Sections = Iterator[tuple[str, Figures]]

_SHRUNK_TO = (24, 32, 48)
_RATES = {"1%": 1e-2, "0.1%": 1e-3, "0.01%": 1e-4}
_MOST_PAIRS = 100_000


class Report:
    """Each method gives named sets of figures as they become ready, and adds to `curves`."""

    def __init__(self, folder: Path, device: str) -> None:
        self._model, self._device = Model.load(model_folder(folder)), choose_device(device)
        self.curves = Curves()
        self._strangers = np.zeros((0, self._model.width), np.float32)

    def pairs(self, file: Path, photos: Path | None = None) -> Sections:
        paths, pairs = read_pairs(file, photos)
        signatures = recognition.analyse(paths, self._model, self._device).signatures
        yield from self._both_scores("Pairs", signatures, pairs, pairs)
        yield "Pairs with default options", self._verify(signatures, pairs)

    def people(self, folder: Path) -> Sections:
        """Accuracy is over as many pairs of two people as of one, and the ROC over more."""
        portraits = datasets.list_people(folder)
        people = datasets.number_people(portraits)
        counts = np.bincount(people)
        own = int(counts @ (counts - 1)) // 2
        if min(own, len(people) * (len(people) - 1) // 2 - own) < FEWEST_PAIRS:
            raise FaceSearchError(
                f"{folder} needs a subfolder for each person, with photos enough for "
                f"{FEWEST_PAIRS} pairs of one person and {FEWEST_PAIRS} of two"
            )
        subjects = recognition.analyse([p.path for p in portraits], self._model, self._device)
        even, many = (draw_pairs(people, _MOST_PAIRS, n) for n in (None, 10 * _MOST_PAIRS))
        yield from self._both_scores("People", subjects.signatures, even, many, people)
        yield "People with default options", self._verify(subjects.signatures, many)

    def lfw(self, folder: Path) -> Sections:
        model, paths = self._model, datasets.list_photos(folder)
        paired, listed = read_lfw(folder)
        places = np.searchsorted(np.array(paths), np.array(paired))
        pairs = Pairs(places[listed.ends], listed.same)
        subjects = recognition.analyse(paths, model, self._device)
        signatures, names = subjects.signatures, [path.stem.rpartition("_")[0] for path in paths]
        _, firsts, people = np.unique(names, return_index=True, return_inverse=True)
        self._strangers = signatures[firsts]
        yield from self._both_scores("LFW", signatures, pairs, pairs, people)

        figures = self._verify(signatures, pairs)
        by_chance = recognition.identification(model.evidence, signatures, people)
        if by_chance.open_set is not None:
            figures["open set"] = by_chance.open_set
        for size in (300, 10_000):
            if size < len(paths):
                figures |= recognition.default_search(model, subjects, people, size)
        yield "LFW with default options", figures
        asked = ~np.isin(np.arange(len(paths)), firsts) & ~np.isnan(signatures[:, 0])
        gallery = np.nan_to_num(signatures[firsts])
        yield (
            "LFW calibration",
            recognition.calibration(model, signatures[asked], gallery, people[asked]),
        )

        figures = {}
        for size in _SHRUNK_TO:
            zooms = np.nan_to_num(size / subjects.sizes[places], nan=1)
            pictures = map(recognition.shrunk, paired, zooms, strict=True)
            small = recognition.analyse_altered(pictures, model, self._device)
            scores = listed.scores(model.bayesian.pair_scores, small)
            figures[f"accuracy at {size} px"] = pair_accuracy(scores, listed.same)[0]
        yield "LFW with small faces", figures

        figures, chosen = {}, hard_faces.first_two(people)
        for name, alter in hard_faces.ALTERATIONS.items():
            pictures = map(alter, (read_photo(paths[number]).pixels for number in chosen))
            altered = recognition.analyse_altered(pictures, model, self._device)
            scores = model.bayesian.scores(altered, altered)
            figures[name] = hard_faces.matched_pairs(scores, people[chosen])
        yield "LFW altered, true matches at 0.1% false", figures

    def pointing04(self, folder: Path) -> Sections:
        """Among the first photo of each of LFW's people, so `lfw` must have run."""
        paths, people, asked = hard_faces.read_pointing04(folder)
        signatures = recognition.analyse(paths, self._model, self._device).signatures
        gallery = np.concatenate([signatures[~asked], self._strangers])
        owners = np.pad(people[~asked], (0, len(self._strangers)), constant_values=-1)
        scores = self._model.bayesian.scores(signatures[asked], gallery)
        yield "Turned heads", {"rank-1": hard_faces.rank_one(scores, people[asked], owners)}

    def fgnet(self, folder: Path) -> Sections:
        """Each child's photo against all the other photos."""
        paths, people, asked = hard_faces.read_fgnet(folder)
        signatures = recognition.analyse(paths, self._model, self._device).signatures
        scores = self._model.bayesian.scores(signatures, signatures)
        np.fill_diagonal(scores, np.nan)
        yield (
            "FG-NET, under 13",
            {"rank-1": hard_faces.rank_one(scores[asked], people[asked], people)},
        )

    def teacher(self, file: Path) -> Sections:
        yield "Cost of a signature", signature_cost(self._model, file)

    def wider(self, folder: Path) -> Sections:
        scenes = datasets.read_wider(folder, "test")
        yield self._detection("WIDER", scenes, 0.5)
        found = detection.by_size(self._finder.engine, scenes, self._finder.threshold)
        yield "WIDER by size", found.summary(self._finder.threshold)

    def fddb(self, folder: Path) -> Sections:
        yield self._detection("FDDB", datasets.read_fddb(folder), 0.4)

    def scenes(self, folder: Path) -> Sections:
        personless = datasets.read_personless(folder, "test")
        yield "No person", detection.false_faces(self._finder, personless)

    def fairface(self, folder: Path) -> Sections:
        """The share of pairs within each group that `verify` would call one person."""
        labels = datasets.read_fairface(folder)
        signatures = recognition.analyse(list(labels), self._model, self._device).signatures
        found, figures = ~np.isnan(signatures[:, 0]), {}
        for column in ("age", "race"):
            groups = np.array([row[column] for row in labels.values()])
            for group in np.unique(groups):
                faces = signatures[found & (groups == group)]
                evidence = self._model.compare_all(faces, faces)[1]
                matched = self._matched(evidence[np.triu_indices(len(faces), 1)])
                figures[f"{column} {group}"] = float(matched.mean())
        yield "FairFace false matches", figures

    @cached_property
    def _finder(self) -> Finder:
        engine = load_engine(self._model, self._device, cores())
        return Finder(engine, self._model.detection_threshold)

    def _detection(
        self, name: str, scenes: list[datasets.Scene], overlap: float
    ) -> tuple[str, Figures]:
        scores, precision, recall = detection.precision_and_recall(
            self._finder.engine, scenes, overlap
        )
        self.curves.add(DETECTION, name, recall, precision)
        return name, detection.summary(scores >= self._finder.threshold, precision, recall)

    def _both_scores(
        self, name: str, signatures: Floats, even: Pairs, many: Pairs, people: Ints | None = None
    ) -> Sections:
        bayesian = self._model.bayesian
        ways: list[tuple[str, Callable[..., Floats], Callable[..., Floats]]] = [
            (name, bayesian.pair_scores, bayesian.scores),
            (f"{name} by cosine", np.vecdot, np.inner),
        ]
        for label, of_pairs, of_all in ways:
            accuracy, error = pair_accuracy(even.scores(of_pairs, signatures), even.same)
            figures = {"accuracy": accuracy, "standard error": error}
            false, true = roc(many.scores(of_pairs, signatures), many.same)
            self.curves.add(ROC, label, false, true)
            for text, rate in _RATES.items():
                if rate >= false[0]:
                    figures[f"true matches at {text} false"] = float(true[false <= rate][-1])
            if people is not None:
                found = recognition.identification(of_all, signatures, people)
                self.curves.add(RANKS, label, np.arange(len(found.by_rank)) + 1.0, found.by_rank)
                figures["rank-1"] = float(found.by_rank[0])
                if found.open_set is not None:
                    figures["open set"] = found.open_set
            yield label, figures

    def _verify(self, signatures: Floats, pairs: Pairs) -> Figures:
        """What `verify` would answer."""
        model = self._model
        scores, cosines = (
            pairs.scores(way, signatures) for way in (model.bayesian.pair_scores, np.vecdot)
        )
        evidence = model.weigh(scores, cosines, model.hubness(signatures)[pairs.ends].mean(0))
        matched = self._matched(np.nan_to_num(evidence, nan=-99))
        return {
            "photos with no face": float(np.isnan(signatures[:, 0]).sum()),
            "one person, matched": float(matched[pairs.same].mean()),
            "two people, matched": float(matched[~pairs.same].mean()),
        }

    def _matched(self, evidence: Floats) -> Mask:
        return self._model.calibration.probability(evidence, 1) >= defaults.MIN_PROBABILITY
