"""From photos to what a gallery stores of them."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.errors import GalleryError, PhotoError
from facesearch.indexer.records import Box, Face, Photo
from facesearch.media.decode import Source
from facesearch.media.fingerprint import fingerprint
from facesearch.media.preview import encode_jpeg
from facesearch.media.xmp.regions import has_regions
from facesearch.model.crop import CROP
from facesearch.model.folder import Model
from facesearch.vision.cpu import CpuEngine
from facesearch.vision.embedder import Embedder, FolderEmbedder
from facesearch.vision.engine import Engine
from facesearch.vision.finder import Finder, Found
from facesearch.vision.foreign import ForeignNetwork
from facesearch.vision.quality import quality

_CROP_QUALITY = 88


class Analyser:
    def __init__(self, finder: Finder, embedder: Embedder, model: Model) -> None:
        self.finder, self.embedder, self.model = finder, embedder, model

    @classmethod
    def on(cls, engine: Engine, model: Model, device: str = "cpu", threads: int = 1) -> Analyser:
        """The device and threads are for an imported extractor, which no engine runs."""
        features: Callable[[Pixels], Floats] = engine.features
        if model.imported:
            network = ForeignNetwork(model.folder / "extractor.onnx", threads, device)
            features = partial(network.features, feed=model.imported)
        return cls(
            Finder(engine, model.detection_threshold), FolderEmbedder(model, features), model
        )

    def load(self) -> None:
        """Run both networks now, so that a fault of the model or the device shows by itself."""
        blank = np.zeros((CROP, CROP, 3), np.uint8)
        self.photos([blank])
        self.embedder.signatures(blank[None])

    def stored_signatures(self, crops: Sequence[bytes]) -> Floats:
        return self.embedder.signatures(np.stack([decode_crop(jpeg) for jpeg in crops]))

    def photo(self, source: Source) -> Photo:
        """One photo, looked at closely. Raises PhotoError."""
        found = self.finder.find(source, thorough=True)
        return _describe(found, self.embedder.signatures(found.crops))

    def photos(self, sources: Sequence[Source]) -> list[Photo | PhotoError]:
        """Many photos, whose faces go through the extractor together."""
        outcomes = list(self.finder.find_all(sources))
        crops = [one.crops for one in outcomes if isinstance(one, Found)]
        signatures = iter(self.embedder.signatures(np.concatenate(crops)) if crops else ())
        return [_describe(one, signatures) if isinstance(one, Found) else one for one in outcomes]

    def faces_at(self, source: Source, corners: Floats) -> list[Face]:
        """A face for each of (n, 4) boxes that someone has named. Raises PhotoError."""
        found = self.finder.find_at(source, corners)
        return _describe(found, self.embedder.signatures(found.crops)).faces


def load_engine(model: Model, device: str, threads: int) -> Engine:
    if device == "cpu":
        return CpuEngine(model.folder, threads)
    from facesearch.vision.cuda import CudaEngine

    return CudaEngine(model.folder, device)


def load_analyser(model: Model, device: str, threads: int) -> Analyser:
    return Analyser.on(load_engine(model, device, threads), model, device, threads)


def decode_crop(jpeg: bytes) -> Pixels:
    crop = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)
    if crop is None or crop.shape != (CROP, CROP, 3):
        raise GalleryError("a stored face is damaged; restore the gallery, or index into a new one")
    return crop


def _describe(found: Found, signatures: Iterable[Floats]) -> Photo:
    """Each face takes the next signature."""
    width, height = found.width, found.height
    faces = []
    parts = found.faces.boxes.tolist(), found.faces.landmarks, found.faces.scores.tolist()
    for box, points, score, crop, signature in zip(*parts, found.crops, signatures, strict=False):
        limits = zip(box, (width - 1, height - 1, width, height), strict=True)
        left, top, right, bottom = (min(max(round(edge), 0), most) for edge, most in limits)
        inside = Box(left, top, max(right - left, 1), max(bottom - top, 1))
        jpeg = encode_jpeg(crop, _CROP_QUALITY)
        faces.append(Face(inside, quality(points, crop, score), points, signature, jpeg))
    xmp = found.xmp if has_regions(found.xmp) else b""
    return Photo(width, height, found.orientation, fingerprint(found.thumbnail), faces, xmp)
