"""The public way in."""

import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Sized
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import platformdirs

from facesearch import checks, defaults
from facesearch.errors import FaceSearchError, NoFaceError
from facesearch.indexer.database import Database
from facesearch.indexer.filter import EVERYTHING, Filter
from facesearch.indexer.records import Face
from facesearch.media.decode import Given, as_source, describe
from facesearch.media.formats import is_video
from facesearch.model.folder import model_folder
from facesearch.paths import PathLike, absolute
from facesearch.progress import Progress, silent
from facesearch.results import (
    Changes,
    Comparison,
    Copied,
    Erased,
    Imported,
    IndexReport,
    Listing,
    Match,
    Result,
    Status,
    Verdict,
)
from facesearch.search.compare import Described, compare, stacked
from facesearch.search.search import Search, recurring
from facesearch.search.sharing import Query
from facesearch.signatures import Signatures, model_of
from facesearch.status import status
from facesearch.vision.recogniser import Recogniser

if TYPE_CHECKING:
    from facesearch.browse import Browse
    from facesearch.duplicates.api import Duplicates
    from facesearch.duplicates.review import Review as Review
    from facesearch.indexing.run import Indexer
    from facesearch.people.api import People
    from facesearch.pictures import Pictures


class Gallery:
    """A searchable collection of photos.

    >>> gallery = Gallery()
    >>> gallery.index("~/Pictures")
    >>> for match in gallery.query("photo.jpg")[0].matches:
    ...     print(match.path, match.probability)

    A photo is a path, an open file, its bytes, a Pillow image, or a uint8 array of RGB, RGBA or
    grey pixels. Bad input raises a FaceSearchError.
    """

    def __init__(
        self,
        db: PathLike | None = None,
        *,
        model: PathLike | None = None,
        device: str = "auto",
        progress: Progress = silent,
    ) -> None:
        """`db` is the gallery's folder: by default FACESEARCH_DB, or the user's data folder."""
        db = db or os.environ.get("FACESEARCH_DB") or platformdirs.user_data_dir("facesearch")
        self.folder = absolute(db)
        if model:
            checks.check_path(model)
        checks.check_type("progress", progress, Callable, "a function")
        chosen = model_folder(model) if model else None
        self._database, self._progress = Database(self.folder), progress
        self._recogniser = Recogniser(lambda: chosen or model_of(self._database), device)
        self._signatures = Signatures(self._database, self._recogniser, progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @cached_property
    def people(self) -> People:
        """Lists, names, corrects and forgets people."""
        from facesearch.people.api import People

        return People(self._signatures, self._recogniser, self.query, self._copy, self._progress)

    @cached_property
    def duplicates(self) -> Duplicates:
        """Finds copies of photos, and sets them aside with undo."""
        from facesearch.duplicates.api import Duplicates

        return Duplicates(self._indexer)

    @cached_property
    def browse(self) -> Browse:
        """Lists photos by date, and tells what is in each."""
        from facesearch.browse import Browse

        return Browse(self._signatures)

    @cached_property
    def pictures(self) -> Pictures:
        """Gives faces and photos to look at."""
        from facesearch.pictures import Pictures

        return Pictures(self._database)

    @cached_property
    def _indexer(self) -> Indexer:
        from facesearch.indexing.run import Indexer

        return Indexer(self._database, self._signatures, self._recogniser, self._progress)

    def version(self) -> int | None:
        """A number that changes whenever the gallery does. None until there is a gallery."""
        return self._database.version() if self._database.exists() else None

    def load(self) -> None:
        """Load the networks now, so that the first query is quick and a bad model is refused."""
        self._recogniser.analyser.load()

    def index(
        self,
        *folders: PathLike,
        exclude: Sequence[str] = (),
        reset_excludes: bool = False,
        names_from_folders: bool = False,
        videos: bool | None = None,
        cluster: str | None = None,
        patient: bool = False,
    ) -> IndexReport:
        """Add or refresh folders. With none, refresh all that the gallery knows.

        With `names_from_folders`, each subfolder is a person's. It, `exclude` and `videos` are
        remembered.
        `cluster` is a Ray cluster's HOST:PORT, or "local" to start one. If `patient`, files that
        are still being written are left for later.
        """
        from facesearch import upkeep

        globs = checks.listed("a glob", exclude, str, "text")
        checks.check_type("cluster", cluster, str | None, "text")
        paths = [absolute(folder) for folder in folders]
        return upkeep.index(
            self._indexer,
            paths,
            globs,
            reset_excludes,
            names_from_folders,
            cluster,
            videos,
            patient,
        )

    def watch(self, stop: threading.Event | None = None) -> Iterator[Changes]:
        """Keep the gallery up to date until `stop` is set, and yield what changes."""
        from facesearch.indexing.watch import Watcher

        return Watcher(self._indexer, stop or threading.Event()).run()

    def query(
        self,
        photo: Given,
        *,
        top: int | None = None,
        min_probability: float = defaults.MIN_PROBABILITY,
        face: int | None = None,
        where: Filter = EVERYTHING,
    ) -> list[Result]:
        """The matches of each face of a photo from left to right, or of face number `face`."""
        top = _check_limits(top, min_probability)
        with self._signatures.snapshot() as connection:
            search = Search.open(self._signatures, connection, where)
            faces, results = self._faces(photo), []
            for number, one in _chosen(faces, face, photo).items():
                query = _query_of([faces], [number])
                answer = search.ask(query, top, min_probability)
                results.append(Result(_name(photo), number, one.box, *answer, one.time))
            return results

    def query_person(
        self,
        photos: Sequence[Given],
        *,
        top: int | None = None,
        min_probability: float = defaults.MIN_PROBABILITY,
        face: int | None = None,
        where: Filter = EVERYTHING,
    ) -> Result:
        """One stronger query from several photos of a person.

        Each photo gives the face that recurs in the others, or that is most like face number
        `face` of the first.
        """
        top = _check_limits(top, min_probability)
        if isinstance(photos, str | bytes) or not isinstance(photos, Sized) or not len(photos):
            raise FaceSearchError("give a list of one or more photos")
        with self._signatures.snapshot() as connection:
            search = Search.open(self._signatures, connection, where)
            found = [self._faces(photo) for photo in photos]
            numbers = recurring([_chosen(found[0], face, photos[0]), *found[1:]])
            answer = search.ask(_query_of(found, numbers), top, min_probability)
            first = found[0][numbers[0]]
            return Result(_name(photos[0]), numbers[0], first.box, *answer, first.time)

    def faces(self, photo: Given) -> list[Face]:
        """A photo's faces from left to right, each with its box, signature and aligned crop.

        The path of a video gives the best face of each person in it.
        """
        source, analyser = as_source(photo), self._recogniser.analyser
        if isinstance(source, Path) and is_video(source):
            from facesearch.vision.footage import people_in

            return people_in(analyser, str(source))
        return analyser.photo(source).faces

    def search(
        self,
        signatures: Described,
        *,
        top: int | None = None,
        min_probability: float = defaults.MIN_PROBABILITY,
        where: Filter = EVERYTHING,
    ) -> tuple[str | None, list[Match]]:
        """The name and the matches of one person, given one or more faces or signatures."""
        top = _check_limits(top, min_probability)
        pooled = stacked(signatures, self._recogniser.model.width)
        with self._signatures.snapshot() as connection:
            search = Search.open(self._signatures, connection, where)
            return search.ask(Query(pooled, beside=pooled[:0]), top, min_probability)[:2]

    def compare(
        self,
        known: Described,
        face: Described,
        *,
        min_probability: float = defaults.MIN_PROBABILITY,
    ) -> list[Comparison]:
        """One face or signature against each of those that are known. Needs no gallery."""
        checks.check_probability(min_probability)
        return compare(self._recogniser.model, known, face, min_probability)

    def find(self, *names: int | str, where: Filter = EVERYTHING) -> list[Path]:
        """The photos that show all of these people, by date."""
        return self.people.find(*names, where=where)

    def copy(self, photos: Iterable[PathLike], folder: PathLike, *, link: bool = False) -> Copied:
        """Give a folder the best copy of each of these photos of the gallery's, or a link to it."""
        paths = checks.listed("a photo", photos, str | os.PathLike, "its path")
        return self._copy({absolute(folder): [Path(path).absolute() for path in paths]}, link)[0]

    def zip(self, photos: Iterable[PathLike]) -> Iterator[bytes]:
        """A zip archive of these files, piece by piece."""
        from facesearch.export.archive import zipped

        paths = checks.listed("a photo", photos, str | os.PathLike, "its path")
        return zipped(map(Path, paths))

    def _copy(self, wanted: Mapping[Path, Collection[Path]], link: bool) -> list[Copied]:
        from facesearch.delivery import copy_out

        return copy_out(self._signatures, wanted, link, self._progress)

    def import_model(
        self, file: PathLike, out: PathLike, *, people: PathLike | None = None
    ) -> Imported:
        """Make a model folder from another maker's ONNX recogniser.

        Its scores are fitted on `people`, a folder for each person, or else on this gallery.
        """
        from facesearch.importing.run import import_model

        folder = None if people is None else absolute(people)
        work = self._signatures, self._recogniser, self._progress
        return import_model(absolute(file), absolute(out), folder, *work)

    def verify(
        self, a: Given, b: Given, *, min_probability: float = defaults.MIN_PROBABILITY
    ) -> Verdict:
        """Whether someone is in both photos. Needs no gallery."""
        checks.check_probability(min_probability)
        ours, theirs = (list(self._faces(photo).values()) for photo in (a, b))
        x, y = (np.stack([face.signature for face in faces]) for faces in (ours, theirs))
        scores, evidence = self._recogniser.model.compare_all(x, y)
        chances = self._recogniser.model.calibration.probability(evidence, scores.size)
        best = np.unravel_index(chances.argmax(), scores.shape)
        boxes = ours[best[0]].box, theirs[best[1]].box
        chance = float(chances[best])
        return Verdict(chance >= min_probability, float(scores[best]), chance, boxes)

    def write_sheet(self, results: Sequence[Result] | Listing, file: PathLike) -> None:
        """Write a self-contained HTML page of a query's results, or of `people.photos`."""
        from facesearch.export.sheets.page import stored_faces, write_page

        if isinstance(results, Listing):
            return write_page(absolute(file), "photos.html", photos=results)
        results = checks.listed("a result", results, Result, "one from `query`")
        face = stored_faces(self.pictures.crop)
        write_page(absolute(file), "matches.html", results=results, stored_face=face)

    def status(self) -> Status:
        return status(self._database, self._recogniser.device)

    def prune(self) -> Erased:
        """Refresh every folder, then erase what is gone. Offline folders are kept."""
        from facesearch import upkeep

        return upkeep.prune(self._indexer)

    def remove(self, folder: PathLike) -> Erased:
        """Take a folder out of the gallery. Its files are not touched."""
        from facesearch import upkeep

        return upkeep.remove(self._indexer, folder)

    def _faces(self, photo: Given) -> dict[int, Face]:
        faces = dict(enumerate(self.faces(photo), 1))
        if not faces:
            raise NoFaceError("no face found", describe(photo))
        return faces


def _chosen(faces: dict[int, Face], number: int | None, photo: Given) -> dict[int, Face]:
    if number is None:
        return faces
    checks.check_type("face", number, Integral, "a whole number")
    if number not in faces:
        raise NoFaceError(f"no face {number}; it has {len(faces)}", describe(photo))
    return {number: faces[number]}


def _query_of(photos: Sequence[dict[int, Face]], numbers: Sequence[int]) -> Query:
    """The person who is these faces of these photos."""
    own = [faces[number] for faces, number in zip(photos, numbers, strict=True)]
    beside = [
        face
        for faces, theirs in zip(photos, own, strict=True)
        for face in faces.values()
        if face is not theirs and face.time == theirs.time
    ]
    signatures = np.stack([face.signature for face in (*own, *beside)])
    return Query(signatures[: len(own)], beside=signatures[len(own) :])


def _name(photo: Given) -> Path | None:
    return (
        Path(os.path.expanduser(photo)).absolute() if isinstance(photo, str | os.PathLike) else None
    )


def _check_limits(top: int | None, min_probability: float) -> int | None:
    """Returns the most matches to give."""
    checks.check_type("top", top, Integral | None, "a whole number")
    if top is not None and top < 1:
        raise FaceSearchError(f"top must be at least 1, not {top}")
    checks.check_probability(min_probability)
    return top or (None if min_probability else defaults.NEAREST)
