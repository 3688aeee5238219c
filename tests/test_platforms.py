"""macOS, Windows and GPUs that fail, each imitated from its documentation."""

import asyncio
import mimetypes
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from types import SimpleNamespace

import onnx
import pytest

import facesearch
from facesearch.indexer import database, files, folders, walk
from facesearch.model.folder import DEFAULT_MODEL
from facesearch.vision import recogniser, runtime


def changed(status, **fields):
    own = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
    return SimpleNamespace(**own | fields)


def pretend(monkeypatch, module, platform):
    monkeypatch.setattr(module, "sys", SimpleNamespace(platform=platform))


def test_on_windows_stat_and_fstat_may_give_two_change_times(gallery, two, monkeypatch):
    fstat = os.fstat
    pretend(monkeypatch, walk, "win32")
    monkeypatch.setattr(os, "fstat", lambda file: changed(fstat(file), st_ctime=1.0))
    report = gallery.index(two)
    assert (report.faces, report.skipped, gallery.index().added) == (2, 0, 0)


@pytest.mark.parametrize("mark", [{"st_file_attributes": 0x400000}, {"st_flags": 0x40000000}])
def test_a_file_that_is_only_in_the_cloud_is_not_opened(gallery, two, monkeypatch, mark):
    (two / "film.mov").write_bytes(b"film")
    stat, real_open, opened = os.stat, os.open, []

    def marked(path, **options):
        status = stat(path, **options)
        in_cloud = isinstance(path, bytes) and path.endswith((b"collins.jpg", b"film.mov"))
        return changed(status, **mark) if in_cloud else status

    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", marked)
        patch.setattr(os, "open", lambda p, *a, **k: opened.append(p) or real_open(p, *a, **k))
        gallery.index(two)
        skipped = [(one.path.name, one.reason) for one in gallery.status().skipped]
    assert skipped == [(name, files.IN_THE_CLOUD) for name in ("collins.jpg", "film.mov")]
    names = {os.path.basename(os.fsdecode(path)) for path in opened}
    assert names & {"hopper.jpg", "collins.jpg", "film.mov"} == {"hopper.jpg"}
    assert gallery.index().faces == 2  # now that it has been downloaded


def test_on_macos_any_spelling_of_a_folder_is_one_root(tmp_path, monkeypatch):
    (tmp_path / "Cafe\u0301").mkdir()
    pretend(monkeypatch, folders, "darwin")
    monkeypatch.setattr(os.path, "lexists", lambda _: True)
    assert walk.folder_key(tmp_path / "CAF\u00c9") == walk.folder_key(tmp_path / "Cafe\u0301")


def test_on_windows_a_new_gallery_gets_an_access_list(gallery, monkeypatch):
    commands = []
    pretend(monkeypatch, database, "win32")
    monkeypatch.setattr(subprocess, "run", lambda command, **_: commands.append(command))
    gallery._database.create()
    assert [command[:3] for command in commands] == [["icacls", gallery.folder, "/inheritance:r"]]


def test_scripts_are_scripts_whatever_the_registry_says():
    from facesearch.web.assets import Assets

    mimetypes.add_type("text/plain", ".js")
    request = SimpleNamespace(path_params={"name": "main.js"})
    assert asyncio.run(Assets().serve(request)).media_type == "text/javascript"


@pytest.fixture
def old_gpu(monkeypatch):
    """torch counts it as available, and then has no kernel for it."""
    torch = pytest.importorskip("torch")

    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nFor debugging, consider…")

    monkeypatch.setattr(runtime, "_has_driver", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)


def test_a_gpu_that_cannot_run_is_refused_or_left_with_its_cause(
    run, two, asked, old_gpu, caplog, monkeypatch
):
    monkeypatch.setattr(recogniser, "_SECONDS_TO_START_GPU", 0)
    assert run("index", two, "--device", "cuda").refused("no kernel image")
    assert run("index", two).status == 0
    assert "using the CPU" in caplog.text and "no kernel image" in caplog.text
    assert run("query", asked, "--device", "cuda").refused("no kernel image")
    (status,) = run.json("status")
    assert (status["device"], status["faces"], status["skipped"]) == ("cpu", 2, [])


@pytest.mark.parametrize(
    ("asked_for", "gigabytes", "photos", "chosen"),
    [
        ("auto", 24, 1, "cpu"),
        ("auto", 24, 100_000, "cuda"),
        ("auto", 4, 100_000, "cpu"),
        ("cuda", 4, 1, "cuda"),
    ],
)
def test_a_gpu_is_chosen_where_it_is_quicker(asked_for, gigabytes, photos, chosen, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (gigabytes << 30, 80 << 30))
    monkeypatch.setattr(recogniser, "choose_device", lambda _: "cuda")
    for module in (runtime, recogniser):
        monkeypatch.setattr(module, "cores", lambda: 8)
    one = recogniser.Recogniser(lambda: DEFAULT_MODEL, asked_for)
    assert one.device_for(photos * recogniser.SECONDS_A_PHOTO) == chosen


def test_a_network_that_cannot_run_is_not_blamed_on_photos(run, two, tmp_path):
    broken = shutil.copytree(DEFAULT_MODEL, tmp_path / "model")
    network = onnx.load(broken / "extractor.onnx")
    network.graph.input[0].type.tensor_type.shape.dim[1].dim_value = 7
    onnx.save(network, broken / "extractor.onnx")
    assert run("index", two, "--model", broken).refused("extractor.onnx")
    assert run.json("status")[0]["skipped"] == []


def test_the_package_runs_as_a_module_beside_a_users_own_indexer(tmp_path):
    for name in ("indexer.py", "cli.py"):
        (tmp_path / name).write_text("raise SystemExit(9)")
    command = [sys.executable, "-m", "facesearch", "--version"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert facesearch.__version__ == version("facesearch") and facesearch.__version__ in printed
