"""Leaks between two sets, and other makers' models."""

import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from facesearch import Gallery
from facesearch.model.crop import CROP
from facesearch.model.folder import DEFAULT_MODEL
from facesearch.vision.align import STANDARD_TO_CROP
from tests.helpers import copy_people, spawn


def save(file, nodes, constants, shape=("n", 3, 112, 112), base=None):
    """A model from `faces` to `out`, around the graph of `base`."""
    model = base or helper.make_model(
        helper.make_graph([], "model", [], []),
        ir_version=9,
        opset_imports=[helper.make_opsetid("", 17)],
    )
    graph, (before, after) = model.graph, nodes
    inner = [*graph.node]
    for part in (graph.node, graph.input, graph.output):
        del part[:]
    graph.node.extend([*before, *inner, *after])
    graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in constants.items())
    graph.input.append(helper.make_tensor_value_info("faces", TensorProto.FLOAT, shape))
    graph.output.append(helper.make_tensor_value_info("out", TensorProto.FLOAT, None))
    onnx.save(model, file)
    return file


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    """The shipped extractor, made to take BGR from 0 to 1 at 112 px, and to give 129 numbers."""
    base = onnx.load(DEFAULT_MODEL / "extractor.onnx")
    taken, given = base.graph.input[0].name, base.graph.output[0].name
    width = base.graph.output[0].type.tensor_type.shape.dim[1].dim_value
    zoom, shifts = STANDARD_TO_CROP[0, 0], STANDARD_TO_CROP[:, 2]
    across, down = (
        (1 - abs((np.arange(CROP)[:, None] - shift) / zoom - np.arange(112))).clip(0)
        for shift in shifts
    )
    constants = {
        "down": (255 * down).astype(np.float32),
        "across": across.T.astype(np.float32),
        "order": np.array([2, 1, 0]),
        "least": np.array(0, np.float32),
        "most": np.array(255, np.float32),
        "narrow": np.linalg.qr(np.random.default_rng(0).normal(size=(width, 129)))[0].astype("f"),
    }
    before = [
        helper.make_node("MatMul", ["down", "faces"], ["rows"]),
        helper.make_node("MatMul", ["rows", "across"], ["bgr"]),
        helper.make_node("Gather", ["bgr", "order"], ["rgb"], axis=1),
        helper.make_node("Clip", ["rgb", "least", "most"], ["levels"]),
        helper.make_node("Transpose", ["levels"], ["last"], perm=[0, 2, 3, 1]),
        helper.make_node("Cast", ["last"], [taken], to=TensorProto.UINT8),
    ]
    after = [helper.make_node("MatMul", [given, "narrow"], ["out"])]
    file = tmp_path_factory.mktemp("foreign") / "model.onnx"
    return save(file, (before, after), constants, base=base)


def test_a_gallery_changes_over_to_an_imported_model(run, real, folder, foreign, tmp_path):
    people = copy_people(real, folder, 40)
    run.index(folder)
    asked = next(people[0].iterdir())
    run.json("people", "name", run.json("people", "list")[0]["id"], "First")
    before = run("find", "First").out
    (made,) = run.json("model", "import", foreign, "--out", out := tmp_path / "model")
    assert (made["width"], made["channels"], made["pixels"]) == (129, "BGR", "0..1")
    run.index("--model", out)
    assert run("find", "First").out == before
    with Gallery() as gallery:
        assert gallery.faces(asked)[0].signature.shape == (130,)
        found = {match.path for result in gallery.query(asked) for match in result.matches}
        assert len(found & {*people[0].iterdir()}) >= 5
        strangers = [*(real / "strangers").rglob("*.jpg")]
        assert sum(any(r.matches for r in gallery.query(one)) for one in strangers) <= 8


def test_importing_needs_neither_torch_nor_a_gallery(real, foreign, tmp_path, monkeypatch):
    for module in ("torch", "sklearn", "onnx"):
        (tmp_path / f"{module}.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    arguments = "--out", tmp_path / "model", "--people", real / "people", "--json"
    assert spawn("model", "import", foreign, *arguments).lines[0]["people"] == 60


def test_too_few_people_are_refused(run, two, foreign, tmp_path):
    run.index(two)
    assert run("model", "import", foreign, "--out", tmp_path / "model").refused("needs 30 people")
    assert not (tmp_path / "model").exists()


def test_a_file_that_is_no_face_model_is_refused(run, tmp_path):
    flatten = [helper.make_node("Flatten", ["faces"], ["out"])], []
    (tmp_path / "text.onnx").write_text("no")
    for file, words in (
        (tmp_path / "text.onnx", "cannot load"),
        (tmp_path / "absent.onnx", "No such file"),
        (DEFAULT_MODEL / "detector.onnx", "is no recogniser"),
        (save(tmp_path / "large.onnx", flatten, {}, (1, 3, 224, 224)), "3×224×224"),
        (save(tmp_path / "pixels.onnx", flatten, {}), "37632 numbers"),
    ):
        assert run("model", "import", file, "--out", tmp_path / "model").refused(words)


def test_a_model_that_does_not_know_faces_is_refused(run, real, tmp_path):
    pool = helper.make_node(
        "AveragePool", ["faces"], ["few"], kernel_shape=[28, 28], strides=[28, 28]
    )
    file = save(
        tmp_path / "colours.onnx", ([pool], [helper.make_node("Flatten", ["few"], ["out"])]), {}
    )
    outcome = run("model", "import", file, "--out", tmp_path / "model", "--people", real / "people")
    assert outcome.refused("does not tell people apart")


@pytest.mark.parametrize("named", [True, False])
def test_people_in_two_sets_are_found(run, real, folder, named):
    people = sorted((real / "people").iterdir())[:12]
    for number, person in enumerate(people):
        photos = sorted(person.iterdir())
        sides = {"train": photos[:3], "test": photos[3:]}
        for side in sides if number < 3 else [("train", "test")[number % 2]]:
            (own := folder / side / f"{side}{number}").mkdir(parents=True)
            for photo in sides[side]:
                shutil.copy(photo, own)
    run.index(folder / "train", folder / "test", *["--names-from-folders"] * named)
    between = "people", "duplicates", "--between", folder / "train", folder / "test"
    found = run.json(*between)
    leaks = {tuple(paths[0].split("/")[-2] for paths in one["photos"]) for one in found}
    assert leaks == {(f"train{n}", f"test{n}") for n in range(3)}
    assert len(run.json(*between, "--min-probability", "0")) > len(found)
    assert run(*between[:3], folder, folder / "test").refused("neither")
