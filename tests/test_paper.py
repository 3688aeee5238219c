"""The DeepID2 paper's network, signals and selection, against plain statements of them."""

import itertools
import math

import numpy as np
import pytest
import torch

from facesearch.model.paper import ConvNet, LocalConv
from facesearch.training.paper import signals
from facesearch.training.paper.pool import pool
from facesearch.training.paper.selection import Selector, forward_backward
from facesearch.training.paper.signals import JointLoss, Signals
from facesearch.vision.cpu import CpuEngine
from facesearch.vision.cuda import CudaEngine


def test_the_network_has_the_papers_shapes():
    network, shapes = ConvNet(pool(1)[0]).eval(), []
    for layer in network.children():
        layer.register_forward_hook(lambda _, x, y: shapes.append((x[0].shape[1:], y.shape[1:])))
    network(torch.zeros((1, 80, 80, 3), dtype=torch.uint8))
    assert shapes == [
        ((3, 55, 47), (20, 52, 44)),
        ((20, 26, 22), (40, 24, 20)),
        ((12, 10, 40), (5, 4, 2 * 2, 60)),
        ((5, 4, 60), (4, 3, 1, 80)),
        ((2160,), (2160,)),
        ((5 * 4 * 60 + 4 * 3 * 80,), (160,)),
    ]


@pytest.mark.parametrize(("kernel", "tile"), [(3, 2), (2, 1)])
def test_each_tile_is_a_convolution_with_its_own_filters(kernel, tile):
    torch.manual_seed(0)
    layer, maps = LocalConv((9, 6, 3), 5, kernel, tile), torch.randn(2, 9, 6, 3)
    torch.nn.init.normal_(layer.bias)
    weights = layer.weight.view(layer.rows, layer.columns, 5, kernel, kernel, 3).movedim(-1, 3)
    biases, outputs = layer.bias.view(layer.rows, layer.columns, 5), layer(maps)
    for y, x in np.ndindex(layer.rows, layer.columns):
        whole = torch.conv2d(maps.movedim(-1, 1), weights[y, x], biases[y, x])
        own = whole[:, :, y * tile : (y + 1) * tile, x * tile : (x + 1) * tile]
        assert torch.allclose(outputs[:, y, x], own.flatten(2).mT, atol=1e-5)


def test_the_pool_holds_200_different_patches_of_the_face():
    patches = pool(200)
    assert len({*patches}) == 200 and {patch.grey for patch in patches[:4]} == {False, True}
    assert all(0 <= p.top < p.bottom <= 80 and 0 <= p.left < p.right <= 80 for p in patches)


@pytest.mark.parametrize(
    ("kind", "costs"),
    [
        ("l2", [12.5, 4.5, 0]),
        ("l2+", [12.5, 0, 0]),
        ("l2-", [0, 4.5, 0]),
        ("l1", [7, 1, 0]),
        (
            "cosine",
            [(y - 1 / (1 + math.exp(7 - 10 * c))) ** 2 / 2 for y, c in ((1, 0), (0, 0), (0, -1))],
        ),
    ],
)
def test_each_signal_costs_what_its_equation_says(kind, costs):
    loss = JointLoss(Signals(kind), 2)
    loss.seen += 1
    loss.margin += 8
    a, b = torch.tensor([[3.0, 0]] * 3), torch.tensor([[0.0, 4], [0, 4], [-6, 0]])
    same = torch.tensor([True, False, False])
    assert loss.verification(a, b, same).tolist() == pytest.approx(costs, abs=1e-6)


def test_the_margin_follows_the_best_threshold_of_the_latest_pairs(monkeypatch):
    monkeypatch.setattr(signals, "MARGIN_EVERY", 4)
    loss, margins = JointLoss(Signals(), 2), []
    for near, far in ((2, 4), (2, 5), (10, 30), (10, 20), (0, 1), (0, 1)):
        distances = torch.tensor([[near], [far]]).float()
        loss.verification(distances, torch.zeros(2, 1), torch.tensor([True, False]))
        margins.append(loss.margin.item())
    assert margins == [3, 3, 3, 15, 15, 2]


def test_lambda_runs_from_identification_alone_to_verification_alone():
    torch.manual_seed(0)
    features, people = torch.rand(8, 160), torch.tensor([0, 1, 2, 3, 0, 2, 2, 1])
    terms = [JointLoss(Signals(weight=w), 4)(features, 0, people) for w in (0, 0.05, math.inf)]
    assert [[*t] for t in terms[::2]] == [["identification"], ["verification"]]
    assert terms[1]["verification"] == pytest.approx(0.05 * terms[2]["verification"])
    few = JointLoss(Signals(weight=0, identities=2), 4)
    torch.nn.init.zeros_(few.softmax.bias)
    guesses = 2 * (4 / 8) * math.log(2)  # two faces a pair, half of them known, of two people
    assert few(features, 0, people)["identification"].item() == pytest.approx(guesses)


def test_a_backward_step_undoes_a_greedy_mistake():
    covers = [{1, 2, 3, 4}, {1, 2, 5}, {3, 4, 6}, {7}]
    best = forward_backward(lambda c: -len(set().union(*(covers[n] for n in c))), range(4), 3)
    assert [sorted(choice) for choice in best] == [[0], [1, 2], [1, 2, 3]]


@pytest.mark.parametrize("seed", range(3))
def test_selection_prefers_patches_that_differ_and_fusion_beats_each_group(seed):
    rng, people = np.random.default_rng(seed), np.repeat(np.arange(400), 5)
    features = rng.normal(size=(400, 6, 4))[people] + rng.normal(size=(2000, 6, 4))
    features[:, 1] = features[:, 0] + 0.01 * rng.normal(size=(2000, 4))
    features[:, 5] = rng.normal(size=(2000, 4))
    selector = Selector(features, people)
    assert sorted(max(view, 1) for view in selector.select(4)[-1]) == [1, 2, 3, 4]
    groups = selector.groups(2, 2)
    assert len({*itertools.chain(*groups)}) == 4
    scores, same = np.column_stack([selector.scores(g) for g in groups]), selector.pairs.same
    assert selector.fusion(groups).score(scores, same) > ((scores.T > 0) == same).mean(1).max()


@pytest.mark.parametrize(("recipe", "patches"), [("deepid2", 4), ("deepid", 1)])
def test_a_paper_model_works_like_any_other(run, tinted, tmp_path, recipe, patches):
    out = tmp_path / "model"
    command = ["train", tinted, "--out", out, "--steps", 3, "--batch", 8, "--recipe", recipe]
    assert run(*command, "--networks", min(patches, 3), "--patches", patches).status == 0
    run.index(tinted / "7", tinted / "8", "--model", out)
    found = run.matches(tinted / "7" / "0.jpg", "--min-probability", 0, "--top", 1)
    assert found[0]["path"] == str(tinted / "7" / "0.jpg")
    crops = np.random.default_rng(0).integers(256, size=(3, 96, 96, 3), dtype=np.uint8)
    features = CpuEngine(out).features(crops)
    assert features.shape == (3, 160 * patches)
    assert CudaEngine(out, "cpu").features(crops) == pytest.approx(features, abs=1e-3)
    assert run("train", tinted, "--out", tmp_path / "again", "--start-from", out).refused("tuned")
