"""Batches for the extractor: augmented faces, with their targets and their people."""

from pathlib import Path

import cv2
import numpy as np

from facesearch.arrays import Floats, Ints, Pixels
from facesearch.model.maths import unit
from facesearch.training.augment import blur, placement, recolour
from facesearch.training.blends import Blends
from facesearch.training.roster import Roster
from facesearch.vision.align import CROP, VIEW, warp

BLENDED_SHARE = 0.35  # of each batch


class ExtractorData:
    def __init__(self, roster: Roster) -> None:
        self._roster, people = roster, roster.people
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
        return np.stack([_augment(crop, rng) for crop in crops]), targets, people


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
