"""Joins a Ray cluster, or starts one that no other machine or user can reach."""

import importlib.util
import logging
import os
import secrets
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from facesearch.errors import FaceSearchError
from facesearch.indexing.workers.local import worker_environment
from facesearch.vision.runtime import cores

_QUIET = {"RAY_USAGE_STATS_ENABLED": "0"}


def private_environment(home: Path) -> Mapping[str, str]:
    """The variables under which Ray stays on loopback and asks for a token."""
    # Even with usage reporting off, a head with no such file probes the clouds' metadata addresses.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        **_QUIET,
        **worker_environment(),
        "HOME": str(home),
        "USERPROFILE": str(home),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too, this keeps it to loopback
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }


def check_address(address: str) -> None:
    """Ray itself would keep trying a wrong address for minutes."""
    if importlib.util.find_spec("ray") is None:
        raise FaceSearchError("a cluster needs Ray; install facesearch with the cluster extra")
    if address == "local":
        return
    try:
        place = urlsplit(f"//{address}")
        if not place.hostname or not place.port:
            raise ValueError("it is neither `local` nor HOST:PORT")
        socket.create_connection((place.hostname, place.port), timeout=10).close()
    except (OSError, ValueError) as error:
        raise FaceSearchError(f"cannot reach a cluster at {address!r}: {error}") from error


@contextmanager
def connected(address: str) -> Iterator[None]:
    with ExitStack() as stack:
        environment: Mapping[str, str] = _QUIET
        options: dict[str, Any] = {}
        if address == "local":
            # A socket's path may have 103 bytes, and macOS's own folder for such files is long.
            short = "/tmp" if sys.platform == "darwin" else None
            scratch = tempfile.TemporaryDirectory(dir=short, ignore_cleanup_errors=True)
            home = stack.enter_context(scratch)
            environment = private_environment(Path(home))
            options = {"num_cpus": cores(), "num_gpus": 0, "include_dashboard": False}
            options |= {"object_store_memory": 256 << 20, "_temp_dir": home}
        with patch.dict(os.environ, environment):
            import ray

            if ray.is_initialized():
                raise FaceSearchError("this program is in a Ray cluster already; leave that first")
            # Ray reports each dead worker on standard output, and has no public switch for that.
            stack.enter_context(
                patch("ray._private.worker._worker_logs_enabled", False, create=True)
            )
            stack.callback(ray.shutdown)
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
            except Exception as error:  # Ray's errors share no narrower base
                cause = " ".join(str(error).split())
                raise FaceSearchError(f"cannot join the cluster at {address}: {cause}") from error
        yield
