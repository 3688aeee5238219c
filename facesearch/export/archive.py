"""A zip archive of files, made as it is read, so that its size is not limited by memory."""

import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, cast
from zipfile import ZipFile, ZipInfo

from facesearch.export.portable import FreeNames
from facesearch.indexer.files import open_file
from facesearch.text import printable

NOT_INCLUDED = "Not included.txt"
_BLOCK = 1 << 20


class _Outbox(io.RawIOBase):
    """Holds what ZipFile has written until it is taken. ZipFile sees that it cannot seek."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self._parts.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


def zipped(paths: Iterable[Path]) -> Iterator[bytes]:
    """Files that cannot be opened are listed in the archive, in NOT_INCLUDED.

    A fault half way through a file raises OSError, so that no photo is delivered cut short.
    """
    outbox, names, left_out = _Outbox(), FreeNames([NOT_INCLUDED]), []
    with ZipFile(cast(IO[bytes], outbox), "w") as archive:  # Photos are compressed already.
        for path in paths:
            try:
                entry = ZipInfo.from_file(path, names.take(path.name), strict_timestamps=False)
                descriptor, _ = open_file(os.fsencode(path))
            except OSError as error:
                left_out.append(f"{printable(path)}: {error.strerror}\n")
                continue
            with open(descriptor, "rb") as source, archive.open(entry, "w") as target:
                while block := source.read(_BLOCK):
                    target.write(block)
                    yield outbox.take()
        if left_out:
            archive.writestr(NOT_INCLUDED, "".join(left_out))
    yield outbox.take()
