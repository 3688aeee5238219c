"""How long jobs say how far they are."""

from collections.abc import Callable

type Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, how much of it is done, and its total if that is known."""


def silent(stage: str, done: int, total: int | None) -> None:
    """Reports no progress."""
