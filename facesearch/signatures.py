"""A gallery's signatures, which are only ever compared with others of the same model."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facesearch.errors import ModelError
from facesearch.indexer import catalogue
from facesearch.indexer.database import Connection, Database, read_settings, write_settings
from facesearch.model.folder import DEFAULT_MODEL, Model
from facesearch.progress import Progress
from facesearch.vision.recogniser import SECONDS_A_FACE, Recogniser

if TYPE_CHECKING:
    from facesearch.indexer.vectors import VectorIndex

_CROPS_AT_ONCE = 1024


def model_of(database: Database) -> Path:
    """The folder of the model that a gallery was made with."""
    if not database.exists():
        return DEFAULT_MODEL
    with database.read() as connection:
        return Path(read_settings(connection).get("model_folder") or DEFAULT_MODEL)


class Signatures:
    def __init__(self, database: Database, recogniser: Recogniser, progress: Progress) -> None:
        self.database = database
        self._recogniser = recogniser
        self._progress = progress

    @property
    def model(self) -> Model:
        return self._recogniser.model

    @cached_property
    def vectors(self) -> VectorIndex:
        from facesearch.indexer.vectors import VectorIndex

        keys, spread = self.model.bayesian.keys, self.model.bayesian.key_spread()
        return VectorIndex(self.database, keys, spread, self._recogniser.device_for(0) != "cpu")

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """One in which every signature is this model's."""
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
                self.reembed()

    def adopt(self) -> None:
        """Give a new gallery this model, and follow a new release of an old one's."""
        with self.snapshot() as connection:
            is_new = "model" not in read_settings(connection)
        if is_new:
            self.reembed()

    def model_if_current(self, connection: Connection) -> Model | None:
        """For a read that can do without, and so need not wait for a change of model."""
        with suppress(ModelError):
            if self._is_current(read_settings(connection)):
                return self.model
        return None

    def reembed(self) -> None:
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
            total = catalogue.count_faces(connection, after)
        done = 0
        while after is not None:
            with self.database.write() as connection:
                crops = catalogue.crops_after(connection, after, _CROPS_AT_ONCE)
                after = max(crops, default=None)
                write_settings(connection, embedded_up_to=after)
                if crops:
                    analyser = self._recogniser.analyser_for(total * SECONDS_A_FACE)
                    signatures = analyser.stored_signatures(list(crops.values()))
                    catalogue.replace_signatures(connection, crops, signatures)
            if crops:
                done += len(crops)
                self._progress("Changing model", done, total)

    def scrub(self) -> None:
        """Make sure that what was erased is in none of the gallery's files."""
        self.vectors.erase_file()
        self.database.scrub()

    def _is_current(self, settings: dict[str, Any]) -> bool:
        return settings.get("model") == self.model.id and settings["embedded_up_to"] is None

    def _folder(self) -> str | None:
        return None if self.model.folder == DEFAULT_MODEL else str(self.model.folder)
