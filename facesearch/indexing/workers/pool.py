"""What indexing asks of its workers, whether they are local processes or a cluster's."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from facesearch.errors import PhotoError
from facesearch.indexer.records import Photo, Span

type Job = str | Span  # a photo's path, or a stretch of a video
type Outcome = Photo | PhotoError


class Died(Exception):
    """A worker ended before it answered."""

    def __init__(self, killed: bool) -> None:
        self.killed = killed  # from outside, most often for want of memory


class Pool(ABC):
    """A thread drives each worker. A decoder that crashes or hangs costs one file, not the run."""

    batch_files = 48
    batch_bytes = 6 << 20

    def __init__(self, count: int) -> None:
        self.count = count
        self._threads = ThreadPoolExecutor(count)

    def submit(self, jobs: Sequence[Job]) -> Future[list[Outcome]]:
        return self._threads.submit(self._analyse, jobs)

    def spread[Item, Answer](
        self, function: Callable[[Item], Answer], items: Iterable[Item]
    ) -> Iterator[Answer]:
        """Like `map`, for work on files that only a cluster gains by sharing out."""
        return map(function, items)

    @abstractmethod
    def close(self) -> None:
        """End all work at once."""

    @abstractmethod
    def _ask(self, jobs: Sequence[Job]) -> list[Outcome]:
        """Raises Died."""

    def _analyse(self, jobs: Sequence[Job], again: bool = False) -> list[Outcome]:
        try:
            return self._ask(jobs)
        except Died as death:
            if not again:
                return [self._analyse([job], again=True)[0] for job in jobs]
            reason = "was killed" if death.killed else "crashed or hung on it"
            return [PhotoError(f"the decoder {reason}", transient=death.killed)]
