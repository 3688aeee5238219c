"""The stages that read names: from sidecars, regions that hold no face yet, and folders."""

import os
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

import numpy as np

from facesearch.errors import PhotoError
from facesearch.indexer import catalogue, files, naming
from facesearch.indexer.database import Database
from facesearch.indexer.edit import Edit, edit
from facesearch.indexing.arrivals import is_being_written
from facesearch.indexing.dates import note_companions
from facesearch.media import formats
from facesearch.media.xmp.sidecars import read_sidecar
from facesearch.model.folder import Model
from facesearch.paths import as_path
from facesearch.people import enrol, tags
from facesearch.progress import Progress
from facesearch.vision.recogniser import Recogniser

_SIDECARS_AT_ONCE, _FOLDERS_AT_ONCE = 256, 100  # in a transaction


def read_sidecars(database: Database, folders: Sequence[bytes], patient: bool) -> None:
    """If `patient`, one that may still be being written stays pending."""
    pending = (one.path for folder in folders for one in files.each_pending(database, folder))
    sidecars = (path for path in pending if formats.suffix(path) == formats.SIDECAR)
    sidecars = (path for path in sidecars if not (patient and is_being_written(path)))
    while batch := list(islice(sidecars, _SIDECARS_AT_ONCE)):
        with database.write() as connection, edit(connection) as changes:
            files.record(connection, [_read_sidecar(changes, path) for path in batch])
            note_companions(connection, batch)


def _read_sidecar(changes: Edit, path: bytes) -> files.Reading:
    """One that has no photo yet is read again in the next run."""
    try:
        descriptor, stamp = files.open_file(path)
        os.close(descriptor)
        beside = files.photos_beside(changes.connection, path)
        if not beside:
            return files.Reading(path, None)
        # A sidecar that a RAW file shares is that file's first.
        order = sorted(beside, key=lambda photo: formats.suffix(photo) not in formats.RAW_SUFFIXES)
        photo_ids = list(dict.fromkeys(beside[photo] for photo in order))
        tags.record(changes, photo_ids, path, read_sidecar(as_path(path), lenient=True))
        return files.Reading(path, stamp)
    except OSError as error:
        return files.Reading(path, None, problem=error.strerror)
    except ValueError as error:
        return files.Reading(path, stamp, problem=f"damaged XMP sidecar ({error})")


def place_regions(database: Database, recogniser: Recogniser) -> None:
    """Make a face of each named region in which the detector found none."""
    waiting: defaultdict[int, dict[int, naming.Tag]] = defaultdict(dict)
    with database.read() as connection:
        for tag_id, tag in naming.unplaced_tags(connection).items():
            waiting[tag.photo_id][tag_id] = tag
    for photo_id, wanted in waiting.items():
        with database.read() as connection:
            places = files.locate(connection, [photo_id]).get(photo_id, [])
        if not places or places[0].offline:
            continue
        corners = np.array([tag.corners for tag in wanted.values()])
        try:
            found = recogniser.analyser.faces_at(as_path(places[0].path), corners)
        except PhotoError:
            continue  # It was read a moment ago, so the next run may fare better.
        with database.write() as connection, edit(connection) as changes:
            for (tag_id, tag), face in zip(wanted.items(), found, strict=True):
                # The photo and its sidecar may both name it.
                face_id = tags.face_in(connection, photo_id, tag.corners)
                face_id = face_id or catalogue.add_faces(connection, [(photo_id, face)])[0]
                naming.settle_tag(connection, tag_id, face_id, None)
                tags.give_name(changes, tag._replace(face_id=face_id))


def read_folders(
    database: Database, model: Model, root: bytes, near: Sequence[bytes] | None, progress: Progress
) -> None:
    """Read the names of a root's subfolders whose photos have changed, or of those `near` paths."""
    with database.read() as connection:
        changed = enrol.changed_folders(connection, root, near)
    for start in range(0, len(changed), _FOLDERS_AT_ONCE):
        with database.write() as connection, edit(connection) as changes:
            for folder in changed[start : start + _FOLDERS_AT_ONCE]:
                enrol.enrol(changes, model, folder)
        progress("Reading names", min(start + _FOLDERS_AT_ONCE, len(changed)), len(changed))
