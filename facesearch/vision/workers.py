"""A process for each core. A decoder that crashes or hangs costs one file, and not the run."""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from facesearch.errors import FaceSearchError, PhotoError
from facesearch.vision.runtime import cores
from indexer.records import Photo

Outcome: TypeAlias = Photo | PhotoError

_MOST_ON_CARD = 4  # each holds a CUDA context of its own
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # glibc would otherwise hand each photo's buffers back to the system, and fault them in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}


class _Died(Exception):
    pass


class _Process:
    def __init__(self, model: Path, device: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "facesearch.vision.worker", model, device],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # decoders' own complaints, with no file name
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )

    def ask(self, paths: list[str] | None) -> Any:
        """Analyse files, or with None, wait for the process to be ready."""
        assert self._process.stdin and self._process.stdout
        try:
            if paths is not None:
                pickle.dump(paths, self._process.stdin)
                self._process.stdin.flush()
            reply = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.kill()
            raise _Died(self._process.returncode) from error
        if isinstance(reply, FaceSearchError):
            raise reply
        return reply

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        with suppress(OSError), self._process:
            self.kill()


class Workers:
    """Processes start as work comes, so a run with nothing new starts none."""

    def __init__(self, model: Path, device: str) -> None:
        self.count = cores() if device == "cpu" else min(cores(), _MOST_ON_CARD)
        self._arguments = model, device
        self._threads = ThreadPoolExecutor(self.count)
        self._processes: dict[int, _Process] = {}  # by the thread that drives each
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, paths: list[str]) -> Future[list[Outcome]]:
        return self._threads.submit(self._analyse, paths)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in list(self._processes.values()):
                process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes.values():
            process.close()

    def _analyse(self, paths: list[str], again: bool = False) -> list[Outcome]:
        try:
            return self._process().ask(paths)
        except _Died as death:
            self._processes.pop(threading.get_ident()).close()
            if not again:
                return [self._analyse([path], again=True)[0] for path in paths]
            # SIGKILL comes from outside, most often for want of memory.
            killed = death.args[0] == -9
            reason = "the decoder was killed" if killed else "the decoder crashed or hung on it"
            return [PhotoError(reason, passing=killed)]

    def _process(self) -> _Process:
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise FaceSearchError("indexing was stopped")
            if thread in self._processes:
                return self._processes[thread]
            process = self._processes[thread] = _Process(*self._arguments)
        try:
            process.ask(None)
        except _Died as death:
            raise FaceSearchError(f"a worker process could not start (status {death})") from death
        return process
