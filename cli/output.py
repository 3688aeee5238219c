"""Results go to standard output, and everything else to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from facesearch.text import printable, to_json


def say(line: str = "") -> None:
    print(printable(line))


def warn(line: object) -> None:
    print(f"facesearch: {printable(str(line))}", file=sys.stderr)


def print_json(value: object) -> None:
    print(to_json(value))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The last column is neither padded nor cut, so that a path can be copied whole."""
    lines = [header, *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(len(line[n]) for line in lines) for n in range(len(header) - 1)]
    for line in lines:
        print("  ".join(["", *map(str.rjust, line, widths, strict=False), line[-1]]))


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int | None], None]]:
    """A bar for each stage, with the time left. It appears with the first report."""
    with ExitStack() as stack:

        @cache
        def bars() -> Any:
            from rich import console, progress

            columns = (
                progress.TextColumn("{task.description}"),
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
            )
            errors = console.Console(stderr=True)
            shown = progress.Progress(
                *columns,
                console=errors,
                transient=True,
                refresh_per_second=4,
                redirect_stdout=False,
            )
            stack.callback(bars.cache_clear)
            return stack.enter_context(shown)

        def report(stage: str, done: int, total: int | None) -> None:
            if not sys.stderr.isatty():
                return
            if [task.description for task in bars().tasks] != [stage]:
                for task in bars().task_ids:
                    bars().refresh()  # so that a quick stage is seen to end
                    bars().remove_task(task)
                bars().add_task(stage, total=total)
            bars().update(bars().task_ids[0], completed=done, total=total)

        yield report


def show_box(box: Sequence[int]) -> str:
    return "{2}x{3}+{0}+{1}".format(*box)
