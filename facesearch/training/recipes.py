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
from facesearch.arrays import Floats, Pixels
from facesearch.datasets import Portrait
from facesearch.errors import FaceSearchError
from facesearch.evaluation.detection import precision_and_recall
from facesearch.model.deepid2 import DeepID2
from facesearch.model.detector import Detector
from facesearch.model.folder import DEFAULT_MODEL, read_card, save_scoring, update_card
from facesearch.model.modules import load_module
from facesearch.training import losses
from facesearch.training.augment import degrade
from facesearch.training.crops import Crops, prepare_crops
from facesearch.training.detector_data import SIDE, DetectorData
from facesearch.training.export import export
from facesearch.training.extractor_data import ExtractorData
from facesearch.training.loop import Schedule, fit
from facesearch.training.scoring import Everyone, Sample, fit_scoring
from facesearch.training.teachers import Teacher
from facesearch.vision.cells import cells
from facesearch.vision.engine import Engine
from facesearch.vision.finder import Finder

log = logging.getLogger(__name__)

PRECISION = 0.98
_CROWD_FACES = 24_000
_CONTINUED_RATE = 0.6


@dataclass(frozen=True)
class Run:
    out: Path  # the model folder
    work: Path  # caches and checkpoints
    steps: int
    batch: int
    threads: int
    device: str = "cpu"
    seed: int = 0
    start: Path | None = None  # a model folder whose weights to go on from

    def begin(self, rate: float) -> Schedule:
        self.work.mkdir(parents=True, exist_ok=True)
        cv2.setNumThreads(1)
        torch.set_num_threads(self.threads)
        torch.manual_seed(self.seed)
        rate *= _CONTINUED_RATE if self.start else 1
        return Schedule(self.steps, self.batch, rate, self.seed, self.device)

    def fill_folder(self) -> None:
        """Make the folder a whole model, with the starting model's other network if it has none."""
        if not (self.out / "model.json").exists():
            shutil.copytree(self.start or DEFAULT_MODEL, self.out, dirs_exist_ok=True)


def train_detector(
    run: Run, wider: Path, scenes: Path, portraits: Sequence[Path], labeller: Path | None
) -> None:
    schedule = run.begin(rate=0.012)
    network = load_module(run.start, "detector") if run.start else Detector()
    data = DetectorData(wider, portraits, scenes, labeller, run.work / "labels")
    loss = partial(losses.detection, cells(SIDE, SIDE))
    fit(network, data.sample, loss, schedule, run.work / "detector.pt")

    run.fill_folder()
    rng = np.random.default_rng(run.seed)
    export(network, "detector", [data.sample(rng, 16)[0] for _ in range(32)], run.out)
    engine = Engine(run.out, run.threads)
    scores, precision, _ = precision_and_recall(engine, datasets.read_wider(wider, "tune"), 0.5)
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
    blends: int = 0,
) -> None:
    """`faces` are folders of unnamed portraits, and `excluded` of people to keep out."""
    schedule = run.begin(rate=0.02)
    network = load_module(run.start, "extractor") if run.start else DeepID2()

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
    if blends:
        log.info("blending and labelling %d faces", blends)
        data.add_blends(blends, Teacher(teacher), run.work / "crops", run.threads)
    if run.start:
        _face_targets(network, *data.sample(np.random.default_rng(run.seed), 2048)[:2])
    loss = partial(losses.recognition, torch.tensor(data.centres).float().to(run.device))
    fit(network, data.sample, loss, schedule, run.work / "extractor.pt")

    run.fill_folder()
    rng = np.random.default_rng(run.seed)
    export(network, "extractor", [data.sample(rng, 32)[0] for _ in range(32)], run.out)
    log.info("fitting scores on %d held-out photos", len(data.held_out))
    crops, targets = data.crops(rng, _CROWD_FACES)
    crops[::5] = [degrade(crop, rng) for crop in crops[::5]]
    everyone = Everyone(Engine(run.out, run.threads).features(crops), targets)
    save_scoring(run.out, *fit_scoring(held_out_sample(run, data.held_out), everyone))
    log.info("wrote %s", run.out)


@torch.no_grad()
def _face_targets(network: torch.nn.Module, faces: Pixels, targets: Floats) -> None:
    """Turn a trained extractor's features toward the targets, whose axes depend on the data."""
    features = torch.cat([network(part) for part in torch.from_numpy(faces).split(128)])
    left, _, right = torch.linalg.svd(torch.from_numpy(targets).float().T @ features)
    mix = network.get_parameter("mix.weight")
    mix.copy_(left @ right @ mix)


def held_out_sample(run: Run, portraits: Sequence[Portrait]) -> Sample:
    """The subjects as the product sees them: through the folder's own int8 networks."""
    engine = Engine(run.out, run.threads)
    finder = Finder(engine, read_card(run.out)["detection_threshold"])
    crops, names = [], []
    for portrait in portraits:
        found = finder.find(portrait.path)
        if len(found.faces):
            crops.append(found.subject())
            names.append(str(portrait.person))
    rng = np.random.default_rng(0)
    versions = np.stack(crops), np.stack([degrade(crop, rng) for crop in crops])
    features = np.stack([engine.features(version) for version in versions])
    return Sample(features, np.unique(names, return_inverse=True)[1])
