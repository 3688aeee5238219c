"""Which folders a gallery holds: adding them, looking them over, and erasing what is gone."""

import os
from collections.abc import Sequence
from pathlib import Path

from facesearch.errors import FaceSearchError, GalleryError
from facesearch.indexer import catalogue, files, naming, people, roots
from facesearch.indexer.database import Connection
from facesearch.indexer.edit import drop_empty, purge_history
from facesearch.indexer.walk import folder_key
from facesearch.indexing.run import Indexer
from facesearch.paths import PathLike, absolute
from facesearch.results import Erased, IndexReport


def index(
    indexer: Indexer,
    folders: Sequence[Path],
    excludes: Sequence[str] = (),
    reset_excludes: bool = False,
    names_from_folders: bool = False,
    cluster: str | None = None,
    videos: bool | None = None,
    patient: bool = False,
) -> IndexReport:
    database, known = indexer.database, []
    if database.exists() or not folders:
        with database.read() as connection:
            known = [root.path for root in roots.list_roots(connection) if root.given]
    for folder in folders:
        if folder_key(folder) not in known:
            check_folder(folder)
    chosen = [folder_key(folder) for folder in folders] or known
    if not chosen:
        raise GalleryError("the gallery has no folders; add one with `facesearch index DIR`")
    if names_from_folders and not folders:
        raise FaceSearchError("say which folder holds a subfolder for each person")
    if cluster is not None:
        from facesearch.indexing.workers.cluster.connect import check_address

        check_address(cluster)
    _ = indexer.recogniser.model  # a bad model must not leave a new gallery behind
    database.create()
    with database.exclusively():
        with database.write() as connection:
            for root in chosen:
                roots.add_root(connection, root, list(filter(None, excludes)), reset_excludes)
                if names_from_folders:
                    roots.take_names_from(connection, root)
                if videos is not None and roots.take_videos_from(connection, root, bool(videos)):
                    files.read_all_but_photos_again(connection, root)
        return indexer.refresh(chosen, cluster, patient)


def check_folder(folder: Path) -> None:
    try:
        os.scandir(folder).close()
    except OSError as error:
        raise FaceSearchError(f"{folder}: {error.strerror}") from error


def prune(indexer: Indexer) -> Erased:
    database = indexer.database
    with database.exclusively():
        # Otherwise a photo that has moved, or whose drive is back, would lose its names.
        with database.read() as connection:
            known = [root.path for root in roots.list_roots(connection)]
        indexer.refresh(known)
        with database.write() as connection:
            gone = files.erase_missing(connection)
            _erase(connection, orphaned := catalogue.orphaned_photos(connection))
        indexer.signatures.scrub()
    return Erased(gone, len(orphaned))


def remove(indexer: Indexer, folder: PathLike) -> Erased:
    # A link below a root is known by its own path, and a root by the path that it leads to.
    real, given = folder_key(absolute(folder)), Path(folder).expanduser().absolute()
    link = os.path.join(folder_key(given.parent), os.fsencode(given.name), b"")
    database = indexer.database
    with database.exclusively():
        with database.read() as connection:
            key = link if roots.holds_files(connection, link) else real
            others = [r.path for r in roots.list_roots(connection) if not r.path.startswith(key)]
            named = people.anything_said_in(connection, key)
        if (
            named and others
        ):  # Its photos may have moved to one of those, and must keep their names.
            indexer.refresh(others)
        with database.write() as connection:
            before = files.count_photo_files(connection)
            spared = set(catalogue.orphaned_photos(connection))
            roots.drop_folder(connection, key)
            photos = [i for i in catalogue.orphaned_photos(connection) if i not in spared]
            _erase(connection, photos)
            catalogue.note_hidden(connection)
            erased = Erased(before - files.count_photo_files(connection), len(photos))
        indexer.signatures.scrub()
    return erased


def _erase(connection: Connection, photo_ids: Sequence[int]) -> None:
    """These photos, and every name that only they bore."""
    catalogue.erase_photos(connection, photo_ids)
    naming.erase_leftovers(connection)
    if drop_empty(connection):
        purge_history(connection)
