"""Workers on a Ray cluster that sees the same files. They hash and analyse, and store nothing."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import islice
from typing import Any

from facesearch.errors import FaceSearchError
from facesearch.indexing.workers.cluster import tasks
from facesearch.indexing.workers.cluster.connect import connected
from facesearch.indexing.workers.pool import Died, Job, Outcome, Pool
from facesearch.model.folder import DEFAULT_MODEL, Model

_MOST_AT_ONCE = 512  # more cores than one writer can keep up with


class ClusterPool(Pool):
    def __init__(self, address: str, model: Model, folders: Sequence[bytes]) -> None:
        # Each node has the shipped model in its own installation.
        self._model = "default" if model.folder == DEFAULT_MODEL else str(model.folder), model.id
        self._closed = False
        with ExitStack() as stack:
            stack.enter_context(connected(address))
            import ray  # only now, since it reads its settings as it is imported

            self._ray = ray
            self._remote_analyse = ray.remote(max_retries=1)(tasks.analyse)
            self._remote_each: Any = ray.remote(max_retries=-1)(tasks.each)
            super().__init__(min(self._check_nodes(folders), _MOST_AT_ONCE))
            self._connection = stack.pop_all()

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(cancel_futures=True)
        self._connection.close()

    def spread[Item, Answer](
        self, function: Callable[[Item], Answer], items: Iterable[Item]
    ) -> Iterator[Answer]:
        waiting: deque[Any] = deque()
        rest = iter(items)
        while chunk := list(islice(rest, 4 * self.batch_files)):
            waiting.append(self._remote_each.remote(function, chunk))
            if len(waiting) > self.count:
                yield from self._result(waiting.popleft())
        for task in waiting:
            yield from self._result(task)

    def _ask(self, jobs: Sequence[Job]) -> list[Outcome]:
        return self._result(self._remote_analyse.remote(*self._model, jobs), may_die=True)

    def _check_nodes(self, folders: Sequence[bytes]) -> int:
        """Returns the cluster's cores, once each node has shown that it can do the work."""
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy as OnNode

        nodes = [n for n in self._ray.nodes() if n["Alive"] and n["Resources"].get("CPU", 0) >= 1]
        if not nodes:
            raise FaceSearchError("the cluster has no node with a core to work on")
        check: Any = self._ray.remote(tasks.check)
        places = (OnNode(node["NodeID"], soft=False) for node in nodes)
        asked = [check.options(scheduling_strategy=p).remote(*self._model, folders) for p in places]
        for node, task in zip(nodes, asked, strict=True):
            self._result(task, f"the node {node['NodeManagerHostname']}")
        return sum(int(node["Resources"]["CPU"]) for node in nodes)

    def _result(self, task: Any, where: str = "the cluster", may_die: bool = False) -> Any:
        faults = self._ray.exceptions
        try:
            while not self._closed:
                with suppress(faults.GetTimeoutError):
                    return self._ray.get(task, timeout=0.5)
        except faults.RayError as error:
            crashed = isinstance(error, faults.WorkerCrashedError)
            killed = isinstance(error, faults.NodeDiedError | faults.OutOfMemoryError)
            if may_die and (crashed or killed):
                raise Died(killed) from error
            cause = str(getattr(error, "cause", error)).strip().rpartition("\n")[2]
            raise FaceSearchError(f"{where} cannot do the work: {cause}") from error
        raise FaceSearchError("indexing was stopped")
