"""An index run. Each stage leaves its progress in the catalogue, so a stopped run can go on."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from facesearch.indexer import catalogue, dates, files, naming, roots
from facesearch.indexer.database import Database, read_settings
from facesearch.indexer.edit import drop_empty
from facesearch.indexer.scan import scan, scan_paths
from facesearch.indexer.walk import is_offline
from facesearch.indexing import names, videos
from facesearch.indexing.analyse import analyse
from facesearch.indexing.dates import read_dates
from facesearch.indexing.store import Store
from facesearch.indexing.workers.local import Workers
from facesearch.indexing.workers.pool import Pool
from facesearch.paths import as_path
from facesearch.people.forgetting import complete_marks
from facesearch.people.regroup import group_new_faces
from facesearch.progress import Progress
from facesearch.results import Changes, IndexReport
from facesearch.signatures import Signatures
from facesearch.vision.recogniser import SECONDS_A_PHOTO, Recogniser


@dataclass(frozen=True)
class Indexer:
    """Its caller holds the gallery exclusively."""

    database: Database
    signatures: Signatures
    recogniser: Recogniser
    progress: Progress

    def refresh(
        self, folders: Sequence[bytes], cluster: str | None = None, patient: bool = False
    ) -> IndexReport:
        """Bring the gallery up to date with these roots, and the roots inside them."""
        self.signatures.reembed()
        return self._report(self.sweep(folders, cluster, patient))

    def sweep(self, folders: Sequence[bytes], cluster: str | None, patient: bool) -> Changes:
        """As `refresh`, with no change of model. If `patient`, files being written stay pending."""
        every_root = self._roots()
        chosen = [r for r in every_root if r.given and r.path.startswith(tuple(folders))]
        self._scan(chosen, every_root)
        named = [(root.path, None) for root in chosen if root.names_from_folders]
        changes = self._take_in(chosen, named, cluster, patient)
        with self.database.write() as connection:
            moved = roots.follow_moved_roots(connection)
            missing = files.settle_lost(connection)
            drop_empty(connection)
            catalogue.note_hidden(connection)
        return Changes(changes.added, changes.moved + moved, missing)

    def update(self, paths: Collection[bytes]) -> Changes:
        """Follow changes at these files and folders, with work in proportion to them.

        The tidying that takes a pass over the whole gallery is left to the next sweep.
        """
        every_root, by_root = self._roots(), defaultdict(list)
        given = {root.path: root for root in every_root if root.given}
        for path in sorted(paths):
            if root := roots.owner_of(path, every_root):
                by_root[root.path].append(path)
        if not all(
            scan_paths(self.database, given[r], every_root, at) for r, at in by_root.items()
        ):
            return self.sweep([*given], None, patient=True)
        named = [(root, at) for root, at in by_root.items() if given[root].names_from_folders]
        changes = self._take_in([*given.values()], named, None, patient=True)
        with self.database.write() as connection:
            return replace(changes, missing=files.settle_lost(connection))

    def refresh_around(self, touched: Sequence[Path]) -> None:
        """Refresh the roots that hold these folders."""
        given = [root.path for root in self._roots() if root.given]
        self.refresh([r for r in given if any(path.is_relative_to(as_path(r)) for path in touched)])

    def _roots(self) -> list[roots.Root]:
        with self.database.read() as connection:
            return roots.list_roots(connection)

    def _take_in(
        self,
        chosen: Sequence[roots.Root],
        named: Sequence[tuple[bytes, Sequence[bytes] | None]],
        cluster: str | None,
        patient: bool,
    ) -> Changes:
        """The stages after the scan. `named` gives each root whose subfolders are people's, with
        the paths in it that have changed, if those are known."""
        database, progress, model = self.database, self.progress, self.recogniser.model
        paths = [root.path for root in chosen]
        outermost = [path for path in paths if sum(map(path.startswith, paths)) == 1]
        store = Store(database, model)
        videos.reconsider_clips(database)
        with ExitStack() as stack:
            workers = cache(lambda: stack.enter_context(closing(self._pool(outermost, cluster))))
            analyse(database, outermost, workers, store, progress, patient)
            videos.finish_videos(database, model, workers, progress)
        names.read_sidecars(database, outermost, patient)
        read_dates(database, progress)
        names.place_regions(database, self.recogniser)
        for root, changed in named:
            names.read_folders(database, model, root, changed, progress)
        with database.read() as connection:
            self.signatures.vectors.refresh(connection)
        group_new_faces(self.signatures, progress)
        with database.write() as connection:
            dates.share_among_copies(connection)
        return Changes(store.added, store.moved, 0)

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
            with self.database.read() as connection:
                pending = sum(files.count_pending(connection, folder) for folder in folders)
            device = self.recogniser.device_for(pending * SECONDS_A_PHOTO)
            return Workers(self.recogniser.model.folder, device)
        from facesearch.indexing.workers.cluster.pool import ClusterPool

        return ClusterPool(
            cluster, self.recogniser.model, [f for f in folders if not is_offline(f)]
        )

    def _report(self, changes: Changes) -> IndexReport:
        with self.database.read() as connection:
            counts = catalogue.count(connection, read_settings(connection)["hidden_faces"])
            offline = [as_path(folder) for folder in roots.offline_folders(connection)]
            unplaced = len(naming.problems(connection))
        return IndexReport(
            counts.photos,
            counts.faces,
            **vars(changes),
            skipped=counts.skipped,
            offline=offline,
            unplaced=unplaced,
            videos=counts.videos,
        )
