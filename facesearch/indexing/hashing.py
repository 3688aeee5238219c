"""The stage that says whether each file begins like a photo, and hashes those that do."""

import os
from functools import partial
from typing import NamedTuple

from facesearch.indexer import files
from facesearch.indexer.walk import Stamp
from facesearch.media import formats

LARGEST_FILE = 4 << 30


class Hashed(NamedTuple):
    """A file with neither a digest nor a problem is something else, such as a video."""

    pending: files.Pending
    stamp: Stamp | None
    digest: bytes | None = None
    problem: str | None = None


def hash_file(pending: files.Pending) -> Hashed | None:
    """None if the file has gone, which the next scan will see."""
    try:
        descriptor, stamp = files.open_file(pending.path)
        try:
            head = os.read(descriptor, formats.HEAD)
            if formats.sniff(head) is None:
                problem = formats.why_not_a_photo(head) if _named_as_photo(pending) else None
                return Hashed(pending, stamp, problem=problem)
            if stamp[0] > LARGEST_FILE:
                problem = f"over the limit of {LARGEST_FILE >> 30} GB"
                return Hashed(pending, stamp, problem=problem)
            return Hashed(pending, stamp, files.digest_of(partial(os.read, descriptor), head))
        finally:
            os.close(descriptor)
    except FileNotFoundError:
        if os.path.islink(pending.path):
            return Hashed(pending, None, problem="a link that leads nowhere")
        return None
    except OSError as error:
        if error.strerror == files.IN_THE_CLOUD and not _named_as_photo(pending):
            return Hashed(pending, None)
        return Hashed(pending, None, problem=error.strerror or str(error))


def _named_as_photo(pending: files.Pending) -> bool:
    return formats.suffix(pending.path) in formats.PHOTO_SUFFIXES
