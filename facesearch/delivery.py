"""Takes photos out of the gallery: the best copy of each, once."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

from facesearch.duplicates.plan import find_groups
from facesearch.export.copies import Original, deliver
from facesearch.indexer import catalogue, files, roots
from facesearch.media import formats
from facesearch.progress import Progress
from facesearch.results import Copied, Skipped
from facesearch.signatures import Signatures

_ONE_PHOTO = "identical", "resaved"  # An edit is a photo of its own.


def copy_out(
    signatures: Signatures, wanted: Mapping[Path, Collection[Path]], link: bool, progress: Progress
) -> list[Copied]:
    """`wanted` gives each folder's photos, by their paths in the gallery."""
    best = _best_copies(signatures, {path for paths in wanted.values() for path in paths}, progress)
    chosen = {folder: [*dict.fromkeys(best[p] for p in paths)] for folder, paths in wanted.items()}
    total, done, outcomes = sum(map(len, chosen.values())), count(1), []
    for folder, photos in chosen.items():
        originals = [one for one in photos if isinstance(one, Original)]
        copied = Copied([], 0, [])
        if originals:
            copied = deliver(
                originals, folder, link, lambda: progress("Copying", next(done), total)
            )
        skipped = [one for one in photos if isinstance(one, Skipped)]
        outcomes.append(replace(copied, skipped=skipped + copied.skipped))
    return outcomes


def _best_copies(
    signatures: Signatures, paths: Iterable[Path], progress: Progress
) -> dict[Path, Original | Skipped]:
    """For each path, the best of these paths that holds its photo, or why there is none."""
    by_key = {os.fsencode(path): path for path in paths}
    with signatures.database.read() as connection:
        held = {key: photo for key, photo in files.present(connection, by_key).items() if photo}
        offline = roots.offline_folders(connection)
        stored = catalogue.read_photos(connection, held.values())
    best: dict[int, Original | Skipped] = {}
    for key in sorted(held, key=lambda key: (key.startswith(offline), key)):
        path, photo = by_key[key], held[key]
        here = Original(path, stored[photo].digest)
        best.setdefault(photo, Skipped(path, "it is offline") if key.startswith(offline) else here)
    # A RAW file does not stand in for its JPEG, since few can open it.
    compared = {key for key in held if formats.suffix(key) not in formats.RAW_SUFFIXES}
    for group in find_groups(signatures, progress, compared.__contains__) if compared else ():
        keeper = Original(group.keep, bytes.fromhex(group.digest))
        for copy in group.copies:
            if copy.kind in _ONE_PHOTO:
                best[held[os.fsencode(copy.path)]] = keeper
    for photo, one in best.items():  # A copy's keeper may be a copy of a better one.
        best[photo] = best[held[os.fsencode(one.path)]]
    return {
        path: best[held[key]] if key in held else Skipped(path, "it is not in the gallery")
        for key, path in by_key.items()
    }
