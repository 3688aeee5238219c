"""The stage that tells photos and videos from other files by their first bytes, and hashes them."""

import os
from typing import NamedTuple

from facesearch.indexer import files
from facesearch.indexer.walk import Stamp
from facesearch.media import formats
from facesearch.media.live import is_live_clip

LARGEST_FILE = 4 << 30  # of a photo


class Hashed(NamedTuple):
    """A file with neither a digest nor a problem is something else, such as a document."""

    pending: files.Pending
    stamp: Stamp | None
    digest: bytes | None = None
    problem: str | None = None
    is_video: bool = False


def hash_file(pending: files.Pending) -> Hashed | None:
    """None if the file has gone, which the next scan will see."""
    try:
        descriptor, stamp = files.open_file(pending.path)
        with open(descriptor, "rb", buffering=0) as file:
            head = file.read(formats.HEAD)
            if is_video := bool(formats.sniff_video(head)):
                if not pending.videos or is_live_clip(pending.path, file):
                    return Hashed(pending, stamp)
            elif formats.sniff(head) is None:
                problem = formats.why_not_a_photo(head) if _named_as_wanted(pending) else None
                return Hashed(pending, stamp, problem=problem)
            elif stamp[0] > LARGEST_FILE:
                problem = f"over the limit of {LARGEST_FILE >> 30} GB"
                return Hashed(pending, stamp, problem=problem)
            file.seek(len(head))
            return Hashed(pending, stamp, files.digest_of(file.read, head), is_video=is_video)
    except FileNotFoundError:
        if os.path.islink(pending.path):
            return Hashed(pending, None, problem="a link that leads nowhere")
        return None
    except OSError as error:
        if error.strerror == files.IN_THE_CLOUD and not _named_as_wanted(pending):
            return Hashed(pending, None)
        return Hashed(pending, None, problem=error.strerror or str(error))


def _named_as_wanted(pending: files.Pending) -> bool:
    suffix = formats.suffix(pending.path)
    is_picture = suffix in formats.PHOTO_SUFFIXES or suffix in formats.UNREAD_SUFFIXES
    return is_picture or (pending.videos and suffix in formats.VIDEO_SUFFIXES)
