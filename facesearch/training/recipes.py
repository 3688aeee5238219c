"""The product's two trainings, from photos to a model folder. Each goes on where it stopped."""

import copy
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from facesearch import datasets
from facesearch.arrays import Floats, Pixels
from facesearch.errors import FaceSearchError
from facesearch.model.deepid2 import BLOCKS, DeepID2
from facesearch.model.detector import BLOCKS as DETECTOR_BLOCKS
from facesearch.model.detector import Detector
from facesearch.model.folder import Model, update_card
from facesearch.model.maths import unit
from facesearch.model.modules import load_module
from facesearch.training import losses
from facesearch.training.detector_data import SIDE, DetectorData
from facesearch.training.detector_photos import DetectorPhotos
from facesearch.training.export import export
from facesearch.training.extractor_data import ExtractorData
from facesearch.training.held_out import HeldOut, finish
from facesearch.training.imitation import Imitator
from facesearch.training.loop import fit
from facesearch.training.roster import Roster, Sources
from facesearch.training.run import Run
from facesearch.training.scoring import choose, to_judge
from facesearch.training.threshold import choose_threshold
from facesearch.vision.align import view
from facesearch.vision.cells import cells
from facesearch.vision.engine import Engine

log = logging.getLogger(__name__)

_DETECTOR_CROPS = 640_000


def train_detector(
    run: Run,
    wider: Path,
    scenes: Path,
    portraits: Sequence[Path],
    labeller: Path | None,
    blocks: Sequence[int] | None = None,
) -> None:
    """`blocks` deepens a starting model."""
    run.begin()
    schedule = run.schedule(0.012, _DETECTOR_CROPS)
    start = None if run.from_scratch else load_module(run.base, "detector")
    network = (
        start.deepened(blocks)
        if isinstance(start, Detector)
        else Detector(blocks or DETECTOR_BLOCKS)
    )
    photos = DetectorPhotos(wider, portraits, scenes, labeller, run.work / "labels")
    data = DetectorData(photos, photos.lookalikes(Engine(run.base, run.threads)) if start else ())
    checkpoint = run.checkpoint("detector", wider, scenes, portraits, labeller, network.blocks)
    if labeller:
        student = Imitator(network, data, labeller, run.work, run.threads)
        fit(student, student.sample, student.loss, schedule, checkpoint)
    else:
        loss = partial(losses.detection, cells(SIDE, SIDE))
        fit(network, data.sample, loss, schedule, checkpoint)

    rng = np.random.default_rng(run.seed)
    export(network, "detector", [data.sample(rng, 16)[0] for _ in range(32)], run.draft)
    engine, tuning = Engine(run.draft, run.threads), datasets.read_wider(wider, "tune")
    threshold = choose_threshold(engine, tuning, datasets.read_personless(scenes, "tune"))
    update_card(run.draft, detection_threshold=threshold)
    run.publish()


@dataclass(frozen=True)
class _Way:
    weights: losses.Weights
    rate: float
    passes: int  # over the faces


TAUGHT = _Way(losses.Weights(10, 0.05, 0.3), rate=0.02, passes=30)
TUNED = _Way(losses.Weights(1, 1, 0.3), rate=0.0005, passes=12)
ALONE = _Way(losses.Weights(0, 1, 1), rate=0.02, passes=30)


def train_extractor(
    run: Run, sources: Sources, blends: int = 0, blocks: Sequence[int] | None = None
) -> None:
    """From a teacher if there is one. If not, fine-tune the starting model, or learn by names.

    `blocks` deepens a starting model.
    """
    way = TAUGHT if sources.teacher else ALONE if run.from_scratch else TUNED
    if way is ALONE and (blends or sources.faces):
        raise FaceSearchError("--faces and --blends need a --teacher, or a model to start from")
    run.begin()
    start = None if run.from_scratch else load_module(run.base, "extractor")
    if not isinstance(start, DeepID2 | None):
        raise FaceSearchError(f"{run.base} holds the paper's networks, which cannot be tuned")
    roster = Roster.gather(run, sources)
    data = ExtractorData(roster)
    if blends:
        log.info("blending and labelling %d faces", blends)
        data.add_blends(blends, run.work / "crops", run.threads)

    schedule = run.schedule(way.rate, way.passes * roster.size)
    schedule = replace(schedule, own_statistics=way is not TUNED)
    network = start.deepened(blocks) if start else DeepID2(blocks or BLOCKS)
    centres = torch.tensor(roster.centres).float()
    if way is TAUGHT and start:
        _face_targets(network, *data.sample(np.random.default_rng(run.seed), 2048)[:2])
    elif way is ALONE:
        centres = 0.05 * torch.randn_like(centres)
    held_as = nn.Buffer if way is TAUGHT else nn.Parameter
    checkpoint = run.checkpoint("extractor", roster.digest, way, blends, network.blocks)
    fit(
        network,
        data.sample,
        losses.Recognition(held_as(centres), way.weights),
        schedule,
        checkpoint,
    )

    rng, held = np.random.default_rng(run.seed), HeldOut.find(run, roster.held_out)
    tuned = Model.load(run.base) if way is TUNED else None
    if start and tuned:
        _temper(network, start.deepened(network.blocks), held)
    export(network, "extractor", [data.sample(rng, 32)[0] for _ in range(32)], run.draft)
    finish(run, roster, held, tuned)


@torch.no_grad()
def _features(network: nn.Module, faces: Pixels) -> Tensor:
    return torch.cat([network.eval()(part) for part in torch.from_numpy(faces).split(128)])


def _temper(tuned: nn.Module, start: nn.Module, held: HeldOut) -> None:
    """Move the weights back toward the start, if the held-out people are the better for it."""
    before, after = start.state_dict(), copy.deepcopy(tuned.state_dict())
    judged = to_judge(held.people)
    faces, people = view(held.crops[judged]), held.people[judged]

    def blended(share: float) -> nn.Module:
        tuned.load_state_dict({k: v + share * (after[k] - v) for k, v in before.items()})
        return tuned

    def cosines(share: float) -> Floats:
        features = unit(_features(blended(share), faces).numpy())
        return features @ features.T

    blended(share := choose((1, 0.5, 0), cosines, people))
    log.info("keeping %d%% of the change, by how the held-out people fare", 100 * share)


@torch.no_grad()
def _face_targets(network: nn.Module, faces: Pixels, targets: Floats) -> None:
    """Turn a trained extractor's features toward the targets, whose axes depend on the data."""
    moments = torch.from_numpy(targets).float().T @ _features(network, faces)
    left, _, right = torch.linalg.svd(moments)
    mix = network.get_parameter("mix.weight")
    mix.copy_(left @ right @ mix)
