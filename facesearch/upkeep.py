"""Which folders a gallery holds: adding them, looking them over, and erasing what is gone."""

import os
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import Connection, delete, func, select

from facesearch.context import Context, absolute, as_path
from facesearch.errors import FaceSearchError, GalleryError
from facesearch.results import Erased, Folder, IndexReport, Skipped, Status
from indexer import catalogue, files, people, roots, schema
from indexer.database import read_settings
from indexer.walk import folder_key, is_offline


def index(
    context: Context,
    folders: Sequence[Path],
    excludes: Sequence[str] = (),
    reset_excludes: bool = False,
    names_from_folders: bool = False,
    cluster: str | None = None,
) -> IndexReport:
    from facesearch.indexing import refresh

    database, known = context.database, []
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
        from facesearch.cluster.connect import check_address

        check_address(cluster)
    _ = context.model  # a bad model must not leave a new gallery behind
    database.create()
    with database.exclusively():
        with database.write() as connection:
            for root in chosen:
                roots.add_root(connection, root, list(filter(None, excludes)), reset_excludes)
                if names_from_folders:
                    roots.take_names_from(connection, root)
        return refresh(context, chosen, cluster)


def check_folder(folder: Path) -> None:
    try:
        os.scandir(folder).close()
    except OSError as error:
        raise FaceSearchError(f"{folder}: {error.strerror}") from error


def status(context: Context) -> Status:
    database = context.database
    if not database.exists():
        return Status(database.folder, None, 0, 0, 0, 0, [], [])
    with database.read() as connection:
        settings = read_settings(connection)
        counts = catalogue.count(connection, settings.get("hidden_faces", 0))
        folders = [
            Folder(as_path(root.path), offline, root.excludes)
            for root in roots.list_roots(connection)
            if (offline := is_offline(root.path)) or root.given
        ]
        skipped = [Skipped(as_path(path), reason) for path, reason in files.problems(connection)]
    totals = counts.photos, counts.faces, counts.missing, counts.pending
    return Status(database.folder, settings.get("model"), *totals, folders, skipped)


def prune(context: Context) -> Erased:
    from facesearch.indexing import refresh

    with context.database.exclusively():
        # Otherwise a photo that has moved, or whose drive is back, would lose its names.
        with context.database.read() as connection:
            known = [root.path for root in roots.list_roots(connection)]
        refresh(context, known)
        with context.database.write() as connection:
            gone = connection.execute(delete(schema.files).where(~files.ON_DISK)).rowcount
            homeless = catalogue.homeless_photos(connection)
            catalogue.erase_photos(connection, homeless)
            people.drop_empty(connection)
        scrub(context)
    return Erased(gone, len(homeless))


def remove(context: Context, folder: str | os.PathLike[str]) -> Erased:
    # A link below a root is known by its own path, and a root by the path that it leads to.
    real, given = folder_key(absolute(folder)), Path(folder).expanduser().absolute()
    link = os.path.join(folder_key(given.parent), os.fsencode(given.name), b"")
    with context.database.exclusively():
        with context.database.write() as connection:
            before, spared = _rows(connection), set(catalogue.homeless_photos(connection))
            roots.drop_folder(connection, link if roots.holds_files(connection, link) else real)
            photos = [i for i in catalogue.homeless_photos(connection) if i not in spared]
            catalogue.erase_photos(connection, photos)
            catalogue.count_hidden(connection)
            people.drop_empty(connection)
            erased = Erased(before - _rows(connection), len(photos))
        scrub(context)
    return erased


def _rows(connection: Connection) -> int:
    return connection.execute(select(func.count(schema.files.c.photo_id))).scalar_one()


def scrub(context: Context) -> None:
    """Make sure that what was erased is in none of the gallery's files."""
    context.vectors.erase_file()
    context.database.scrub()
