"""The faces that an extractor learns from, and the people who are held out from it."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facesearch import datasets
from facesearch.arrays import Floats, Ints, Mask, Pixels
from facesearch.datasets import Portrait
from facesearch.errors import FaceSearchError
from facesearch.model.deepid2 import WIDTH
from facesearch.model.folder import DEFAULT_MODEL
from facesearch.model.maths import group_means, unit
from facesearch.training.crops import Crops, prepare_crops
from facesearch.training.run import Run
from facesearch.training.teachers import OnnxTeacher, OwnTeacher, Teacher

log = logging.getLogger(__name__)

SMALL_FACE = 64
FEWEST_PEOPLE = 30
FEWEST_PHOTOS = 4
MOST_HELD_OUT = 1400
# Cosines between the teacher's signatures.
MISLABELLED_BELOW = 0.35
SAME_PERSON_ABOVE = 0.55
# Turned heads are drawn more often. Only 1% of CelebA's portraits pass the second turn.
_WEIGHT_BY_TURN = (0.2, 0.35), (1, 3)


@dataclass(frozen=True)
class Sources:
    people: Path  # a subfolder for each person, or CelebA
    faces: Sequence[Path] = ()  # folders of portraits with no names
    excluded: Sequence[Path] = ()  # folders of portraits of people to keep out
    teacher: Path | None = None  # an ONNX face model
    labeller: Path | None = None  # YuNet


class TrainingSet:
    """Faces are numbered through the named set, and then through each unnamed one.

    With a teacher, names are vetted: public sets hold wrong ones, and some people twice.
    Who is held out does not depend on the run's seed, so that later rounds can draw new samples.
    """

    def __init__(
        self,
        portraits: Sequence[Portrait],
        named: Crops,
        unnamed: Sequence[Crops],
        excluded: Sequence[Crops],
        teacher: Teacher,
    ) -> None:
        self.teacher, self._sets, vetted = (
            teacher,
            [named, *unnamed],
            isinstance(teacher, OnnxTeacher),
        )
        self._starts = np.cumsum([0] + [len(crops.sizes) for crops in self._sets])
        signatures = np.concatenate([crops.signatures for crops in self._sets])
        face_sizes = np.concatenate([crops.sizes for crops in self._sets])
        labels = datasets.number_people([portraits[index] for index in named.portraits])
        _eligible(labels[named.sizes >= SMALL_FACE])
        self.axes = (
            _main_axes(signatures) if vetted else np.eye(signatures.shape[1], WIDTH, dtype="f")
        )
        self.signatures = signatures = unit(signatures @ self.axes)

        means = unit(group_means(signatures[: len(labels)], labels))
        people = np.pad(labels, (0, len(signatures) - len(labels)), constant_values=-1)
        if vetted:
            people[(signatures * means[people]).sum(1) < MISLABELLED_BELOW] = -1

        others = np.concatenate([signatures[:0]] + [c.signatures @ self.axes for c in excluded])
        barred = _resemble(means, unit(others))
        usable = ~_resemble(signatures, unit(others)) & ~np.isin(people, np.flatnonzero(barred))
        if excluded:
            log.info("left out %d faces and %d names as excluded", (~usable).sum(), barred.sum())

        good = usable & (people >= 0) & (face_sizes >= SMALL_FACE)
        eligible = np.random.default_rng(0).permutation(_eligible(people[good]))
        held = eligible[: min(len(eligible) // 3, MOST_HELD_OUT)]
        usable &= ~np.isin(people, held)
        if vetted:
            again = np.flatnonzero(_resemble(means, means[held]))
            usable &= ~np.isin(people, again) & ~_resemble(signatures, means[held])
            held = held[(means[held] @ means[held].T > SAME_PERSON_ABOVE).sum(1) == 1]
        self.held_out = [
            portraits[i] for i in named.portraits[np.flatnonzero(good & np.isin(people, held))]
        ]

        kept = np.unique(people[usable & (people >= 0)])
        self.centres = means[kept]
        self.people = np.where(usable & (people >= 0), np.searchsorted(kept, people), -1)
        counts = np.bincount(self.people + 1)
        self._by_person = np.split(np.argsort(self.people, kind="stable"), np.cumsum(counts))[1:]
        weights = np.where(self.people < 0, 1.0, np.minimum(1, 30 / counts[self.people + 1]))
        weights *= usable * np.where((face_sizes < SMALL_FACE) & (people >= 0), 0.6, 1)
        turns = np.concatenate([crops.turns for crops in self._sets])
        weights *= np.interp(turns, *_WEIGHT_BY_TURN)
        self._weigh(weights)
        self.digest = hashlib.sha256(
            teacher.digest + weights.tobytes() + face_sizes.tobytes()
        ).digest()
        log.info(
            "training on %d faces and %d people, with %d people held out",
            *(self.size, len(kept), len(held)),
        )

    @classmethod
    def gather(cls, run: Run, sources: Sources) -> TrainingSet:
        """With no teacher, the signatures are those of the starting model, or the shipped one."""
        portraits = datasets.list_people(sources.people)
        _eligible(datasets.number_people(portraits))
        teacher = (
            OnnxTeacher(sources.teacher)
            if sources.teacher
            else OwnTeacher(DEFAULT_MODEL if run.from_scratch else run.base)
        )

        def prepare(paths: Sequence[Path], folder: Path) -> Crops:
            if not paths:
                raise FaceSearchError(f"{folder} holds no photos to train on")
            log.info("finding the faces in %d photos of %s", len(paths), folder)
            return prepare_crops(paths, sources.labeller, teacher, run.work / "crops", run.threads)

        named = prepare([portrait.path for portrait in portraits], sources.people)
        unnamed, excluded = (
            [prepare(datasets.list_photos(folder), folder) for folder in folders]
            for folders in (sources.faces, sources.excluded)
        )
        return cls(portraits, named, unnamed, excluded, teacher)

    def _weigh(self, weights: Floats) -> None:
        self.size, self._weights = int(np.count_nonzero(weights)), weights
        self._cumulative = np.cumsum(weights) / weights.sum()

    def drop_unnamed(self) -> None:
        """Only a teacher's signatures make them useful."""
        self._weigh(self._weights * (self.people >= 0))

    def draw(self, rng: np.random.Generator, count: int) -> Ints:
        return np.searchsorted(self._cumulative, rng.random(count), side="right")

    def another(self, face: int, rng: np.random.Generator) -> int:
        """Any face of the same person."""
        return rng.choice(self._by_person[self.people[face]])

    def read(self, chosen: Ints) -> list[Pixels]:
        sets = np.searchsorted(self._starts, chosen, side="right") - 1
        return [self._sets[s][i - self._starts[s]] for s, i in zip(sets, chosen, strict=True)]


def _main_axes(signatures: Floats) -> Floats:
    axes = np.linalg.eigh(signatures.T @ signatures)[1][:, ::-1][:, :WIDTH]
    return np.pad(axes, ((0, 0), (0, WIDTH - axes.shape[1])))


def _resemble(signatures: Floats, others: Floats) -> Mask:
    blocks = np.array_split(signatures, len(signatures) // 4096 + 1)
    return np.concatenate([(b @ others.T).max(1, initial=0) for b in blocks]) > SAME_PERSON_ABOVE


def _eligible(people: Ints) -> Ints:
    """Those who could be held out, given the person of each photo."""
    eligible = np.flatnonzero(np.bincount(people) >= FEWEST_PHOTOS)
    if len(eligible) < FEWEST_PEOPLE:
        raise FaceSearchError(
            f"training needs {FEWEST_PEOPLE} people, each a subfolder of {FEWEST_PHOTOS} or more "
            f"photos with a face of at least {SMALL_FACE} px; found {len(eligible)}"
        )
    return eligible
