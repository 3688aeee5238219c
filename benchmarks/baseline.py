"""The tuned OpenCV baseline: a process a core, reduced decoding, YuNet, and EdgeFace in batches.
HEIC goes through libheif.

It stores nothing. `speed` runs it, with the arguments PHOTOS YUNET EDGEFACE PROCESSES.
"""

import sys
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime
from PIL import Image

LONG_SIDE = 1024
TEMPLATE = np.array([[38.3, 51.7], [73.5, 51.5], [56.0, 71.7], [41.5, 92.4], [70.7, 92.2]])
REDUCED = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}
_models: list[Any] = []


def load(yunet: str, edgeface: str) -> None:
    cv2.setNumThreads(1)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    _models.append(cv2.FaceDetectorYN.create(yunet, "", (320, 320), 0.7))
    _models.append(onnxruntime.InferenceSession(edgeface, options))


def decode(path: str) -> Any:
    if path.endswith(".heic"):
        import pillow_heif

        pillow_heif.options.DECODE_THREADS = 1
        return np.asarray(pillow_heif.open_heif(path, bgr_mode=True))
    with Image.open(path) as header:
        times = max(header.size) / (0.94 * LONG_SIDE)
    return cv2.imread(path, next((v for k, v in REDUCED.items() if k <= times), cv2.IMREAD_COLOR))


def analyse(paths: list[str]) -> int:
    detector, extractor = _models
    crops = []
    for path in paths:
        pixels = decode(path)
        if (zoom := LONG_SIDE / max(pixels.shape)) < 1:
            pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom)
        detector.setInputSize(pixels.shape[1::-1])
        rows = detector.detect(pixels)[1]
        for row in () if rows is None else rows:
            matrix = cv2.estimateAffinePartial2D(
                row[4:14].reshape(5, 2), TEMPLATE, method=cv2.LMEDS
            )[0]
            crops.append(cv2.warpAffine(pixels, matrix, (112, 112)))
    for start in range(0, len(crops), 8):
        batch = cv2.dnn.blobFromImages(
            crops[start : start + 8], 1 / 127.5, (112, 112), (127.5,) * 3, True
        )
        extractor.run(None, {extractor.get_inputs()[0].name: batch})
    return len(crops)


def main(folder: str, yunet: str, edgeface: str, processes: str) -> None:
    paths = sorted(str(p) for p in Path(folder).rglob("*") if p.suffix in (".jpg", ".heic"))
    with get_context("fork").Pool(int(processes), load, (yunet, edgeface)) as pool:
        faces = sum(
            pool.imap_unordered(analyse, [paths[n : n + 16] for n in range(0, len(paths), 16)])
        )
    print(f"the baseline found {faces} faces", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
