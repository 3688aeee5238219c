"""An index run. Each stage leaves its progress in the catalogue, so a stopped run can go on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from facesearch.indexer import catalogue, dates, files, naming, roots
from facesearch.indexer.database import Database, read_settings
from facesearch.indexer.edit import drop_empty
from facesearch.indexer.scan import scan
from facesearch.indexing import names
from facesearch.indexing.analyse import analyse
from facesearch.indexing.dates import read_dates
from facesearch.indexing.store import Store
from facesearch.indexing.workers.local import Workers
from facesearch.indexing.workers.pool import Pool
from facesearch.paths import as_path
from facesearch.people.forgetting import complete_marks
from facesearch.people.regroup import group_new_faces
from facesearch.progress import Progress
from facesearch.results import IndexReport
from facesearch.signatures import Signatures
from facesearch.vision.recogniser import Recogniser


@dataclass(frozen=True)
class Indexer:
    """Its caller holds the gallery exclusively."""

    database: Database
    signatures: Signatures
    recogniser: Recogniser
    progress: Progress

    def refresh(self, folders: Sequence[bytes], cluster: str | None = None) -> IndexReport:
        """Bring the gallery up to date with these roots, and the roots inside them."""
        database, progress = self.database, self.progress
        with database.read() as connection:
            every_root = roots.list_roots(connection)
        chosen = [
            root for root in every_root if root.given and root.path.startswith(tuple(folders))
        ]
        paths = [root.path for root in chosen]
        outermost = [path for path in paths if sum(map(path.startswith, paths)) == 1]
        store = Store(database, self.recogniser.model)

        self.signatures.reembed()
        self._scan(chosen, every_root)
        analyse(database, outermost, lambda busy: self._pool(busy, cluster), store, progress)
        names.read_sidecars(database, outermost)
        read_dates(database, progress)
        names.place_regions(database, self.recogniser)
        for root in (root for root in chosen if root.names_from_folders):
            names.read_folders(database, self.recogniser.model, root.path, progress)
        with database.read() as connection:
            self.signatures.vectors.refresh(connection)
        group_new_faces(self.signatures, progress)
        return self._settle(store.added, store.moved)

    def refresh_around(self, touched: Sequence[Path]) -> None:
        """Refresh the roots that hold these folders."""
        with self.database.read() as connection:
            given = [root.path for root in roots.list_roots(connection) if root.given]
        self.refresh([r for r in given if any(path.is_relative_to(as_path(r)) for path in touched)])

    def _scan(self, chosen: Sequence[roots.Root], every_root: Sequence[roots.Root]) -> None:
        seen = 0
        for root in chosen:
            for count in scan(self.database, root, every_root):
                seen += count
                self.progress("Scanning", seen, None)
        with self.database.write() as connection:
            complete_marks(connection)
            for root in chosen:
                files.mark_outdated(connection, root.path)

    def _pool(self, folders: Sequence[bytes], cluster: str | None) -> Pool:
        if cluster is None:
            return Workers(self.recogniser.model.folder, self.recogniser.device)
        from facesearch.indexing.workers.cluster.pool import ClusterPool

        return ClusterPool(cluster, self.recogniser.model, folders)

    def _settle(self, added: int, moved: int) -> IndexReport:
        with self.database.write() as connection:
            moved += roots.follow_moved_roots(connection)
            missing = files.settle_lost(connection)
            drop_empty(connection)
            dates.share_among_copies(connection)
            catalogue.count_hidden(connection)
            counts = catalogue.count(connection, read_settings(connection)["hidden_faces"])
            offline = [as_path(folder) for folder in roots.offline_folders(connection)]
            unplaced = len(naming.problems(connection))
        totals = counts.photos, counts.faces
        return IndexReport(*totals, added, moved, missing, counts.skipped, offline, unplaced)
