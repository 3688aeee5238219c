"""Disjoint sets of integers."""


class UnionFind:
    def __init__(self) -> None:
        self._parents: dict[int, int] = {}

    def root(self, item: int) -> int:
        while (parent := self._parents.get(item, item)) != item:
            self._parents[item] = self._parents.get(parent, parent)
            item = parent
        return item

    def join(self, item: int, into: int) -> None:
        """The root of `into` stays a root."""
        self._parents[self.root(item)] = self.root(into)
