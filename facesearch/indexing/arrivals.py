"""Tells whether a file may still be on its way, as during a copy."""

import os
import signal
import sys
import time

from facesearch.indexer import files

QUIET = 1.0
"""Seconds without a write, after which a file is read."""
STALL = 60.0
"""Seconds for which a copy may pause. A file that cannot be read is not called damaged before."""


def is_being_written(path: bytes) -> bool:
    return _age(path) < QUIET or _is_open_for_writing(path)


def is_recent(path: bytes) -> bool:
    return _age(path) < STALL


def _age(path: bytes) -> float:
    """Since it last changed. A server's clock may be ahead of this one."""
    try:
        status = os.stat(path)
    except OSError:
        return STALL
    return min(abs(time.time() - moment) for moment in (status.st_mtime, status.st_ctime))


def _is_open_for_writing(path: bytes) -> bool:
    """Linux grants no read lease on such a file. Windows will not open one during a copy."""
    if sys.platform != "linux":
        return False
    import fcntl

    try:
        with open(files.open_file(path)[0], "rb", buffering=0) as file:
            # A writer who came just now would end this process with the usual signal.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError) and is_recent(path)
    return False
