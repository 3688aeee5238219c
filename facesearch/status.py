"""What a gallery holds, and what it could not take in."""

from facesearch.indexer import catalogue, files, naming, roots
from facesearch.indexer.database import Connection, Database, read_settings
from facesearch.indexer.walk import is_offline
from facesearch.paths import as_path
from facesearch.results import Folder, Skipped, Status


def status(database: Database, device: str) -> Status:
    if not database.exists():
        return Status(database.folder, None, 0, 0, 0, 0, [], [], [], 0, device)
    with database.read() as connection:
        settings = read_settings(connection)
        counts = catalogue.count(connection, catalogue.count_hidden(connection))
        folders = folders_of(connection)
        skipped, unplaced = (
            [Skipped(as_path(path), reason) for path, reason in found]
            for found in (files.problems(connection), naming.problems(connection))
        )
        ungrouped = catalogue.count_ungrouped(connection)
    totals = counts.photos, counts.faces, counts.missing, counts.pending
    model = settings.get("model")
    return Status(
        database.folder,
        model,
        *totals,
        folders,
        skipped,
        unplaced,
        ungrouped,
        device,
        counts.videos,
    )


def folders_of(connection: Connection) -> list[Folder]:
    """Those that the user gave, and any drive below one of them that is offline."""
    return [
        Folder(as_path(root.path), offline, root.excludes)
        for root in roots.list_roots(connection)
        if (offline := is_offline(root.path)) or root.given
    ]
