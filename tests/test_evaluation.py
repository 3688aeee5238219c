"""The measures, the choice of scores, and `evaluate` on a user's own labels."""

import itertools

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_curve

from facesearch import FaceSearchError
from facesearch.evaluation.pair_files import read_pairs
from facesearch.evaluation.pairs import draw_pairs, pair_accuracy, roc
from facesearch.evaluation.recognition import identification
from facesearch.model.maths import unit
from facesearch.training.calibration import Everyone, Sample
from facesearch.training.scoring import fit_scores, merit
from tests.helpers import copy_people

CSV = "a,b,same\n" + "x/1.jpg,x/2.jpg,yes\nx/1.jpg,é z.jpg,no\n" * 10


def test_pair_accuracy_takes_thresholds_from_other_folds_and_counts_no_face_as_a_miss():
    same = np.tile([True, False], 50)
    scores = same.astype(float)
    scores[:10] += 5
    assert pair_accuracy(scores, same)[0] == pytest.approx(0.95)
    scores[-1] = np.nan
    assert pair_accuracy(scores, same)[0] == pytest.approx(0.94)


def test_identification_rejects_what_a_stranger_would_score():
    table, people = (
        np.array([[9, 0], [5, 1], [2, 1], [3, 9], [np.nan] * 2]),
        np.array([0, 0, 0, 1, 0]),
    )
    found = identification(lambda rows, _: rows, table, people)
    assert (found.by_rank.tolist(), found.open_set) == ([2 / 3, 2 / 3], 1 / 3)


@pytest.mark.parametrize("seed", range(3))
def test_drawn_pairs_are_all_the_pairs_if_there_is_room(seed):
    people = np.random.default_rng(seed).integers(6, size=25)
    pairs = draw_pairs(people, 1000, 1000)
    assert sorted(map(tuple, np.sort(pairs.ends.T))) == [*itertools.combinations(range(25), 2)]
    assert (pairs.same == np.equal(*people[pairs.ends])).all()
    assert np.bincount(draw_pairs(people, 7).same).tolist() == [7, 7]


@pytest.mark.parametrize("seed", range(3))
def test_the_roc_is_that_of_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    same = rng.random(500) < 0.3
    scores = rng.normal(size=500) + same
    false, true, _ = roc_curve(same, scores, drop_intermediate=False)
    for rate, ours in zip(*roc(scores, same), strict=True):
        assert ours == pytest.approx(true[false <= rate + 1e-9].max())


@pytest.mark.parametrize("nuisance", [1, 6])
def test_joint_bayesian_is_never_worse_than_cosine_and_learns_a_nuisance(nuisance):
    rng, people = np.random.default_rng(0), np.repeat(np.arange(160), 5)

    def faces():
        noise = rng.normal(size=(800, 32)) * np.where(np.arange(32) < 4, nuisance, 1)
        return (rng.normal(size=(160, 32))[people] + noise).astype(np.float32)

    crowd = faces()
    everyone = Everyone(crowd, people, unit(crowd))
    projection, bayesian = fit_scores(Sample(np.stack([faces()] * 2), people), everyone)
    fresh = projection.signatures(faces())
    ours, cosine = (merit(of(fresh, fresh), people).mean() for of in (bayesian.scores, np.inner))
    assert ours > cosine * (0.99 if nuisance == 1 else 1.3)


@pytest.fixture
def listed(folder):
    (folder / "x").mkdir()
    for name in ("x/1.jpg", "x/2.jpg", "é z.jpg"):
        (folder / name).touch()
    return folder / "pairs.csv"


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.partition("\n")[2].replace("yes", "1").replace("no", "0"),
        "\ufeffMy pairs, checked\n\n" + CSV.replace(",", ";").replace("\n", ";\r\n;;\r\n"),
        CSV.replace(",", "\t").replace("yes", "TRUE").replace("/", "\\"),
        CSV.replace("é", "e\u0301"),
        "1,x/1.jpg,x/2.jpg\n0,x/1.jpg,é z.jpg\n" * 10,
        CSV.replace("x/1", "7,x/1"),
        CSV.replace(",", ", ").replace("é z.jpg", '"é z.jpg"').strip(),
    ],
)
def test_a_csv_of_pairs_is_read_however_it_was_saved(listed, text):
    listed.write_bytes(text.encode())
    paths, pairs = read_pairs(listed)
    assert [path.name for path in paths] == ["1.jpg", "2.jpg", "é z.jpg"]
    assert (pairs.ends.T.tolist(), pairs.same.tolist()) == ([[0, 1], [0, 2]] * 10, [1, 0] * 10)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CSV + "x/1.jpg,x/2.jpg,maybe", "line 22: give two photos"),
        (CSV.replace("x/2", "x/3", 1), "line 2: there is no .*3.jpg"),
        (CSV.replace("no\n", "yes\n"), "it has 20 and 0"),
    ],
)
def test_a_wrong_list_of_pairs_names_the_cause(listed, text, cause):
    listed.write_bytes(text.encode())
    with pytest.raises(FaceSearchError, match=cause):
        read_pairs(listed)


def test_evaluate_measures_folders_and_pairs_and_draws_them(run, folder, tmp_path, hopper, collins):
    for n in range(10):
        (folder / "ab"[n % 2]).mkdir(exist_ok=True)
        (hopper, collins)[n % 2].rotate(n).save(folder / "ab"[n % 2] / f"{n}.jpg")
    Image.new("RGB", (90, 90)).save(folder / "b" / "blank.jpg")
    plot = tmp_path / "curves.png"
    scores, cosine, default = run.json("evaluate", folder, "--plot", plot)
    assert scores["rank-1"] == cosine["rank-1"] == 8 / 9
    assert [*default.values()][1:] == [1, 20 / 25, 0]
    assert Image.open(plot).size == (1000, 380)
    assert run("evaluate", folder, "--plot", folder / "a" / "0.jpg").refused("must end in")
    assert run("evaluate", folder, "--plot", plot).refused("exists")
    assert run("evaluate", folder / "a").refused("a subfolder for each person")

    (tmp_path / "pairs.csv").write_text("a/0.jpg,a/2.jpg,yes\na/0.jpg,b/1.jpg,no\n" * 10)
    assert run.json("evaluate", tmp_path / "pairs.csv", "--photos", folder)[0]["accuracy"] == 1


def test_real_people_are_told_apart(run, real, folder):
    copy_people(real, folder, 20)
    scores, _, default = run.json("evaluate", folder)
    assert scores["accuracy"] > 0.95 and scores["true matches at 0.1% false"] > 0.85
    assert default["one person, matched"] > 0.9 and default["two people, matched"] < 0.01
