"""The two trainings, from folders of photos to a model folder. Each goes on where it stopped."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

from facesearch import datasets
from facesearch.datasets import Portrait
from facesearch.errors import FaceSearchError
from facesearch.evaluation.detection import precision_and_recall
from facesearch.model.deepid2 import DeepID2
from facesearch.model.detector import Detector
from facesearch.model.folder import DEFAULT_MODEL, read_card, save_scoring, update_card
from facesearch.training import losses
from facesearch.training.augment import degrade
from facesearch.training.crops import Crops, prepare_crops
from facesearch.training.detector_data import SIDE, DetectorData
from facesearch.training.export import export
from facesearch.training.extractor_data import ExtractorData
from facesearch.training.loop import Schedule, fit
from facesearch.training.scoring import Everyone, Sample, fit_scoring
from facesearch.vision.analyser import extract
from facesearch.vision.boxes import most_central
from facesearch.vision.cells import cells
from facesearch.vision.finder import Finder
from facesearch.vision.runtime import load_network

log = logging.getLogger(__name__)

PRECISION = 0.98
_CROWD_FACES = 24_000


@dataclass(frozen=True)
class Run:
    out: Path  # the model folder
    work: Path  # caches and checkpoints
    steps: int
    batch: int
    threads: int
    device: str = "cpu"
    seed: int = 0

    def begin(self, rate: float) -> Schedule:
        self.work.mkdir(parents=True, exist_ok=True)
        cv2.setNumThreads(1)
        torch.set_num_threads(self.threads)
        torch.manual_seed(self.seed)
        return Schedule(self.steps, self.batch, rate, self.seed, self.device)

    def fill_from_default(self) -> None:
        """Make the folder a whole model, with the default's other network if it has none."""
        if not (self.out / "model.json").exists() and (DEFAULT_MODEL / "model.json").exists():
            shutil.copytree(DEFAULT_MODEL, self.out, dirs_exist_ok=True)


def train_detector(
    run: Run, wider: Path, scenes: Path, portraits: Sequence[Path], labeller: Path | None
) -> None:
    schedule = run.begin(rate=0.012)
    network = Detector()
    data = DetectorData(wider, portraits, scenes, labeller, run.work / "labels")
    loss = partial(losses.detection, cells(SIDE, SIDE))
    fit(network, data.sample, loss, schedule, run.work / "detector.pt")

    run.fill_from_default()
    rng = np.random.default_rng(run.seed)
    export(network, "detector", [data.sample(rng, 16)[0] for _ in range(32)], run.out)
    detector = load_network(run.out, "detector", "cpu", run.threads)
    scores, precision, _ = precision_and_recall(detector, datasets.read_wider(wider, "tune"), 0.5)
    threshold = float(scores[precision >= PRECISION].min(initial=0.9))
    update_card(run.out, detection_threshold=round(threshold, 3))
    log.info("wrote %s, with a threshold of %.3f", run.out, threshold)


def train_extractor(
    run: Run,
    people: Path,
    faces: Sequence[Path],
    excluded: Sequence[Path],
    teacher: Path,
    labeller: Path | None,
) -> None:
    """`faces` are folders of unnamed portraits, and `excluded` of people to keep out."""
    schedule = run.begin(rate=0.02)
    network = DeepID2()

    def prepare(paths: Sequence[Path], folder: Path) -> Crops:
        if not paths:
            raise FaceSearchError(f"{folder} holds no photos to train on")
        log.info("aligning and labelling %d photos of %s", len(paths), folder)
        return prepare_crops(paths, labeller, teacher, run.work / "crops", run.threads)

    portraits = datasets.list_people(people)
    named = prepare([portrait.path for portrait in portraits], people)
    unnamed, barred = (
        [prepare(datasets.list_photos(folder), folder) for folder in folders]
        for folders in (faces, excluded)
    )
    data = ExtractorData(portraits, named, unnamed, barred, run.seed)
    loss = partial(losses.recognition, torch.tensor(data.centres).float().to(run.device))
    fit(network, data.sample, loss, schedule, run.work / "extractor.pt")

    run.fill_from_default()
    rng = np.random.default_rng(run.seed)
    export(network, "extractor", [data.sample(rng, 32)[0] for _ in range(32)], run.out)
    log.info("fitting scores on %d held-out photos", len(data.held_out))
    extractor = load_network(run.out, "extractor", "cpu", run.threads)
    crops, targets = data.crops(rng, _CROWD_FACES)
    crops[::5] = [degrade(crop, rng) for crop in crops[::5]]
    everyone = Everyone(extract(extractor, crops), targets)
    save_scoring(run.out, *fit_scoring(held_out_sample(run, data.held_out), everyone))
    log.info("wrote %s", run.out)


def held_out_sample(run: Run, portraits: Sequence[Portrait]) -> Sample:
    """The subjects as the product sees them: through the folder's own int8 networks."""
    detector = load_network(run.out, "detector", "cpu", run.threads)
    finder = Finder(detector, read_card(run.out)["detection_threshold"])
    crops, names = [], []
    for portrait in portraits:
        found = finder.find(portrait.path)
        if len(found.faces):
            size = found.picture.width, found.picture.height
            crops.append(found.crops[most_central(found.faces.boxes, *size)])
            names.append(str(portrait.person))
    extractor, rng = (
        load_network(run.out, "extractor", "cpu", run.threads),
        np.random.default_rng(0),
    )
    versions = np.stack(crops), np.stack([degrade(crop, rng) for crop in crops])
    features = np.stack([extract(extractor, version) for version in versions])
    return Sample(features, np.unique(names, return_inverse=True)[1])
