"""From photos to what a gallery stores of them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.errors import GalleryError, PhotoError
from facesearch.model.folder import Model
from facesearch.vision.align import CROP, view
from facesearch.vision.decode import Source
from facesearch.vision.finder import Finder, Found
from facesearch.vision.fingerprint import fingerprint
from facesearch.vision.quality import quality
from facesearch.vision.runtime import Network, load_network
from facesearch.xmp.regions import Frame, named_faces
from indexer.records import Box, Face, Photo

_CROP_QUALITY = 88


def extract(network: Network, crops: Pixels, batch: int = 16) -> Floats:
    """The features of (n, CROP, CROP, 3) crops, n > 0: each face's added to its mirror's."""
    parts = []
    for start in range(0, len(crops), batch):
        faces = view(crops[start : start + batch])
        both = np.stack([*faces, *(cv2.flip(face, 1) for face in faces)])
        parts.append(network(both).reshape(2, len(faces), -1).sum(0))
    return np.concatenate(parts)


def encode_jpeg(pixels: Pixels, quality: int = _CROP_QUALITY) -> bytes:
    options = (cv2.IMWRITE_JPEG_QUALITY, quality)
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def _decode_crop(jpeg: bytes) -> Pixels:
    crop = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)
    if crop is None or crop.shape != (CROP, CROP, 3):
        raise GalleryError("a stored face is damaged; restore the gallery, or index into a new one")
    return crop


class Analyser:
    """Each network is loaded when it is first needed."""

    def __init__(self, model: Model, device: str, threads: int) -> None:
        self._model = model
        self._device = device
        self._threads = threads

    @cached_property
    def finder(self) -> Finder:
        detector = load_network(self._model.folder, "detector", self._device, self._threads)
        return Finder(detector, self._model.detection_threshold)

    @cached_property
    def _extractor(self) -> Network:
        return load_network(self._model.folder, "extractor", self._device, self._threads)

    def load(self) -> tuple[Finder, Network]:
        """Load both networks now, so that a fault of the model is not blamed on a photo."""
        return self.finder, self._extractor

    def signatures(self, crops: Pixels) -> Floats:
        """The (n, 180) signatures of (n, CROP, CROP, 3) crops."""
        if not len(crops):
            return np.zeros((0, len(self._model.bayesian.mean)), np.float32)
        features = extract(self._extractor, crops, 16 if self._device == "cpu" else 2048)
        return self._model.projection.signatures(features)

    def stored_signatures(self, crops: Sequence[bytes]) -> Floats:
        return self.signatures(np.stack([_decode_crop(jpeg) for jpeg in crops]))

    def photo(self, source: Source) -> Photo:
        """One photo, looked at closely. Raises PhotoError."""
        found = self.finder.find(source, thorough=True)
        return _sign(_describe(found), self.signatures(found.crops))

    def photos(self, sources: Sequence[Source]) -> list[Photo | PhotoError]:
        """Many photos, whose faces go through the extractor together."""
        outcomes: list[Photo | PhotoError] = []
        crops = [np.zeros((0, CROP, CROP, 3), np.uint8)]
        for source in sources:
            try:
                found = self.finder.find(source)
            except PhotoError as error:
                outcomes.append(PhotoError(error.reason, passing=error.passing))
            else:
                outcomes.append(_describe(found))
                crops.append(found.crops)
                del found  # the next photo may need the memory
        signatures = iter(self.signatures(np.concatenate(crops)))
        return [_sign(one, signatures) if isinstance(one, Photo) else one for one in outcomes]


def _describe(found: Found) -> Photo:
    """Everything but the signatures."""
    width, height = found.picture.width, found.picture.height
    corners = found.faces.boxes.round().clip(0, (width - 1, height - 1, width, height)).astype(int)
    corners[:, 2:] = np.maximum(corners[:, 2:] - corners[:, :2], 1)
    parts = corners.tolist(), found.faces.landmarks, found.faces.scores.tolist(), found.crops
    faces = [
        Face(Box(*box), quality(points, crop, score), points, np.empty(0), encode_jpeg(crop))
        for box, points, score, crop in zip(*parts, strict=True)
    ]
    picture, boxes = found.picture, found.faces.boxes
    names = named_faces(picture.xmp, Frame(width, height, picture.orientation), boxes)
    return Photo(width, height, picture.orientation, fingerprint(found.searched), faces, names)


def _sign(photo: Photo, signatures: Iterable[Floats]) -> Photo:
    """Give each face the next signature."""
    pairs = zip(photo.faces, signatures, strict=False)
    return replace(photo, faces=[replace(face, signature=signature) for face, signature in pairs])
