"""Faults lose nothing."""

import os
import resource
import shutil
import signal
import sqlite3
import stat
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from facesearch import Gallery, GalleryError, ModelError
from facesearch.indexer import catalogue
from facesearch.model.folder import DEFAULT_MODEL, Model, save_scoring
from facesearch.model.scoring import Projection
from tests.helpers import FACESEARCH, MANY, SLOW_INDEX, contents, spawn, wait_for


def children(process):
    tasks = Path(f"/proc/{process.pid}/task")
    return [pid for task in tasks.iterdir() for pid in (task / "children").read_text().split()]


def is_alive(pid):
    try:
        return ") Z" not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


@pytest.fixture
def running(many, gallery):
    # A shell's background jobs inherit an ignored Ctrl-C.
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    command = [FACESEARCH[0], "-c", listen + SLOW_INDEX, many[0]]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        wait_for(lambda: gallery.status().faces)
        yield process
        process.kill()


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="reads /proc")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_worker_and_goes_on_to_the_same_end(run, running, many, db, how):
    workers = children(running)
    os.killpg(running.pid, how)
    assert b"Traceback" not in running.communicate()[1]
    assert workers and wait_for(lambda: not any(map(is_alive, workers)))
    done = run.status()["photos"]
    assert 0 < done < MANY
    assert run.index()["added"] == MANY - done
    assert contents(db) == many[1]


def test_kills_at_any_moment_from_the_first(run, many, db):
    for delay in np.random.default_rng(0).uniform(0, 1, 6) * (0.02, 0.1, 0.3, 0.6, 1.2, 2):
        with subprocess.Popen(
            [*FACESEARCH, "index", many[0]], stdout=subprocess.DEVNULL
        ) as process:
            wait_for(db.exists)
            time.sleep(delay)
            process.kill()
        assert run("status").status == 0
    run.index(many[0])
    assert contents(db) == many[1]


def test_queries_work_during_a_run_and_a_second_writer_is_told(run, running, asked):
    running.send_signal(signal.SIGSTOP)
    assert run.matches(asked)
    assert run("index").refused("another facesearch")


def test_a_full_disk_is_named_and_the_next_run_goes_on(run, many, db):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2)

    assert spawn("index", many[0], preexec_fn=fill).refused("gallery.sqlite", "disk")
    run.index()
    assert contents(db) == many[1]


@pytest.mark.parametrize(
    "harm", ["missing", "empty", "cut", "flipped", "stale", "foreign", "folder"]
)
def test_the_faiss_file_mends_itself(run, two, asked, db, tmp_path, harm):
    run.index(two)
    file = db / "faces.faiss"
    earlier = file.read_bytes()
    shutil.copy(asked, two)
    (two / "collins.jpg").unlink()
    run.json("prune")
    run.index(two, "--db", tmp_path / "other")
    expected, good = run.matches(asked), file.read_bytes()
    file.unlink()
    if harm == "folder":
        file.mkdir()
    elif harm != "missing":
        other = (tmp_path / "other" / "faces.faiss").read_bytes()
        flipped = good[:-300] + bytes(b ^ 64 for b in good[-300:])
        harmed = {
            "empty": b"",
            "cut": good[:-9],
            "flipped": flipped,
            "stale": earlier,
            "foreign": other,
        }
        file.write_bytes(harmed[harm])
    assert run.matches(asked) == expected and len(expected) == 2
    assert harm == "folder" or file.read_bytes() == good


def sql(db, statement):
    with closing(sqlite3.connect(db / "gallery.sqlite", isolation_level=None)) as connection:
        connection.execute(statement)


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        ("header", "damaged"),
        ("cut", "damaged"),
        ("middle", "damaged"),
        ("newer", "newer release"),
        ("foreign", "not a facesearch"),
    ],
)
def test_a_damaged_or_newer_database_is_named_and_left_untouched(run, two, asked, db, harm, words):
    run.index(two)
    file, good = db / "gallery.sqlite", (db / "gallery.sqlite").read_bytes()
    if harm == "newer":
        sql(db, "UPDATE alembic_version SET version_num = '9999'")
    elif harm == "foreign":
        file.unlink()
        sql(db, "CREATE TABLE recipes (name)")
    else:
        middle = good[:8192] + b"\xab" * (len(good) - 8192)
        file.write_bytes(
            {"header": b"x" * 99 + good[99:], "cut": good[:9000], "middle": middle}[harm]
        )
    before = file.read_bytes()
    for command in (["index", two], ["query", asked], ["status"], ["prune"], ["people", "list"]):
        assert run(*command).refused(str(file), words)
    assert file.read_bytes() == before


@pytest.mark.parametrize("made_before", [False, True])
def test_the_gallery_is_private(gallery, two, asked, db, made_before):
    if made_before:
        db.mkdir(0o755)
    gallery.index(two)
    gallery.query(asked)
    assert {"gallery.sqlite", "gallery.sqlite-wal", "faces.faiss"} <= {p.name for p in db.iterdir()}
    assert [p.name for p in (db, *db.iterdir()) if stat.S_IMODE(p.stat().st_mode) & 0o077] == []


@pytest.fixture
def other_model(tmp_path):
    """A model whose signatures mean nothing to the default's: their order is reversed."""
    shutil.copytree(DEFAULT_MODEL, folder := tmp_path / "model")
    model = Model.load(folder)
    bayesian = model.bayesian
    centre, components, types, pull = vars(model.projection).values()
    save_scoring(
        folder,
        Projection(centre, components[:, ::-1], types[:, ::-1], pull),
        type(bayesian)(bayesian.mean[::-1], bayesian.axes[::-1], bayesian.psi),
        model.calibration,
    )
    return folder


def test_a_new_model_embeds_again_from_the_crops_with_names_kept(
    run, two, asked, other_model, tmp_path
):
    run.index(two)
    run.json("people", "name", asked, "Grace")
    (before,) = run.matches(asked)
    assert run("query", asked, "--model", other_model).refused("another model", "index --model")
    two.rename(tmp_path / "unplugged")
    run.index("--model", other_model)
    assert run.status()["model"] == Model.load(other_model).id
    (after,) = run.matches(asked)
    assert (after["person"], after["score"]) == ("Grace", pytest.approx(before["score"], rel=0.1))
    shutil.rmtree(other_model)
    run.index("--model", "default")
    assert run.matches(asked)[0]["person"] == "Grace"


def test_a_stopped_change_of_model_goes_on_and_never_mixes(
    two, asked, db, other_model, monkeypatch
):
    Gallery(db).index(two)
    read, asked_after = catalogue.crops_after, []
    monkeypatch.setattr(
        catalogue, "crops_after", lambda c, after, _: asked_after.append(after) or read(c, after, 1)
    )

    def stop(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Gallery(db, model=other_model, progress=stop).index()
    with pytest.raises(ModelError):
        Gallery(db, model=DEFAULT_MODEL).query(asked)
    with Gallery(db)._database.exclusively(), pytest.raises(GalleryError, match="another"):
        Gallery(db).query(asked)
    assert [m.path.name for m in Gallery(db).query(asked)[0].matches] == ["hopper.jpg"]
    assert asked_after == [0, 1, 2]


@pytest.mark.parametrize(
    "file", ["model.json", "scoring.safetensors", "detector.onnx", "extractor.onnx"]
)
def test_a_damaged_model_is_named_and_no_photo_is_blamed(run, two, other_model, file):
    (other_model / file).write_bytes(b"cos\nsystem\n(S'true'\ntR.")
    assert run("index", two, "--model", other_model, "--device", "cpu").refused(str(other_model))
    assert run.skipped() == {}
