"""Nothing leaves the machine, and nothing is left outside the gallery."""

import os
import re
import shutil
import subprocess

import pytest

from tests.helpers import FACESEARCH, spawn


@pytest.fixture
def plain(tmp_path):
    """A user's environment, with an empty home. Some libraries hold their reports back in CI."""
    (tmp_path / "home").mkdir()
    kept = {name: os.environ[name] for name in ("PATH", "FACESEARCH_DB")}
    return kept | {"HOME": str(tmp_path / "home")}


def test_no_library_keeps_a_device_id_or_a_report_to_send(two, asked, plain):
    for command in (("index", two), ("query", asked), ("dedupe",), ("people", "list")):
        assert spawn(*command, env=plain).status == 0
    assert os.listdir(plain["HOME"]) == []


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_no_network_socket_is_opened(two, asked, plain, tmp_path):
    trace = ["strace", "-f", "-e", "trace=socket,execve", "-o", tmp_path / "trace"]
    for command in (("index", two), ("query", asked), ("dedupe",)):
        subprocess.run([*trace, *FACESEARCH, *command], env=plain, check=True)
        calls = (tmp_path / "trace").read_text()
        assert "execve" in calls and not re.search(r"AF_INET", calls)
