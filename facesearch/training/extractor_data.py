"""Batches for the extractor: augmented faces, with their targets and their people."""

from pathlib import Path

import numpy as np

from facesearch.arrays import Floats, Ints, Pixels
from facesearch.model.maths import unit
from facesearch.training.augment import jitter, recolour
from facesearch.training.blends import Blends
from facesearch.training.spoiling import SPOILT_SHARE, spoil
from facesearch.training.training_set import TrainingSet
from facesearch.vision.align import view

BLENDED_SHARE = 0.35  # of each batch


class ExtractorData:
    def __init__(self, training_set: TrainingSet, side: int) -> None:
        """`side` is that of the network's input."""
        self._training_set, self._side, people = training_set, side, training_set.people
        own = training_set.centres[people] * (people >= 0)[:, None]
        self._targets = unit(training_set.signatures + 0.5 * own)
        self._blends: Blends | None = None

    def add_blends(self, count: int, cache: Path, threads: int) -> None:
        """From now on, part of each batch is drawn from `count` blends of training faces."""
        sources = self._training_set.draw(np.random.default_rng(0), count)
        self._blends = Blends(
            self._training_set.read, sources, self._training_set.teacher, cache, threads
        )

    def sample(self, rng: np.random.Generator, batch: int) -> tuple[Pixels, Floats, Ints]:
        """Some people come twice, as pairs."""
        training_set, blended = (
            self._training_set,
            int(BLENDED_SHARE * batch) if self._blends else 0,
        )
        chosen = training_set.draw(rng, batch - blended)
        for position in range(len(chosen) // 8):
            if training_set.people[chosen[position]] >= 0:
                chosen[-1 - position] = training_set.another(chosen[position], rng)
        crops, targets, people = (
            training_set.read(chosen),
            self._targets[chosen],
            training_set.people[chosen],
        )
        if self._blends:
            more = rng.integers(len(self._blends.signatures), size=blended)
            crops += [self._blends[index] for index in more.tolist()]
            targets = np.concatenate(
                [targets, unit(self._blends.signatures[more] @ training_set.axes)]
            )
            people = np.pad(people, (0, blended), constant_values=-1)
        return view(np.stack([_augment(crop, rng) for crop in crops]), self._side), targets, people


def _augment(crop: Pixels, rng: np.random.Generator) -> Pixels:
    change = spoil if rng.random() < SPOILT_SHARE else recolour
    return change(jitter(crop, rng), rng)
