"""From photos to their aligned faces, at any orientation, decoding no more than they need."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.boxes import Detections, most_central, sizes
from facesearch.errors import PhotoError
from facesearch.media.decode import Source, describe
from facesearch.media.fingerprint import GRID
from facesearch.media.picture import Picture
from facesearch.media.plain_jpeg import WHOLE, Part
from facesearch.model.crop import CROP
from facesearch.vision import crowd
from facesearch.vision.align import similarity, source_corners, zoom_of
from facesearch.vision.batching import aligned_crops
from facesearch.vision.detect import propose, working_zoom
from facesearch.vision.engine import Engine, Image
from facesearch.vision.orientation import SIDEWAYS, with_turned_faces
from facesearch.vision.refine import landmarks_in, least_candidate, refine

_MOST_ENLARGED = 1.4  # A face that alignment would enlarge more is decoded again.
# JPEG shrinks by halves, so settling for a little less than is wanted can halve the work.
_SETTLED_FOR = 0.93  # which admits half of a 1080p frame
_LEAST_GAIN = 1.5  # in resolution, for a crowd to be searched again


class Subject(NamedTuple):
    """The face nearest a photo's centre."""

    crop: Pixels
    size: float  # in the photo's pixels
    landmarks: Floats


@dataclass(frozen=True)
class Found:
    """A photo's faces from left to right, in its upright, full-size pixels."""

    width: int
    height: int
    orientation: int
    xmp: bytes
    thumbnail: Pixels  # (GRID, GRID, 3)
    faces: Detections
    crops: Pixels  # (n, CROP, CROP, 3)

    def subject(self) -> Subject:
        """There must be a face."""
        nearest = most_central(self.faces.boxes, self.width, self.height)
        size = float(sizes(self.faces.boxes)[nearest])
        return Subject(self.crops[nearest], size, self.faces.landmarks[nearest])


@dataclass(frozen=True)
class _Seen:
    """A photo whose faces are placed, and not yet cut out."""

    picture: Picture  # with enough pixels for its smallest face
    searched: Image  # at the working size
    faces: Detections  # at full size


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
            raise PhotoError(found.reason, describe(source), found.transient)
        return found

    def find_all(
        self, sources: Sequence[Source], thorough: bool = False
    ) -> Iterator[Found | PhotoError]:
        return self.engine.in_batches(partial(self._batch, thorough=thorough), sources)

    def find_at(self, source: Source, corners: Floats) -> Found:
        """A face in each of these boxes, in their order, whether or not one can be seen there."""
        (picture,) = self.engine.read([source], lambda *_: CROP / sizes(corners).min())
        if isinstance(picture, PhotoError):
            raise PhotoError(picture.reason, describe(source), picture.transient)
        zoom_x, zoom_y = picture.zoom
        faces = landmarks_in(self.engine, picture.pixels, corners * ((zoom_x, zoom_y) * 2))
        faces = replace(faces.moved((1 / zoom_x, 1 / zoom_y)), boxes=corners)
        return self._cut_out([_Seen(picture, picture.pixels, faces)])[0]

    def _batch(self, sources: Sequence[Source], thorough: bool) -> list[Found | PhotoError]:
        engine, threshold = self.engine, self.threshold
        read = engine.read(sources, least_zoom)
        good = [(s, one) for s, one in zip(sources, read, strict=False) if isinstance(one, Picture)]
        searched = [self._working_size(picture) for _, picture in good]
        candidates = propose(engine, searched, min(SIDEWAYS, least_candidate(threshold)))
        upright = refine(engine, searched, candidates, threshold)
        faces = with_turned_faces(engine, searched, candidates, upright, threshold, thorough)
        seen = [
            self._see(*photo, *rest)
            for photo, *rest in zip(good, searched, candidates, faces, strict=True)
        ]
        found = iter(self._cut_out([one for one in seen if isinstance(one, _Seen)]))
        outcomes = (next(found) if isinstance(one, _Seen) else one for one in seen)
        return [next(outcomes) if isinstance(one, Picture) else one for one in read]

    def _working_size(self, picture: Picture) -> Image:
        zoom = working_zoom(picture.width, picture.height)
        if picture.reduced:
            zoom = min(zoom, picture.zoom[0])
        if abs(zoom / picture.zoom[0] - 1) <= 0.01:
            return picture.pixels
        size = (max(round(side * zoom), 1) for side in (picture.width, picture.height))
        return self.engine.resize(picture.pixels, *size)

    def _see(
        self,
        source: Source,
        picture: Picture,
        searched: Image,
        candidates: Detections,
        faces: Detections,
    ) -> _Seen | PhotoError:
        height, width = searched.shape[:2]
        part = crowd.crowded_part(candidates, width, height)
        if part is not None and picture.width >= _LEAST_GAIN * width:
            needed = _SETTLED_FOR * crowd.ZOOM * width / picture.width
            if isinstance(larger := self._with_detail(source, picture, needed), PhotoError):
                return larger
            picture, size = larger, (width, height)
            faces = crowd.with_crowd(self.engine, faces, part, size, picture.pixels, self.threshold)
        faces = faces.moved((picture.width / width, picture.height / height))
        faces = faces[np.argsort(faces.boxes[:, 0] + faces.boxes[:, 2], kind="stable")]
        if not picture.reduced or not len(faces):
            return _Seen(picture, searched, faces)
        matrices = [similarity(points) for points in faces.landmarks]
        corners = np.concatenate([*map(source_corners, matrices)]) / (picture.width, picture.height)
        (left, top), (right, bottom) = corners.min(0), corners.max(0)
        needed = max(map(zoom_of, matrices)) / _MOST_ENLARGED
        larger = self._with_detail(source, picture, needed, (left, top, right, bottom))
        return larger if isinstance(larger, PhotoError) else _Seen(larger, searched, faces)

    def _with_detail(
        self, source: Source, picture: Picture, zoom: float, part: Part = WHOLE
    ) -> Picture | PhotoError:
        """The picture at this zoom or more, at least in one part, if its file has the pixels."""
        if not picture.reduced or zoom <= picture.zoom[0]:
            return picture
        return self.engine.read([picture.again or source], lambda *_: zoom, part)[0]

    def _cut_out(self, seen: Sequence[_Seen]) -> list[Found]:
        thumbnails = self.engine.fetch(
            [self.engine.resize(one.searched, GRID, GRID) for one in seen]
        )
        landmarks = [one.faces.moved(one.picture.zoom).landmarks for one in seen]
        crops = aligned_crops(self.engine, [one.picture.pixels for one in seen], landmarks)
        return [
            Found(
                (p := one.picture).width,
                p.height,
                p.orientation,
                p.xmp,
                thumbnail,
                one.faces,
                p.colours.to_srgb(faces),
            )
            for one, thumbnail, faces in zip(seen, thumbnails, crops, strict=True)
        ]
