"""Faces, people and targets for the extractor."""

import logging
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from facesearch.arrays import Floats, Ints, Mask, Pixels
from facesearch.datasets import Portrait
from facesearch.errors import FaceSearchError
from facesearch.model.deepid2 import WIDTH
from facesearch.model.maths import group_means, unit
from facesearch.training.augment import blur, placement, recolour
from facesearch.training.blends import Blends
from facesearch.training.crops import Crops
from facesearch.training.teachers import Teacher
from facesearch.vision.align import CROP, VIEW, warp

log = logging.getLogger(__name__)

SMALL_FACE = 64
FEWEST_PEOPLE = 30
FEWEST_PHOTOS = 4
MOST_HELD_OUT = 1400
BLENDED_SHARE = 0.35  # of each batch
# Cosines between the teacher's signatures.
MISLABELLED_BELOW = 0.35
SAME_PERSON_ABOVE = 0.55


def _resemble(signatures: Floats, others: Floats) -> Mask:
    blocks = np.array_split(signatures, len(signatures) // 4096 + 1)
    return np.concatenate([(b @ others.T).max(1, initial=0) for b in blocks]) > SAME_PERSON_ABOVE


class ExtractorData:
    """Splits the people into those that the network learns from and those held out from it."""

    def __init__(
        self,
        portraits: Sequence[Portrait],
        named: Crops,
        unnamed: Sequence[Crops],
        excluded: Sequence[Crops],
        seed: int,
    ) -> None:
        self._sets = [named, *unnamed]
        self._starts = np.cumsum([0] + [len(crops.sizes) for crops in self._sets])
        signatures = np.concatenate([crops.signatures for crops in self._sets])
        face_sizes = np.concatenate([crops.sizes for crops in self._sets])
        axes = np.linalg.eigh(signatures.T @ signatures)[1][:, ::-1][:, :WIDTH]
        axes = np.pad(axes, ((0, 0), (0, WIDTH - axes.shape[1])))
        signatures = unit(signatures @ axes)
        self._axes = axes
        self._blends: Blends | None = None

        names = [str(portraits[index].person) for index in named.portraits]
        labels = np.unique(names, return_inverse=True)[1]
        means = unit(group_means(signatures[: len(labels)], labels))
        people = np.pad(labels, (0, len(signatures) - len(labels)), constant_values=-1)
        people[(signatures * means[people]).sum(1) < MISLABELLED_BELOW] = -1

        others = unit(np.concatenate([signatures[:0]] + [c.signatures @ axes for c in excluded]))
        barred = _resemble(means, others)
        usable = ~_resemble(signatures, others) & ~np.isin(people, np.flatnonzero(barred))
        log.info("left out %d faces and %d names as excluded people", (~usable).sum(), barred.sum())

        good = usable & (people >= 0) & (face_sizes >= SMALL_FACE)
        held = _hold_out(people[good], seed)
        # Data sets list some people twice, or among their unnamed faces.
        once = held[(means[held] @ means[held].T > SAME_PERSON_ABOVE).sum(1) == 1]
        self.held_out = [
            portraits[i] for i in named.portraits[np.flatnonzero(good & np.isin(people, once))]
        ]
        held_again = np.flatnonzero(_resemble(means, means[held]))
        usable &= ~np.isin(people, held_again) & ~_resemble(signatures, means[held])

        kept = np.unique(people[usable & (people >= 0)])
        self.centres = means[kept]
        self._people = np.where(usable & (people >= 0), np.searchsorted(kept, people), -1)
        self._targets = unit(signatures + 0.5 * means[people] * (people >= 0)[:, None])
        counts = np.bincount(self._people + 1)
        weights = np.where(self._people < 0, 0.6, np.minimum(1, 30 / counts[self._people + 1]))
        weights *= usable * np.where((face_sizes < SMALL_FACE) & (people >= 0), 0.6, 1)
        self._cumulative = np.cumsum(weights) / weights.sum()
        self._by_person = np.split(np.argsort(self._people, kind="stable"), np.cumsum(counts))[1:]
        log.info("training on %d faces and %d people", usable.sum(), len(kept))

    def add_blends(self, count: int, teacher: Teacher, cache: Path, threads: int) -> None:
        """From now on, part of each batch is drawn from `count` blends of training faces."""
        sources = self._draw(np.random.default_rng(0), count)
        self._blends = Blends(self._read, sources, teacher, cache, threads)

    def sample(self, rng: np.random.Generator, batch: int) -> tuple[Pixels, Floats, Ints]:
        """Augmented faces, their targets and their people. Some people come twice, as pairs."""
        blended = int(BLENDED_SHARE * batch) if self._blends else 0
        chosen = self._draw(rng, batch - blended)
        for position in range(len(chosen) // 8):
            if (person := self._people[chosen[position]]) >= 0:
                chosen[-1 - position] = rng.choice(self._by_person[person])
        crops, targets, people = self._read(chosen), self._targets[chosen], self._people[chosen]
        if self._blends:
            more = rng.integers(len(self._blends.signatures), size=blended)
            crops += [self._blends[index] for index in more]
            targets = np.concatenate([targets, unit(self._blends.signatures[more] @ self._axes)])
            people = np.pad(people, (0, blended), constant_values=-1)
        return np.stack([_augment(crop, rng) for crop in crops]), targets, people

    def crops(self, rng: np.random.Generator, most: int) -> tuple[Pixels, Floats]:
        """Distinct training faces as they are, in random order, and their targets."""
        chosen = np.unique(self._draw(rng, most))
        rng.shuffle(chosen)
        return np.stack(self._read(chosen)), self._targets[chosen]

    def _draw(self, rng: np.random.Generator, count: int) -> Ints:
        return np.searchsorted(self._cumulative, rng.random(count), side="right")

    def _read(self, chosen: Ints) -> list[Pixels]:
        sets = np.searchsorted(self._starts, chosen, side="right") - 1
        return [self._sets[s][i - self._starts[s]] for s, i in zip(sets, chosen, strict=True)]


def _hold_out(people: Ints, seed: int) -> Ints:
    eligible = np.flatnonzero(np.bincount(people) >= FEWEST_PHOTOS)
    if len(eligible) < FEWEST_PEOPLE:
        raise FaceSearchError(
            f"training needs {FEWEST_PEOPLE} people with {FEWEST_PHOTOS} or more photos each, with "
            f"faces of at least {SMALL_FACE} px; found {len(eligible)}"
        )
    return np.random.default_rng(seed).permutation(eligible)[
        : min(len(eligible) // 3, MOST_HELD_OUT)
    ]


def _augment(crop: Pixels, rng: np.random.Generator) -> Pixels:
    source, target = (CROP - 1) / 2 * (1 + 1j), (VIEW - 1) / 2 * (1 + 1j)
    jitter = complex(*rng.normal(0, 1.1, 2))
    face = warp(
        crop, placement(source, target + jitter, rng.normal(1, 0.03), rng.normal(0, 2.5)), VIEW
    )
    if rng.random() < 0.5:
        face = cv2.flip(face, 1)
    if rng.random() < 0.15:
        face = blur(face, int(rng.integers(22, 60)))
    face = recolour(face, rng)
    if rng.random() < 0.2:
        (x, y), (width, height) = rng.integers(0, VIEW - 10, 2), rng.integers(10, 32, 2)
        face[y : y + height, x : x + width] = rng.integers(0, 256, 3)
    return face
