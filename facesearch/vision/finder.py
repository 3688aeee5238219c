"""From photos to their aligned faces, at any orientation, decoding no more than they need."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from facesearch.arrays import Pixels
from facesearch.errors import PhotoError
from facesearch.vision import crowd
from facesearch.vision.align import similarity, source_corners, zoom_of
from facesearch.vision.boxes import Detections, most_central, overlaps, sizes
from facesearch.vision.decode import Picture, Source, describe
from facesearch.vision.detect import first_look, working_zoom
from facesearch.vision.engine import Engine, Image
from facesearch.vision.fingerprint import GRID
from facesearch.vision.orientation import SIDEWAYS, with_turned_faces
from facesearch.vision.second_look import HOPEFUL, look_again
from facesearch.xmp.regions import Frame, has_regions, named_faces

_FAINT = 0.15  # the score that is enough where the photo's own metadata names a face
_MOST_ENLARGED = 1.4
# JPEG shrinks by halves, so settling for a little less than is wanted can halve the work.
_SETTLED_FOR = 0.94
_LEAST_GAIN = 1.5  # in resolution, for a crowd to be searched again


@dataclass(frozen=True)
class Found:
    """A photo's faces from left to right, in its full-size pixels."""

    frame: Frame
    xmp: bytes
    thumbnail: Pixels  # (GRID, GRID, 3)
    faces: Detections
    crops: Pixels  # (n, CROP, CROP, 3)

    def subject(self) -> tuple[Pixels, float]:
        """The crop and size of the face nearest the centre. There must be one."""
        nearest = most_central(self.faces.boxes, self.frame.width, self.frame.height)
        return self.crops[nearest], float(sizes(self.faces.boxes)[nearest])


def least_zoom(width: int, height: int) -> float:
    return _SETTLED_FOR * working_zoom(width, height)


@dataclass(frozen=True)
class Finder:
    engine: Engine
    threshold: float

    def find(self, source: Source, thorough: bool = False) -> Found:
        """`thorough` looks for sideways faces as closely as for upright ones."""
        (found,) = self.find_all([source], thorough)
        if isinstance(found, PhotoError):
            raise PhotoError(found.reason, describe(source), found.passing)
        return found

    def find_all(
        self, sources: Sequence[Source], thorough: bool = False
    ) -> Iterator[Found | PhotoError]:
        return self.engine.in_batches(partial(self._batch, thorough=thorough), sources)

    def _batch(self, sources: Sequence[Source], thorough: bool) -> list[Found | PhotoError]:
        read = self.engine.read(sources, least_zoom)
        pictures = {n: picture for n, picture in enumerate(read) if isinstance(picture, Picture)}
        searched = [self._working_size(picture) for picture in pictures.values()]
        thumbnails = dict(zip(pictures, self.engine.thumbnails(searched, GRID), strict=True))
        faintest = [
            min(_FAINT if has_regions(one.xmp) else SIDEWAYS, HOPEFUL * self.threshold)
            for one in pictures.values()
        ]
        signs = first_look(self.engine, searched, faintest)
        seen = look_again(self.engine, searched, signs, self.threshold)
        seen = with_turned_faces(self.engine, searched, signs, seen, self.threshold, thorough)
        faces, detailed = {}, {}
        for n, image, sure, faint in zip(pictures, searched, seen, signs, strict=True):
            larger, sure = self._with_crowd(sources[n], pictures[n], image, faint, sure)
            faces[n] = _at_full_size(sure, faint, image, larger)
            read[n] = picture = self._with_detail(sources[n], larger, faces[n])
            if isinstance(picture, Picture):
                detailed[n] = picture
        crops = iter(
            self.engine.align(
                [picture.pixels for picture in detailed.values()],
                [faces[n].moved(picture.zoom).landmarks for n, picture in detailed.items()],
            )
        )
        return [
            Found(_frame(one), one.xmp, thumbnails[n], faces[n], next(crops))
            if isinstance(one, Picture)
            else one
            for n, one in enumerate(read)
        ]

    def _working_size(self, picture: Picture) -> Image:
        zoom = working_zoom(picture.width, picture.height)
        if picture.reduced:
            zoom = min(zoom, picture.zoom[0])
        if abs(zoom / picture.zoom[0] - 1) <= 0.01:
            return picture.pixels
        size = (max(round(side * zoom), 1) for side in (picture.width, picture.height))
        return self.engine.resize(picture.pixels, *size)

    def _with_crowd(
        self, source: Source, picture: Picture, image: Image, signs: Detections, faces: Detections
    ) -> tuple[Picture, Detections]:
        """The picture and the faces of its searched image, with more of both if it has a crowd."""
        height, width = image.shape[:2]
        part = crowd.crowded_part(signs, width, height)
        if part is None or picture.width < _LEAST_GAIN * width:
            return picture, faces
        needed = _SETTLED_FOR * crowd.ZOOM * width / picture.width
        if picture.reduced and picture.zoom[0] < needed:
            (again,) = self.engine.read([source], lambda w, h: needed)
            picture = again if isinstance(again, Picture) else picture
        size, pixels = (width, height), picture.pixels
        return picture, crowd.with_crowd(self.engine, faces, part, size, pixels, self.threshold)

    def _with_detail(
        self, source: Source, picture: Picture, faces: Detections
    ) -> Picture | PhotoError:
        """The picture, with more pixels around its faces if a small one needs them."""
        if not picture.reduced or not len(faces):
            return picture
        matrices = [similarity(points) for points in faces.landmarks]
        needed = max(map(zoom_of, matrices)) / _MOST_ENLARGED
        if needed <= picture.zoom[0]:
            return picture
        corners = np.concatenate([*map(source_corners, matrices)]) / (picture.width, picture.height)
        (left, top), (right, bottom) = corners.min(0), corners.max(0)
        (again,) = self.engine.read([source], lambda w, h: needed, (left, top, right, bottom))
        return replace(picture, pixels=again.pixels) if isinstance(again, Picture) else again


def _frame(picture: Picture) -> Frame:
    return Frame(picture.width, picture.height, picture.orientation)


def _at_full_size(
    faces: Detections, faint: Detections, image: Image, picture: Picture
) -> Detections:
    zoom = picture.width / image.shape[1], picture.height / image.shape[0]
    faces = faces.moved(zoom)
    if has_regions(picture.xmp):
        faces = _with_named(faces, faint.moved(zoom), picture)
    return faces[np.argsort(faces.boxes[:, 0] + faces.boxes[:, 2], kind="stable")]


def _with_named(faces: Detections, faint: Detections, picture: Picture) -> Detections:
    """Where the photo's own metadata names a face, a faint sign of one is enough."""
    named = faint[np.array(list(named_faces(picture.xmp, _frame(picture), faint.boxes)), int)]
    missed = named[overlaps(named.boxes, faces.boxes).max(1, initial=0) < 0.2]
    return Detections.from_rows(np.concatenate([faces.rows(), missed.rows()]))
