"""Batches for the extractor: augmented faces, with their targets and their people."""

from pathlib import Path

import numpy as np

from facesearch.arrays import Floats, Ints, Pixels
from facesearch.model.maths import unit
from facesearch.training.augment import jitter, recolour
from facesearch.training.blends import Blends
from facesearch.training.roster import Roster
from facesearch.training.spoiling import SPOILT_SHARE, spoil
from facesearch.vision.align import view

BLENDED_SHARE = 0.35  # of each batch


class ExtractorData:
    def __init__(self, roster: Roster, side: int) -> None:
        """`side` is that of the network's input."""
        self._roster, self._side, people = roster, side, roster.people
        own = roster.centres[people] * (people >= 0)[:, None]
        self._targets = unit(roster.signatures + 0.5 * own)
        self._blends: Blends | None = None

    def add_blends(self, count: int, cache: Path, threads: int) -> None:
        """From now on, part of each batch is drawn from `count` blends of training faces."""
        sources = self._roster.draw(np.random.default_rng(0), count)
        self._blends = Blends(self._roster.read, sources, self._roster.teacher, cache, threads)

    def sample(self, rng: np.random.Generator, batch: int) -> tuple[Pixels, Floats, Ints]:
        """Some people come twice, as pairs."""
        roster, blended = self._roster, int(BLENDED_SHARE * batch) if self._blends else 0
        chosen = roster.draw(rng, batch - blended)
        for position in range(len(chosen) // 8):
            if roster.people[chosen[position]] >= 0:
                chosen[-1 - position] = roster.another(chosen[position], rng)
        crops, targets, people = roster.read(chosen), self._targets[chosen], roster.people[chosen]
        if self._blends:
            more = rng.integers(len(self._blends.signatures), size=blended)
            crops += [self._blends[index] for index in more]
            targets = np.concatenate([targets, unit(self._blends.signatures[more] @ roster.axes)])
            people = np.pad(people, (0, blended), constant_values=-1)
        return view(np.stack([_augment(crop, rng) for crop in crops]), self._side), targets, people


def _augment(crop: Pixels, rng: np.random.Generator) -> Pixels:
    change = spoil if rng.random() < SPOILT_SHARE else recolour
    return change(jitter(crop, rng), rng)
