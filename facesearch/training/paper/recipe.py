"""From a folder of people to a model folder, by the paper's steps."""

import logging
from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np
import torch

from facesearch.arrays import Floats, Ints, Pixels
from facesearch.model.crop import CROP, VIEW
from facesearch.model.paper import ConvNet, Ensemble, Patch
from facesearch.training.export import export_floats
from facesearch.training.held_out import HeldOut, finish
from facesearch.training.loop import fit, half_precision
from facesearch.training.paper.pool import pool
from facesearch.training.paper.selection import Selector
from facesearch.training.paper.signals import JointLoss, Signals
from facesearch.training.run import Run
from facesearch.training.training_set import Sources, TrainingSet
from facesearch.vision.align import view

log = logging.getLogger(__name__)

RATE = 0.02
PASSES = 20
_JITTER = 2


def sample_pairs(
    training_set: TrainingSet, rng: np.random.Generator, batch: int
) -> tuple[Pixels, Ints]:
    """Faces and their people. Half of the pairs across the batch's two halves are of one person."""
    chosen = training_set.draw(rng, batch - batch % 2)
    for position in range(0, batch // 2, 2):
        chosen[batch // 2 + position] = training_set.another(chosen[position], rng)
    corners = (CROP - VIEW) // 2 + rng.integers(-_JITTER, _JITTER + 1, (len(chosen), 2))
    faces = [
        c[y : y + VIEW, x : x + VIEW]
        for c, (x, y) in zip(training_set.read(chosen), corners, strict=True)
    ]
    flips = rng.random(len(faces)) < 0.5
    faces = [cv2.flip(f, 1) if flip else f for f, flip in zip(faces, flips, strict=True)]
    return np.stack(faces), training_set.people[chosen]


def train_network(run: Run, training_set: TrainingSet, patch: Patch, signals: Signals) -> ConvNet:
    schedule = run.schedule(RATE, PASSES * training_set.size)
    network, loss = ConvNet(patch), JointLoss(signals, len(training_set.centres))
    checkpoint = run.checkpoint("patch", training_set.digest, patch, signals)
    fit(network, partial(sample_pairs, training_set), loss, schedule, checkpoint)
    return network


@torch.no_grad()
def features(networks: Sequence[ConvNet], crops: Pixels, device: str) -> Floats:
    """(n, 2 × networks, 160): what each network makes of each face, and then of its mirror."""
    parts = []
    for batch in torch.from_numpy(view(crops, VIEW)).split(128):
        sides = batch.to(device), batch.to(device).flip(2)
        with half_precision(torch.device(device)):
            outputs = [network.to(device)(side) for network in networks for side in sides]
        parts.append(torch.stack(outputs, 1).float().cpu())
    return torch.cat(parts).numpy()


def write_model(
    run: Run,
    training_set: TrainingSet,
    held: HeldOut,
    networks: Sequence[ConvNet],
    views: Sequence[int],
) -> None:
    """`views` are positions in what `features` gives."""
    used = sorted({position // 2 for position in views})
    ensemble = Ensemble(
        [networks[n].patch for n in used], [(used.index(v // 2), v % 2 == 1) for v in views]
    )
    ensemble.networks = torch.nn.ModuleList(networks[n].cpu() for n in used)
    export_floats(ensemble, view(held.crops[:2], VIEW), run.draft)
    finish(run, training_set, held)


def train_paper(run: Run, sources: Sources, signals: Signals, networks: int, patches: int) -> None:
    """Train a pool of `networks`, and keep the best `patches` of their plain and mirrored views."""
    run.begin()
    training_set, trained = TrainingSet.gather(run, sources), []
    training_set.drop_unnamed()
    for number, patch in enumerate(pool(networks), 1):
        log.info("training network %d of %d", number, networks)
        trained.append(train_network(run, training_set, patch, signals))
    held = HeldOut.find(run, training_set.held_out)
    log.info("choosing among %d patches", 2 * networks)
    selector = Selector(features(trained, held.crops, run.device), held.people)
    write_model(run, training_set, held, trained, selector.select(patches)[-1])
