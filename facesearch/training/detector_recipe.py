"""Trains a detector, from photos to a model folder. A stopped run goes on where it was."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from facesearch import datasets
from facesearch.model.cells import cells
from facesearch.model.detector import BLOCKS, Detector
from facesearch.model.folder import update_manifest
from facesearch.model.modules import load_module
from facesearch.training import losses
from facesearch.training.detector_data import SIDE, DetectorData
from facesearch.training.detector_photos import DetectorPhotos
from facesearch.training.export import export
from facesearch.training.imitation import Imitator
from facesearch.training.loop import fit
from facesearch.training.run import Run
from facesearch.training.threshold import choose_threshold
from facesearch.vision.cpu import CpuEngine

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
    network = start.deepened(blocks) if isinstance(start, Detector) else Detector(blocks or BLOCKS)
    photos = DetectorPhotos(wider, portraits, scenes, labeller, run.work / "labels")
    data = DetectorData(
        photos, photos.lookalikes(CpuEngine(run.base, run.threads)) if start else ()
    )
    checkpoint = run.checkpoint("detector", wider, scenes, portraits, labeller, network.blocks)
    if labeller:
        threads = 1 if run.samplers else run.threads  # A forked process has no other threads.
        student = Imitator(network, data, labeller, run.work, threads)
        fit(student, student.sample, student.loss, schedule, checkpoint)
    else:
        loss = partial(losses.detection, cells(SIDE, SIDE))
        fit(network, data.sample, loss, schedule, checkpoint)

    rng = np.random.default_rng(run.seed)
    export(network, "detector", [data.sample(rng, 16)[0] for _ in range(32)], run.draft)
    engine, tuning = CpuEngine(run.draft, run.threads), datasets.read_wider(wider, "tune")
    threshold = choose_threshold(engine, tuning, datasets.read_personless(scenes, "tune"))
    update_manifest(run.draft, detection_threshold=threshold)
    run.publish()
