"""Indexing on real Ray clusters, all on loopback."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from facesearch.errors import ModelError
from facesearch.indexing.workers.cluster import tasks
from facesearch.indexing.workers.cluster.connect import private_environment
from tests.helpers import MANY, SLOW_INDEX, contents, spawn, wait_for

TWO_NODES = """
import sys
from ray.cluster_utils import Cluster
cluster = Cluster()
small = {"num_cpus": 1, "object_store_memory": 100 << 20}
cluster.add_node(include_dashboard=False, **small)
second = cluster.add_node(**small)
print(cluster.address, flush=True)
sys.stdin.readline()
cluster.remove_node(second, allow_graceful=False)
print("killed", flush=True)
sys.stdin.read()
cluster.shutdown()
"""

# Logs each address that Python code connects to or looks up, in every process of a cluster.
LOG_ADDRESSES = """
import sys
def log(event, details):
    if event == "socket.getaddrinfo" or event == "socket.connect" and type(details[1]) is tuple:
        host = details[0] if event == "socket.getaddrinfo" else details[1][0]
        with open({log!r}, "a") as file:
            print(host, file=file)
        if host not in ("127.0.0.1", "localhost", "::1"):
            raise PermissionError(host)
sys.addaudithook(log)
"""


@pytest.fixture
def hook(tmp_path):
    """Makes an environment in which every Python process runs this code first."""

    def make(code):
        (tmp_path / "hook").mkdir()
        (tmp_path / "hook" / "sitecustomize.py").write_text(code)
        return os.environ | {"PYTHONPATH": str(tmp_path / "hook")}

    return make


def test_a_node_killed_mid_run_leaves_the_gallery_of_a_local_run(many, gallery, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    env = os.environ | private_environment(tmp_path)
    with subprocess.Popen([sys.executable, "-c", TWO_NODES], env=env, **pipes) as cluster:
        address = cluster.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        command = [sys.executable, "-c", SLOW_INDEX, many[0], "--cluster", address]
        with subprocess.Popen(command, env=env) as index:
            wait_for(lambda: index.poll() is not None or gallery.status().faces)
            print(file=cluster.stdin, flush=True)
            assert gallery.status().photos < MANY / 2
            assert cluster.stdout.readline() == "killed\n"
    assert index.returncode == 0
    assert contents(gallery.folder) == many[1]


def test_a_local_cluster_stays_on_loopback_and_a_crash_costs_one_file(run, two, hook, tmp_path):
    crash = """
import ctypes
sys.addaudithook(lambda event, details: event == "open" and type(details[0]) is str
    and details[0].endswith("fatal.jpg") and ctypes.string_at(0))
"""
    (two / "fatal.jpg").write_bytes((two / "hopper.jpg").read_bytes() + b"more")
    (two / "empty.jpg").touch()
    shutil.copy(two / "hopper.jpg", two / "again.jpg")
    env = hook(LOG_ADDRESSES.format(log=str(tmp_path / "log")) + crash)
    outcome = spawn("index", two, "--cluster", "local", "--json", env=env)
    assert (outcome.status, outcome.lines[0]["photos"], outcome.lines[0]["added"]) == (0, 3, 2)
    assert len(outcome.err.splitlines()) == 1
    assert run.skipped().keys() == {"empty.jpg", "fatal.jpg"}
    assert "crashed" in run.skipped()["fatal.jpg"]
    assert {*(tmp_path / "log").read_text().split()} <= {"127.0.0.1", "localhost", "::1"}


def test_a_wrong_address_is_refused_before_anything_is_stored(run, two, db):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in ("", "nonsense", "host:port", f"127.0.0.1:{closed.getsockname()[1]}"):
            assert run("index", two, "--cluster", address).refused("cannot reach a cluster")
    assert not db.exists()


def test_a_node_must_have_the_model_and_see_the_photos(gallery, two):
    model = gallery._recogniser.model.id
    with pytest.raises(ModelError, match="not the gallery's"):
        tasks.check("default", "another", [bytes(two)])
    with pytest.raises(FileNotFoundError):
        tasks.check("default", model, [bytes(two), bytes(Path(two, "unmounted"))])
