"""An index run, as a list of stages. Each leaves its progress in the catalogue, and can resume."""

import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from sqlalchemy import Connection

from facesearch.context import Context, as_path
from facesearch.people.arrivals import take_sidecar
from facesearch.people.enrol import enrol
from facesearch.people.regroup import regroup
from facesearch.reading import Reader
from facesearch.results import IndexReport
from facesearch.vision import formats
from indexer import catalogue, files, people, roots
from indexer.database import read_settings
from indexer.scan import scan


def refresh(context: Context, folders: Sequence[bytes], cluster: str | None = None) -> IndexReport:
    """Bring the gallery up to date with these roots, and the roots inside them."""
    with context.database.read() as connection:
        every_root = roots.list_roots(connection)
    chosen = [root for root in every_root if root.given and root.path.startswith(tuple(folders))]
    paths = [root.path for root in chosen]
    outermost = [path for path in paths if sum(map(path.startswith, paths)) == 1]

    context.adopt_model()
    _scan(context, chosen, every_root)
    tally = Reader(context, cluster).read(outermost)
    _read_sidecars(context, outermost)
    for root in chosen:
        if root.names_from_folders:
            enrol(context, root.path)
    report = _settle(context, tally["added"], tally["moved"])
    with context.database.read() as connection:
        context.vectors.refresh(connection)
        anyone_named = people.count_people(connection, named=True)
    if anyone_named:  # so that a query can name the new faces
        regroup(context)
    return report


def refresh_around(context: Context, touched: Sequence[Path]) -> None:
    """Refresh the roots that hold these folders."""
    with context.database.read() as connection:
        given = [root.path for root in roots.list_roots(connection) if root.given]
    refresh(context, [r for r in given if any(path.is_relative_to(as_path(r)) for path in touched)])


def _scan(context: Context, chosen: Sequence[roots.Root], every_root: Sequence[roots.Root]) -> None:
    seen = 0
    for root in chosen:
        for count in scan(context.database, root, every_root):
            seen += count
            context.progress("Scanning", seen, None)


def _read_sidecars(context: Context, folders: Sequence[bytes]) -> None:
    pending = (
        one.path for folder in folders for one in files.each_pending(context.database, folder)
    )
    sidecars = (path for path in pending if formats.suffix(path) == formats.SIDECAR)
    while batch := list(islice(sidecars, 256)):
        with context.database.write() as connection:
            files.record(connection, [_read_sidecar(connection, path) for path in batch])


def _read_sidecar(connection: Connection, path: bytes) -> files.Reading:
    try:
        descriptor, stamp = files.open_file(path)
        os.close(descriptor)
        return files.Reading(path, stamp if take_sidecar(connection, path) else None)
    except OSError as error:
        return files.Reading(path, None, problem=error.strerror)
    except ValueError as error:
        return files.Reading(path, stamp, problem=f"damaged XMP sidecar ({error})")


def _settle(context: Context, added: int, moved: int) -> IndexReport:
    with context.database.write() as connection:
        moved += roots.follow_moved_roots(connection)
        missing = files.settle_lost(connection)
        people.drop_empty(connection)
        catalogue.count_hidden(connection)
        counts = catalogue.count(connection, read_settings(connection)["hidden_faces"])
        offline = [as_path(folder) for folder in roots.offline_folders(connection)]
    return IndexReport(counts.photos, counts.faces, added, moved, missing, counts.skipped, offline)
