"""Runs another maker's ONNX recogniser, which takes faces in the usual 112 px frame."""

from pathlib import Path

import cv2
import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.errors import ModelError
from facesearch.model.folder import PIXEL_RANGES, Feed
from facesearch.text import first_line
from facesearch.vision.align import STANDARD_TO_CROP
from facesearch.vision.runtime import onnx_session

SIDE = 112
_FACES_AT_ONCE = {"cpu": 8, "cuda": 128}
_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


def standard_faces(crops: Pixels) -> Pixels:
    """(n, SIDE, SIDE, 3), from the gallery's aligned crops."""
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return np.stack([cv2.warpAffine(c, STANDARD_TO_CROP, (SIDE, SIDE), flags=flags) for c in crops])


class ForeignNetwork:
    def __init__(self, file: Path, threads: int, device: str = "cpu") -> None:
        self._file, self._session = file, onnx_session(file, threads, device)
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type not in _TYPES:
            raise self._refusal("it does not take one picture")
        self._input = inputs[0]
        batch, *shape = (
            size if isinstance(size, int) and size > 0 else None for size in inputs[0].shape
        )
        self._channels_last = shape[-1] == 3
        wanted = (SIDE, SIDE, 3) if self._channels_last else (3, SIDE, SIDE)
        if any(size not in (None, need) for size, need in zip(shape, wanted, strict=True)):
            raise self._refusal(f"it takes {'×'.join(str(size or 'any') for size in shape)}")
        self._batch = 1 if batch else _FACES_AT_ONCE[device]

    def features(self, crops: Pixels, feed: Feed) -> Floats:
        """(n, width), of n > 0 aligned crops."""
        starts = range(0, len(crops), self._batch)
        return np.concatenate([self._run(crops[n : n + self._batch], feed) for n in starts])

    def _run(self, crops: Pixels, feed: Feed) -> Floats:
        faces = standard_faces(crops)[..., :: -1 if feed.channels == "BGR" else 1]
        mean, deviation = (np.array(one, np.float32) for one in PIXEL_RANGES[feed.pixels])
        scaled = (faces - mean) / deviation
        scaled = scaled if self._channels_last else scaled.transpose(0, 3, 1, 2)
        given = np.ascontiguousarray(scaled, _TYPES[self._input.type])
        try:
            output = np.squeeze(self._session.run(None, {self._input.name: given})[0])
        except MemoryError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise self._refusal(first_line(error)) from error
        if output.ndim != 1 + (len(crops) > 1):
            raise self._refusal("it does not give one vector for each face")
        return output.reshape(len(crops), -1).astype(np.float32)

    def _refusal(self, cause: str) -> ModelError:
        return ModelError(f"{self._file} is no recogniser of {SIDE}×{SIDE} faces: {cause}")
