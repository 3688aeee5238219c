"""Runs and times commands."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

FACESEARCH = [sys.executable, "-m", "facesearch"]


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure(*command: object) -> tuple[float, float]:
    """A command's wall time, and the peak of its processes' summed resident memory in MB."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                peak = max(peak, _resident(process.pid))
                time.sleep(min((time.perf_counter() - start) / 100, 0.05))
        finally:
            process.kill()
    if process.returncode not in (0, 1):
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, peak / 1e6


def _resident(pid: int) -> int:
    with suppress(OSError):
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return own + sum(
            _resident(int(child)) for file in lists for child in file.read_text().split()
        )
    return 0


@contextmanager
def server(db: Path, watch: bool = False) -> Iterator[str]:
    """Run `facesearch serve`, and give the address that it prints."""
    command = [*FACESEARCH, "serve", "--no-open", "--db", str(db), *["--no-watch"] * (not watch)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def show(name: str, **figures: object) -> None:
    parts = (
        f"{k.replace('_', ' ')} {v:.4g}" if isinstance(v, float) else f"{k.replace('_', ' ')} {v}"
        for k, v in figures.items()
    )
    print(f"{name}: {', '.join(parts)}", flush=True)
