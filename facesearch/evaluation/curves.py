"""Collects curves, and draws each kind in a panel of one picture."""

import importlib.util
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facesearch.arrays import Floats
from facesearch.errors import FaceSearchError
from facesearch.writing import check_unmanaged


@dataclass(frozen=True)
class Panel:
    title: str
    x: str
    y: str
    logarithmic: bool = True  # along x


ROC = Panel("ROC", "False match rate", "True match rate")
RANKS = Panel("Identification", "Rank", "Share of queries answered")
DETECTION = Panel("Detection", "Recall", "Precision", logarithmic=False)
_SUFFIXES = (".png", ".svg", ".pdf")


class Curves:
    def __init__(self) -> None:
        self._lines: dict[Panel, list[tuple[str, Any, Any]]] = defaultdict(list)

    def add(
        self,
        panel: Panel,
        label: str,
        x: Floats | Sequence[float | str],
        y: Floats | Sequence[float],
    ) -> None:
        self._lines[panel].append((label, x, y))

    @staticmethod
    def check(file: Path) -> None:
        """Refuse before the measuring what would fail after it."""
        if file.suffix.lower() not in _SUFFIXES:
            raise FaceSearchError(f"{file} must end in one of {', '.join(_SUFFIXES)}")
        if os.path.lexists(file):
            raise FaceSearchError(f"{file} exists; choose another name")
        if not file.parent.is_dir():
            raise FaceSearchError(f"{file.parent} is not a folder")
        check_unmanaged(file)
        if not importlib.util.find_spec("matplotlib"):
            raise FaceSearchError("drawing needs matplotlib; install the train extra")

    def draw(self, file: Path, columns: int = 3) -> None:
        from matplotlib.figure import Figure

        if not self._lines:
            raise FaceSearchError("none of these measures has a curve")
        columns = min(columns, len(self._lines))
        rows = -(-len(self._lines) // columns)
        figure = Figure((5 * columns, 3.8 * rows), layout="constrained")
        for number, (panel, lines) in enumerate(self._lines.items(), 1):
            axes = figure.add_subplot(rows, columns, number)
            for label, x, y in lines:
                axes.plot(x, y, marker="o" if len(x) < 12 else "", label=label)
            axes.set(title=panel.title, xlabel=panel.x, ylabel=panel.y)
            if panel.logarithmic:
                axes.set_xscale("log")
            axes.grid(alpha=0.3)
            axes.legend()
        with file.open("xb") as out:  # The measuring is long, and a file may have appeared since.
            figure.savefig(out, format=file.suffix[1:].lower(), dpi=100)
