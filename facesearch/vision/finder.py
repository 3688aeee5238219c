"""From a photo to its aligned faces, at any orientation, decoding no more than they need."""

from dataclasses import dataclass

import cv2
import numpy as np

from facesearch.arrays import Pixels
from facesearch.vision.align import CROP, align, similarity, zoom_of
from facesearch.vision.boxes import Detections, overlaps
from facesearch.vision.decode import Picture, Source, read_photo
from facesearch.vision.detect import detect, resize, working_zoom
from facesearch.vision.runtime import Network
from facesearch.xmp.regions import Frame, has_regions, named_faces

# Detector scores. Few faces reach _SURE unless they are upright, and few things that are not
# faces reach LIKELY.
_SURE = 0.86
LIKELY = 0.72
_FAINT = 0.15
_SURER_BY = 0.05
_GLANCE = 256  # the long side at which other orientations are tried while indexing
_MOST_ENLARGED = 1.4
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


@dataclass(frozen=True)
class Found:
    """A photo's faces from left to right, in its full-size pixels."""

    picture: Picture
    searched: Pixels  # the picture at the scale at which it was searched
    faces: Detections
    crops: Pixels  # (n, CROP, CROP, 3)


@dataclass(frozen=True)
class Finder:
    detector: Network
    threshold: float

    def find(self, source: Source, thorough: bool = False) -> Found:
        """`thorough` looks for sideways faces as closely as for upright ones."""
        # JPEG shrinks by halves, so settling for a little less can halve the work.
        picture = read_photo(source, lambda w, h: 0.94 * working_zoom(w, h))
        zoom = working_zoom(picture.width, picture.height)
        if picture.reduced:
            zoom = min(zoom, picture.zoom[0])
        pixels = picture.pixels
        if abs(zoom / picture.zoom[0] - 1) > 0.01:
            size = (max(round(side * zoom), 1) for side in (picture.width, picture.height))
            pixels = resize(pixels, *size)
        to_full_size = picture.width / pixels.shape[1], picture.height / pixels.shape[0]
        faces = self._any_way_up(pixels, thorough).moved(to_full_size)
        if has_regions(picture.xmp):
            faint = detect(self.detector, pixels, _FAINT).moved(to_full_size)
            faces = _with_named(faces, faint, picture)
        faces = faces[np.argsort(faces.boxes[:, 0] + faces.boxes[:, 2], kind="stable")]

        detailed = picture
        if picture.reduced and len(faces):
            needed = max(zoom_of(similarity(points)) for points in faces.landmarks) / _MOST_ENLARGED
            if needed > picture.zoom[0]:
                detailed = read_photo(source, lambda w, h: needed)
        crops = np.empty((len(faces), CROP, CROP, 3), np.uint8)
        for crop, points in zip(crops, faces.moved(detailed.zoom).landmarks, strict=True):
            crop[:] = align(detailed.pixels, points)
        return Found(picture, pixels, faces, crops)

    def _any_way_up(self, pixels: Pixels, thorough: bool) -> Detections:
        upright = detect(self.detector, pixels, self.threshold)
        best = upright.scores.max(initial=0)
        if best >= _SURE:
            return upright
        glance = pixels
        if not thorough and (zoom := _GLANCE / max(pixels.shape)) < 1:
            glance = resize(pixels, *(max(round(side * zoom), 1) for side in pixels.shape[1::-1]))
        least = max(best + _SURER_BY, LIKELY)
        scores = [self._turned(glance, turns, least).scores.max(initial=0) for turns in _TURNS]
        if not max(scores):
            return upright
        turned = self._turned(pixels, 1 + int(np.argmax(scores)), self.threshold)
        return turned if turned.scores.max(initial=0) > best else upright

    def _turned(self, pixels: Pixels, turns: int, threshold: float) -> Detections:
        """The faces seen after quarter turns to the left, placed in the unturned picture."""
        turned = cv2.rotate(pixels, _TURNS[turns])
        faces, (height, width) = detect(self.detector, turned, threshold), turned.shape[:2]
        boxes, points = faces.boxes, faces.landmarks
        for _ in range(turns):
            boxes = boxes[:, [3, 0, 1, 2]] * (-1, 1, -1, 1) + (height, 0, height, 0)
            points = points[..., ::-1] * (-1, 1) + (height - 1, 0)
            height, width = width, height
        return Detections(boxes, points, faces.scores)


def _with_named(faces: Detections, faint: Detections, picture: Picture) -> Detections:
    """Where the photo's own metadata names a face, a faint sign of one is enough."""
    frame = Frame(picture.width, picture.height, picture.orientation)
    named = faint[np.array(list(named_faces(picture.xmp, frame, faint.boxes)), int)]
    missed = named[overlaps(named.boxes, faces.boxes).max(1, initial=0) < 0.2]
    return Detections.from_rows(np.concatenate([faces.rows(), missed.rows()]))
