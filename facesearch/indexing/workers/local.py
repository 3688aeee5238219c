"""A process for each core."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from facesearch.errors import FaceSearchError
from facesearch.indexing.workers.pool import Died, Job, Outcome, Pool
from facesearch.vision.runtime import workers_on

_GPU_BATCH = 128, 48 << 20  # files and bytes
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # glibc would otherwise hand each photo's buffers back to the system, and fault them in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}


def worker_environment() -> dict[str, str]:
    """The variables for a process that analyses photos, and imports what this one does."""
    return _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}


class _Process:
    def __init__(self, model: Path, device: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "facesearch.indexing.workers.program", model, device],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # decoders' own complaints, with no file name
            env=os.environ | worker_environment(),
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )

    def ask(self, jobs: Sequence[Job]) -> list[Outcome]:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(jobs, self._process.stdin)
            self._process.stdin.flush()
            reply = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.kill()
            raise Died(killed=self._process.returncode == -9) from error
        if isinstance(reply, FaceSearchError):
            raise reply
        return reply

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        with suppress(OSError), self._process:
            self.kill()


class Workers(Pool):
    """Processes start as work comes, so a run with nothing new starts none."""

    def __init__(self, model: Path, device: str) -> None:
        super().__init__(workers_on(device))
        if device != "cpu":
            self.batch_files, self.batch_bytes = _GPU_BATCH
        self._arguments = model, device
        self._processes: dict[int, _Process] = {}  # by the thread that drives each
        self._lock = threading.Lock()
        self._closed = False

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in list(self._processes.values()):
                process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes.values():
            process.close()

    def _ask(self, jobs: Sequence[Job]) -> list[Outcome]:
        try:
            return self._process().ask(jobs)
        except Died:
            self._processes.pop(threading.get_ident()).close()
            raise

    def _process(self) -> _Process:
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise FaceSearchError("indexing was stopped")
            if thread in self._processes:
                return self._processes[thread]
            process = self._processes[thread] = _Process(*self._arguments)
        try:
            process.ask([])
        except Died as death:
            cause = "it was killed, perhaps for want of memory" if death.killed else "it crashed"
            raise FaceSearchError(f"a worker process could not start: {cause}") from death
        return process
