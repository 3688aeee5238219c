"""The last step of every extractor's recipe: its scores are fitted on the held-out people."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facesearch.arrays import Ints, Pixels
from facesearch.datasets import Portrait, number_people
from facesearch.errors import FaceSearchError
from facesearch.model.folder import Model, save_scoring
from facesearch.training.augment import degrade
from facesearch.training.calibration import Everyone, Sample, adjust, calibrate
from facesearch.training.crops import subject_finder
from facesearch.training.run import Run
from facesearch.training.scoring import fit_scores
from facesearch.training.training_set import TrainingSet
from facesearch.vision.cpu import CpuEngine

log = logging.getLogger(__name__)

ENOUGH_PEOPLE = 500
"""With fewer held out, a fine-tuned model is better off with the scores that it started with."""
_CROWD_FACES = 36_000
_FEWEST_FOUND = 8


@dataclass(frozen=True)
class HeldOut:
    crops: Pixels
    people: Ints  # from 0

    @classmethod
    def find(cls, run: Run, portraits: Sequence[Portrait]) -> HeldOut:
        """The subjects as the product sees them: through the draft's own detector."""
        find = subject_finder(run.draft, run.threads)
        found = [(portrait, face.crop) for portrait in portraits if (face := find(portrait.path))]
        people = number_people([portrait for portrait, _ in found])
        if len({*people}) < _FEWEST_FOUND:
            raise FaceSearchError(
                f"the scores need {_FEWEST_FOUND} held-out people who look unlike one another and "
                f"whose faces are found; there are {len({*people})}"
            )
        return cls(np.stack([crop for _, crop in found]), people)


def finish(run: Run, training_set: TrainingSet, held: HeldOut, tuned: Model | None = None) -> None:
    """Complete the draft, which holds the new extractor, and publish it.

    `tuned` is a model whose features the new one's were kept near.
    """
    log.info("fitting the scores on %d held-out photos", len(held.people))
    engine, rng = CpuEngine(run.draft, run.threads), np.random.default_rng(run.seed)
    versions = held.crops, np.stack([degrade(crop, rng) for crop in held.crops])
    sample = Sample(np.stack([engine.features(version) for version in versions]), held.people)
    if tuned and held.people.max() + 1 < ENOUGH_PEOPLE:
        log.info("keeping the starting model's PCA and Joint Bayesian, fitted on more people")
        save_scoring(run.draft, tuned.projection, tuned.bayesian, adjust(tuned, sample))
    else:
        chosen = rng.permutation(
            np.unique(training_set.draw(rng, min(_CROWD_FACES, 4 * len(held.people))))
        )
        crops = np.stack(training_set.read(chosen))
        crops[::5] = [degrade(crop, rng) for crop in crops[::5]]
        everyone = Everyone(
            engine.features(crops), training_set.people[chosen], training_set.signatures[chosen]
        )
        projection, bayesian = fit_scores(sample, everyone)
        calibration = calibrate(projection, bayesian, sample, everyone)
        save_scoring(run.draft, projection, bayesian, calibration)
    run.publish()
