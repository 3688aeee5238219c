"""The DeepID2 paper's experiments, at any budget."""

import logging
import math
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.timing import show
from facesearch import datasets
from facesearch.arrays import Floats
from facesearch.evaluation.curves import ROC, Curves, Panel
from facesearch.evaluation.pair_files import read_lfw
from facesearch.evaluation.pairs import pair_accuracy, roc
from facesearch.vision.runtime import choose_device

WEIGHTS = (0, 0.005, 0.05, 0.5, math.inf)
IDENTITIES = (32, 512, 2048)
SIGNALS = ("l2+", "l2-", "l1", "cosine")
PAPER_WEIGHT = 0.05
PAPER_PATCHES = {1: 95.43, 2: 97.28, 4: 97.75, 8: 98.55, 16: 98.93, 25: 98.97}
_COSINE_TIMES = 200  # its cost is at most ½, far below a distance's
_ACCURACY = "LFW accuracy, %"


def paper(
    celeba: Path,
    lfw: Path,
    out: Path,
    teacher: Path | None = None,
    labeller: Path | None = None,
    steps: int = 2000,
    networks: int = 16,
    group: int = 8,
    threads: int = 1,
    compiled: bool = False,
    device: str = "auto",
) -> None:
    """Train one network for each setting and each patch, and measure them on LFW. OUT gets the
    plots and a model folder, and a stopped run goes on. A TEACHER only vets the names."""
    from facesearch.model.paper import ConvNet
    from facesearch.training.held_out import HeldOut
    from facesearch.training.paper import recipe
    from facesearch.training.paper.pool import pool
    from facesearch.training.paper.selection import Selector, Verifier, joined
    from facesearch.training.paper.signals import Signals
    from facesearch.training.run import Run
    from facesearch.training.training_set import Sources, TrainingSet

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("facesearch").setLevel(logging.INFO)
    device, curves, patches = choose_device(device), Curves(), pool(networks)
    run = Run(out / "model", out / "work", steps, 256, threads, device, compiled=compiled)
    run.begin()
    training_set = TrainingSet.gather(run, Sources(celeba, (), [lfw], teacher, labeller))
    training_set.drop_unnamed()
    held = HeldOut.find(run, training_set.held_out)
    paths, pairs = read_lfw(lfw)
    tested = HeldOut.find(run, [datasets.Portrait(path, path.stem) for path in paths]).crops
    assert len(tested) == len(paths), "a face of LFW was missed"

    @cache
    def network(number: int, signals: Signals) -> tuple[ConvNet, Floats, Floats]:
        """With its features of the held-out faces and of LFW's."""
        trained = recipe.train_network(run, training_set, patches[number], signals)
        own, theirs = (recipe.features([trained], crops, device) for crops in (held.crops, tested))
        return trained, own, theirs

    def accuracy(scores: Floats) -> float:
        return 100 * pair_accuracy(scores, pairs.same)[0]

    @cache
    def whole_face(signals: Signals) -> dict[str, float]:
        own, theirs = (features[:, :1] for features in network(0, signals)[1:])
        selector, lfw_faces = Selector(own, held.people), theirs[:, 0]
        figures = {
            "L2 norm": accuracy(-np.linalg.norm(np.subtract(*lfw_faces[pairs.ends]), axis=1)),
            "Joint Bayesian": accuracy(
                Verifier.fit(own[:, 0], held.people).scores(lfw_faces, pairs)
            ),
            "held out": 100 * pair_accuracy(selector.alone[0], selector.pairs.same)[0],
        }
        show(str(signals), **figures)
        return figures

    def sweep(title: str, x: str, settings: dict[str, Signals]) -> None:
        for measure in ("L2 norm", "Joint Bayesian"):
            values = [whole_face(signals)[measure] for signals in settings.values()]
            curves.add(Panel(title, x, _ACCURACY, logarithmic=False), measure, [*settings], values)

    weighed = {f"{weight:g}": Signals(weight=weight) for weight in WEIGHTS}
    sweep("Balancing the signals", "λ", weighed)
    best = max([*weighed.values()][1:-1], key=lambda signals: whole_face(signals)["held out"])
    fewer = {str(count): replace(best, identities=count) for count in IDENTITIES}
    sweep("People in the softmax", "Identities", fewer | {str(len(training_set.centres)): best})
    for kind in SIGNALS:  # at the paper's λ, to stand beside its table
        whole_face(Signals(kind, PAPER_WEIGHT * (_COSINE_TIMES if kind == "cosine" else 1)))

    trained, *features = zip(*(network(number, best) for number in range(networks)), strict=True)
    own, theirs = (np.concatenate(views, 1) for views in features)
    selector = Selector(own, held.people)

    def scores(views: list[int]) -> Floats:
        return Verifier.fit(joined(own, views), held.people).scores(joined(theirs, views), pairs)

    choices = selector.select(max(PAPER_PATCHES))
    results = {len(views): scores(views) for views in choices if len(views) in PAPER_PATCHES}
    by_count = Panel("Patches", "Patches", _ACCURACY, logarithmic=False)
    curves.add(by_count, "The paper", [*PAPER_PATCHES], [*PAPER_PATCHES.values()])
    curves.add(by_count, "Here", [*results], [*map(accuracy, results.values())])
    show("Patches", **{str(count): accuracy(values) for count, values in results.items()})

    groups = selector.groups(group, 7)
    each = np.column_stack([scores(views) for views in groups])
    fused = selector.fusion(groups).decision_function(each)
    show("Groups", each=[round(accuracy(values), 2) for values in each.T], fused=accuracy(fused))
    show("Standard error", fused=100 * pair_accuracy(fused, pairs.same)[1])
    lines = {"1 patch": results[1], f"{max(results)} patches": results[max(results)]}
    for label, values in (lines | {f"{len(groups)} groups of {group}, fused": fused}).items():
        curves.add(ROC, label, *roc(values, pairs.same))
    curves.draw(out / "paper.png", columns=2)
    recipe.write_model(run, training_set, held, trained, groups[0])
