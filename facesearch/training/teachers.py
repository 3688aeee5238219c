"""The models that label training data: where the faces are, and whom they resemble."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.boxes import Detections
from facesearch.errors import ModelError
from facesearch.model.folder import DEFAULT_MODEL, Feed, Model
from facesearch.model.maths import unit
from facesearch.vision.cpu import CpuEngine
from facesearch.vision.detect import detect
from facesearch.vision.foreign import ForeignNetwork

_THRESHOLD = 0.5


def load_yunet(file: Path, threshold: float) -> cv2.FaceDetectorYN:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # it warns of its own defaults
    try:
        return cv2.FaceDetectorYN.create(str(file), "", (160, 160), threshold)
    except cv2.error as error:
        raise ModelError(f"cannot load {file} as YuNet") from error


def _yunet(network: cv2.FaceDetectorYN, pixels: Pixels) -> Detections:
    network.setInputSize(pixels.shape[1::-1])
    _, found = network.detect(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
    rows: Floats = np.zeros((0, 15), np.float32) if found is None else found
    rows[:, 2:4] += rows[:, :2]
    return Detections.from_rows(np.roll(rows, 1, axis=1))


class Labeller:
    """Boxes and landmarks from a YuNet ONNX file, or with None, from the shipped detector."""

    def __init__(self, yunet: Path | None) -> None:
        self.file = yunet or DEFAULT_MODEL / "detector.onnx"
        self.detect: Callable[[Pixels], Detections]
        if yunet:
            self.detect = partial(_yunet, load_yunet(yunet, _THRESHOLD))
        else:
            engine = CpuEngine(DEFAULT_MODEL)
            self.detect = lambda pixels: detect(engine, [pixels], _THRESHOLD)[0]

    def detect_portrait(self, pixels: Pixels) -> Detections:
        """Faces that take up much of the picture. YuNet misses tight crops without a border."""
        height, width = pixels.shape[:2]
        zoom = 128 / max(height, width)
        w, h = max(round(width * zoom), 1), max(round(height * zoom), 1)
        how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        canvas = np.zeros((160, 160, 3), np.uint8)
        canvas[16 : 16 + h, 16 : 16 + w] = cv2.resize(pixels, (w, h), interpolation=how)
        return self.detect(canvas).moved((width / w, height / h), -16)


class Teacher(Protocol):
    digest: bytes

    def signatures(self, crops: Pixels) -> Floats:
        """Unit signatures (n, d) of aligned crops."""
        ...


class OwnTeacher:
    """A model folder's features, which keep a fine-tuned model near what it knew."""

    def __init__(self, folder: Path) -> None:
        self._engine = CpuEngine(folder)
        self.digest = Model.load(folder).id.encode()

    def signatures(self, crops: Pixels) -> Floats:
        return unit(self._engine.features(crops))


class OnnxTeacher:
    """Signatures from an ONNX face model that takes 112×112 RGB scaled to −1…1."""

    def __init__(self, path: Path) -> None:
        self._network = ForeignNetwork(path, 1)
        self.digest = hashlib.sha256(path.read_bytes()).digest()

    def signatures(self, crops: Pixels) -> Floats:
        return unit(self._network.features(crops, Feed("RGB", "-1..1")))
