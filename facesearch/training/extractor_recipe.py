"""Trains an extractor, from photos to a model folder. A stopped run goes on where it was."""

import copy
import logging
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from facesearch.arrays import Floats, Pixels
from facesearch.errors import FaceSearchError
from facesearch.model.deepid2 import DeepID2
from facesearch.model.edge import EdgeDeepID2
from facesearch.model.folder import Model
from facesearch.model.maths import unit
from facesearch.model.modules import load_module
from facesearch.training import losses
from facesearch.training.export import export
from facesearch.training.extractor_data import ExtractorData
from facesearch.training.held_out import HeldOut, finish
from facesearch.training.layer_teacher import LayerTeacher
from facesearch.training.layerwise import Student
from facesearch.training.loop import fit
from facesearch.training.run import Run
from facesearch.training.scoring import choose, to_judge
from facesearch.training.training_set import Sources, TrainingSet
from facesearch.vision.align import view

log = logging.getLogger(__name__)

type Extractor = DeepID2 | EdgeDeepID2


@dataclass(frozen=True)
class _Way:
    """How a network learns from signatures and names."""

    weights: losses.Weights
    rate: float
    passes: int  # over the faces


TAUGHT = _Way(losses.Weights(10, 0.05, 0.3), rate=0.02, passes=30)
DISTILLED = _Way(losses.Weights(10, 0.05, 0.3), rate=0.0004, passes=1)
TUNED = _Way(losses.Weights(1, 1, 0.3), rate=0.0005, passes=12)
ALONE = _Way(losses.Weights(0, 1, 1), rate=0.02, passes=30)


_LAYER_BATCH = 32  # Each face gives thousands of targets, so more steps beat larger batches.


class LayerSteps(NamedTuple):
    """How many batches each phase of layer-by-layer distillation takes, and their size."""

    forced: int
    chained: int
    batch: int = _LAYER_BATCH


_FORCED_STEPS, _CHAINED_STEPS = 5, 10  # for each step of the last phase, on names
_FORCED_RATE, _CHAINED_RATE = 0.03, 0.0015  # at that batch size; they grow as its root
_LAYER_DECAY = 0.005
_LEAST_PART = 4  # faces


def train_extractor(
    run: Run, sources: Sources, blends: int = 0, layer_steps: LayerSteps | None = None
) -> None:
    """From a teacher if there is one. If not, fine-tune the starting model, or learn by names.

    A teacher with the layers of EdgeDeepID2 first teaches those, one by one.
    """
    if run.from_scratch and not sources.teacher and (blends or sources.faces):
        raise FaceSearchError("--faces and --blends need a --teacher, or a model to start from")
    run.begin()
    start = None if run.from_scratch else load_module(run.base, "extractor")
    if not isinstance(start, DeepID2 | EdgeDeepID2 | None):
        raise FaceSearchError(f"{run.base} holds the paper's networks, which cannot be tuned")
    training_set, layers = TrainingSet.gather(run, sources), None
    layer_batch = layer_steps.batch if layer_steps else min(run.batch, _LAYER_BATCH)
    if sources.teacher and not isinstance(start, DeepID2):
        threads = run.threads // _parts(run, layer_batch)
        layers = LayerTeacher.open(sources.teacher, run.work, threads)
    way = DISTILLED if layers else TAUGHT if sources.teacher else TUNED if start else ALONE

    schedule = run.schedule(way.rate, way.passes * training_set.size)
    schedule = replace(schedule, own_statistics=way is not TUNED)
    network = _layer_student(start) if layers else start or DeepID2()
    data = ExtractorData(training_set, network.input_side)
    if blends:
        log.info("blending and labelling %d faces", blends)
        data.add_blends(blends, run.work / "crops", run.threads)
    if start and sources.teacher:
        _rotate_features(network, *data.sample(np.random.default_rng(run.seed), 2048)[:2])
    if layers and isinstance(network, EdgeDeepID2):
        layer_steps = layer_steps or LayerSteps(
            0 if network is start else _FORCED_STEPS * schedule.steps,
            _CHAINED_STEPS * schedule.steps,
            layer_batch,
        )
        _distil_layers(run, network, training_set, layers, layer_steps)

    before = copy.deepcopy(network) if way in (TUNED, DISTILLED) else None
    centres = torch.tensor(training_set.centres).float()
    if way is ALONE:
        centres = 0.05 * torch.randn_like(centres)
    held_as = nn.Buffer if sources.teacher else nn.Parameter
    loss = losses.Recognition(held_as(centres), way.weights)
    checkpoint = run.checkpoint("extractor", training_set.digest, way, blends, layer_steps)
    fit(network, data.sample, loss, schedule, checkpoint)

    rng, held = np.random.default_rng(run.seed), HeldOut.find(run, training_set.held_out)
    if before:
        _interpolate_weights(network, before, held)
    export(network, "extractor", [data.sample(rng, 32)[0] for _ in range(32)], run.draft)
    finish(run, training_set, held, Model.load(run.base) if way is TUNED else None)


