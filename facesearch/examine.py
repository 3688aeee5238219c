"""The first look at a file: whether it begins like a photo, and its hash."""

import os
from functools import partial
from typing import NamedTuple

from facesearch.vision import formats
from indexer import files
from indexer.walk import Stamp

LARGEST_FILE = 4 << 30


class Examined(NamedTuple):
    """A file with neither a digest nor a problem is something else, such as a video."""

    pending: files.Pending
    stamp: Stamp | None
    digest: bytes | None = None
    problem: str | None = None


def examine(pending: files.Pending) -> Examined | None:
    """None if the file has gone, which the next scan will see."""
    try:
        descriptor, stamp = files.open_file(pending.path)
        try:
            head = os.read(descriptor, formats.HEAD)
            if formats.sniff(head) is None:
                named_as_photo = formats.suffix(pending.path) in formats.PHOTO_SUFFIXES
                problem = formats.why_not_a_photo(head) if named_as_photo else None
                return Examined(pending, stamp, problem=problem)
            if stamp[0] > LARGEST_FILE:
                problem = f"over the limit of {LARGEST_FILE >> 30} GB"
                return Examined(pending, stamp, problem=problem)
            return Examined(pending, stamp, files.digest_of(partial(os.read, descriptor), head))
        finally:
            os.close(descriptor)
    except FileNotFoundError:
        if os.path.islink(pending.path):
            return Examined(pending, None, problem="a link that leads nowhere")
        return None
    except OSError as error:
        return Examined(pending, None, problem=error.strerror or str(error))
