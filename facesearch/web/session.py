"""What the server holds between requests."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from facesearch.gallery import Face, Gallery
from facesearch.web.jobs import Jobs
from facesearch.web.recent import Recent

if TYPE_CHECKING:
    from facesearch.gallery import Review


_PHOTOS_TO_SEARCH_BY = 100
_DOWNLOADS = 8


class UntilChanged[T]:
    """A slow answer, which is kept until the gallery changes."""

    def __init__(self, gallery: Gallery, compute: Callable[[], T]) -> None:
        self._gallery, self._compute = gallery, compute
        self._kept: tuple[int | None, T] | None = None
        self._lock = threading.Lock()

    def __call__(self) -> T:
        with self._lock:
            version = self._gallery.version()
            if self._kept is None or self._kept[0] != version:
                self._kept = version, self._compute()
            return self._kept[1]


class Session:
    def __init__(self, db: Path | None, model: Path | None, device: str) -> None:
        self.jobs = Jobs()
        self.gallery = gallery = Gallery(db, model=model, device=device, progress=self.jobs.report)
        self.people = UntilChanged(gallery, gallery.people.summaries)
        self.timeline = UntilChanged(gallery, gallery.browse.timeline)
        self.status = UntilChanged(gallery, gallery.status)
        self.examples = Recent[list[Face]](_PHOTOS_TO_SEARCH_BY)  # the faces of each
        self.downloads = Recent[list[Path]](_DOWNLOADS)
        self.review: Review | None = None  # the last search for copies
        self.revision = 0  # counts changes to `review`, so that a stale page cannot act on it
        self.reviewing = threading.RLock()
        self.editing = threading.Lock()  # so that a request can tell which edit was its own

    def set_review(self, review: Review | None) -> None:
        with self.reviewing:
            self.review, self.revision = review, self.revision + 1
