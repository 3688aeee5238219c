"""From photos to what a gallery stores of them."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.errors import GalleryError, PhotoError
from facesearch.model.folder import Model
from facesearch.vision.align import CROP
from facesearch.vision.decode import Source
from facesearch.vision.engine import Engine
from facesearch.vision.finder import Finder, Found
from facesearch.vision.fingerprint import fingerprint
from facesearch.vision.quality import quality
from facesearch.xmp.regions import named_faces
from indexer.records import Box, Face, Photo

_CROP_QUALITY = 88


def encode_jpeg(pixels: Pixels, quality: int = _CROP_QUALITY) -> bytes:
    options = (cv2.IMWRITE_JPEG_QUALITY, quality)
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def _decode_crop(jpeg: bytes) -> Pixels:
    crop = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)
    if crop is None or crop.shape != (CROP, CROP, 3):
        raise GalleryError("a stored face is damaged; restore the gallery, or index into a new one")
    return crop


class Analyser:
    def __init__(self, model: Model, engine: Engine) -> None:
        self._model = model
        self.finder = Finder(engine, model.detection_threshold)

    def signatures(self, crops: Pixels) -> Floats:
        """The (n, 180) signatures of (n, CROP, CROP, 3) crops."""
        if not len(crops):
            return np.zeros((0, len(self._model.bayesian.mean)), np.float32)
        return self._model.projection.signatures(self.finder.engine.features(crops))

    def stored_signatures(self, crops: Sequence[bytes]) -> Floats:
        return self.signatures(np.stack([_decode_crop(jpeg) for jpeg in crops]))

    def photo(self, source: Source) -> Photo:
        """One photo, looked at closely. Raises PhotoError."""
        found = self.finder.find(source, thorough=True)
        return _describe(found, self.signatures(found.crops))

    def photos(self, sources: Sequence[Source]) -> list[Photo | PhotoError]:
        """Many photos, whose faces go through the extractor together."""
        outcomes = list(self.finder.find_all(sources))
        crops = [one.crops for one in outcomes if isinstance(one, Found)]
        signatures = iter(self.signatures(np.concatenate(crops)) if crops else ())
        return [_describe(one, signatures) if isinstance(one, Found) else one for one in outcomes]


def _describe(found: Found, signatures: Iterable[Floats]) -> Photo:
    """Each face takes the next signature."""
    width, height = found.frame.width, found.frame.height
    faces = []
    parts = found.faces.boxes.tolist(), found.faces.landmarks, found.faces.scores.tolist()
    for box, points, score, crop, signature in zip(*parts, found.crops, signatures, strict=False):
        limits = zip(box, (width - 1, height - 1, width, height), strict=True)
        left, top, right, bottom = (min(max(round(edge), 0), most) for edge, most in limits)
        inside = Box(left, top, max(right - left, 1), max(bottom - top, 1))
        faces.append(
            Face(inside, quality(points, crop, score), points, signature, encode_jpeg(crop))
        )
    names = named_faces(found.xmp, found.frame, found.faces.boxes)
    return Photo(width, height, found.frame.orientation, fingerprint(found.thumbnail), faces, names)
