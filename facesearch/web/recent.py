"""Holds things in memory between requests, under keys that cannot be guessed."""

import secrets
import threading


class Recent[T]:
    """Only the latest few are kept."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._values: dict[str, T] = {}
        self._lock = threading.Lock()

    def add(self, value: T) -> str:
        with self._lock:
            self._values[key := secrets.token_hex(6)] = value
            if len(self._values) > self._most:
                del self._values[next(iter(self._values))]
        return key

    def get(self, key: str) -> T | None:
        return self._values.get(key)