def _layer_student(start: Extractor | None) -> EdgeDeepID2:
    """The network that learns a teacher's layers. It is `start` itself only if that has SiLU,
    and so is past the forced phase."""
    if not isinstance(start, EdgeDeepID2):
        return EdgeDeepID2("silu")
    return start if start.design["activation"] == "silu" else start.with_silu()


def _parts(run: Run, batch: int) -> int:
    """How many parts of a batch learn the layers side by side. Compiled code runs whole."""
    if run.device != "cpu" or run.compiled:
        return 1
    return max(min(run.threads, batch // _LEAST_PART), 1)


def _distil_layers(
    run: Run,
    network: EdgeDeepID2,
    training_set: TrainingSet,
    teacher: LayerTeacher,
    steps: LayerSteps,
) -> None:
    """Each layer first learns alone, and then they learn together."""
    student, parts = Student(network, training_set, teacher), _parts(run, steps.batch)
    if run.device != "cpu":
        teacher.move_to_torch(run.device, steps.batch)

    def phase(name: str, count: int, rate: float, *earlier: int) -> None:
        log.info("teaching the layers, %s", name)
        student.forced = name == "forced"
        rate *= math.sqrt(steps.batch / _LAYER_BATCH)
        schedule = replace(run.schedule(rate, 0), steps=count, decay=_LAYER_DECAY)
        schedule = replace(schedule, batch=steps.batch, seed=run.seed + sum(earlier), parts=parts)
        checkpoint = run.checkpoint(name, training_set.digest, rate, *earlier)
        fit(student, student.sample, student.loss, schedule, checkpoint, inputs=2)

    if run.from_scratch:
        student.set_scales()
    if steps.forced:
        phase("forced", steps.forced, _FORCED_RATE)
    phase("chained", steps.chained, _CHAINED_RATE, steps.forced)


@torch.no_grad()
def _features(network: nn.Module, faces: Pixels) -> Tensor:
    return torch.cat([network.eval()(part) for part in torch.from_numpy(faces).split(32)])


def _interpolate_weights(trained: Extractor, start: Extractor, held: HeldOut) -> None:
    """Move the weights back toward the start, if the held-out people are the better for it."""
    before, after = start.state_dict(), copy.deepcopy(trained.state_dict())
    judged = to_judge(held.people)
    faces, people = view(held.crops[judged], trained.input_side), held.people[judged]

    def blended(share: float) -> nn.Module:
        trained.load_state_dict({k: v + share * (after[k] - v) for k, v in before.items()})
        return trained

    def cosines(share: float) -> Floats:
        features = unit(_features(blended(share), faces).numpy())
        return features @ features.T

    blended(share := choose((1, 0.5, 0), cosines, people))
    log.info("keeping %d%% of the change, by how the held-out people fare", 100 * share)


@torch.no_grad()
def _rotate_features(network: Extractor, faces: Pixels, targets: Floats) -> None:
    """Turn a trained extractor's features toward the targets, whose axes depend on the data."""
    moments = torch.from_numpy(targets).float().T @ _features(network, faces)
    left, _, right = torch.linalg.svd(moments)
    network.mix.weight.copy_(left @ right @ network.mix.weight)
