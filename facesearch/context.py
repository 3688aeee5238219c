"""What every job on a gallery works with: its database, its model and its vector index."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from sqlalchemy import Connection, func, select

from facesearch.errors import FaceSearchError, ModelError
from facesearch.model.folder import DEFAULT_MODEL, Model
from facesearch.vision.runtime import choose_device, cores
from indexer import catalogue
from indexer.database import Database, read_settings, write_settings
from indexer.schema import faces

if TYPE_CHECKING:
    from facesearch.vision.analyser import Analyser
    from indexer.vectors import VectorIndex

Folder: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = Callable[[str, int, int | None], None]
"""Called with a stage's name, how much of it is done, and its total if that is known."""


def silent(stage: str, done: int, total: int | None) -> None:
    """Reports no progress."""


def absolute(path: Folder) -> Path:
    if not os.fspath(path):
        raise FaceSearchError("a path is empty")
    return Path(os.path.realpath(os.path.expanduser(path)))


def as_path(path: bytes) -> Path:
    return Path(os.fsdecode(path))


class Context:
    """Each part is loaded on first use, so that a command pays only for what it needs."""

    def __init__(self, folder: Path, model: Path | None, device: str, progress: Progress) -> None:
        self.database = Database(folder)
        self.progress = progress
        self._model = model
        self._device = device
        if device != "auto":
            choose_device(device)

    @cached_property
    def device(self) -> str:
        return choose_device(self._device)

    @cached_property
    def model(self) -> Model:
        """The model asked for, or else the one that the gallery was made with."""
        folder = self._model
        if folder is None and self.database.exists():
            with self.database.read() as connection:
                folder = read_settings(connection).get("model_folder")
        return Model.load(Path(folder or DEFAULT_MODEL))

    @cached_property
    def analyser(self) -> Analyser:
        from facesearch.vision.analyser import Analyser
        from facesearch.vision.engine import load_engine

        return Analyser(self.model, load_engine(self.model.folder, self.device, cores()))

    @cached_property
    def vectors(self) -> VectorIndex:
        from indexer.vectors import VectorIndex

        bayesian = self.model.bayesian
        return VectorIndex(self.database, bayesian.keys, bayesian.key_spread())

    @contextmanager
    def signatures(self) -> Iterator[Connection]:
        """A snapshot in which every signature is this model's."""
        while True:
            with self.database.read() as connection:
                settings = read_settings(connection)
                if "model" not in settings or self._is_current(settings):
                    yield connection
                    return
            # A new release or new weights in the gallery's own model folder are followed at once.
            if settings["model"] != self.model.id and settings["model_folder"] != self._folder():
                raise ModelError(
                    f"the gallery was made with another model than {self.model.folder}; "
                    "to change it over, run `facesearch index --model` with that folder"
                )
            with self.database.exclusively():
                self.adopt_model()

    def adopt_model(self) -> None:
        """Make every signature this model's, from the stored crops. Goes on if it was stopped."""
        model, folder = self.model, self._folder()
        with self.database.write() as connection:
            settings = read_settings(connection)
            write_settings(connection, model_folder=folder)
            if self._is_current(settings):
                return
            after = settings["embedded_up_to"] if settings.get("model") == model.id else 0
            write_settings(connection, model=model.id, embedded_up_to=after)
            catalogue.new_epoch(connection)
            total = connection.scalar(select(func.count()).where(faces.c.id > after))
        done = 0
        while after is not None:
            with self.database.write() as connection:
                crops = catalogue.crops_after(connection, after, 1024)
                after = max(crops, default=None)
                write_settings(connection, embedded_up_to=after)
                if crops:
                    signatures = self.analyser.stored_signatures(list(crops.values()))
                    catalogue.replace_signatures(connection, crops, signatures)
            if crops:
                done += len(crops)
                self.progress("Changing model", done, total)

    def _is_current(self, settings: dict[str, Any]) -> bool:
        return settings.get("model") == self.model.id and settings["embedded_up_to"] is None

    def _folder(self) -> str | None:
        return None if self.model.folder == DEFAULT_MODEL else str(self.model.folder)
