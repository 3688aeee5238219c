"""From an ONNX file to a model folder, with the shipped detector."""

import shutil
from itertools import product
from pathlib import Path

import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.errors import FaceSearchError, ModelError
from facesearch.importing import examples, scores
from facesearch.model.crop import CROP
from facesearch.model.folder import (
    DEFAULT_MODEL,
    PIXEL_RANGES,
    Feed,
    Model,
    save_scoring,
    update_manifest,
)
from facesearch.progress import Progress
from facesearch.results import Imported
from facesearch.signatures import Signatures
from facesearch.vision.analyser import load_analyser
from facesearch.vision.foreign import ForeignNetwork
from facesearch.vision.recogniser import Recogniser
from facesearch.vision.runtime import cores
from facesearch.writing import appearing

_FEEDS = [Feed(*one) for one in product(("RGB", "BGR"), PIXEL_RANGES)]
_FACES_TO_TRY = 240
_FACES_AT_ONCE = 128
_WIDTHS = range(16, 4097)
_LEAST_SEPARATION = 0.4  # of the shipped model's
_KEPT = "detector.onnx", "detector.safetensors", "LICENSE"


def import_model(
    file: Path,
    out: Path,
    people: Path | None,
    signatures: Signatures,
    recogniser: Recogniser,
    progress: Progress,
) -> Imported:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise FaceSearchError(f"{out} is not an empty folder; choose another --out")
    network = ForeignNetwork(file, cores(), recogniser.device)
    width = network.features(np.zeros((2, CROP, CROP, 3), np.uint8), _FEEDS[0]).shape[1]
    if width not in _WIDTHS:
        raise ModelError(f"{file} is no face recogniser: it gives {width} numbers for a face")
    shipped = Model.load(DEFAULT_MODEL)
    analyser = load_analyser(shipped, recogniser.device, cores())
    found = (
        examples.from_folder(people, analyser.finder, progress)
        if people
        else examples.from_gallery(signatures)
    )
    known = analyser.embedder.signatures(found.crops)

    tried, merits = slice(_FACES_TO_TRY), {}
    for done, feed in enumerate(_FEEDS, 1):
        features = np.nan_to_num(network.features(found.crops[tried], feed), posinf=0, neginf=0)
        merits[feed] = scores.separation(features, found.people[tried])
        progress("Trying pixel scales", done, len(_FEEDS))
    feed = max(_FEEDS, key=merits.__getitem__)
    if merits[feed] < _LEAST_SEPARATION * scores.separation(known[tried], found.people[tried]):
        raise ModelError(f"{file} is no face recogniser: it does not tell people apart")

    scoring = scores.fit(_features(network, found.crops, feed, progress), found, shipped, known)
    try:
        _write(out, file, feed, scoring, shipped)
    except OSError as error:
        raise FaceSearchError(f"cannot write {out}: {error.strerror}") from error
    return Imported(out, width, *feed, len(found.apart), len(found.people))


def _features(network: ForeignNetwork, crops: Pixels, feed: Feed, progress: Progress) -> Floats:
    parts = []
    for start in range(0, len(crops), _FACES_AT_ONCE):
        parts.append(network.features(crops[start : start + _FACES_AT_ONCE], feed))
        progress("Fitting the scores", start + len(parts[-1]), len(crops))
    return np.concatenate(parts)


def _write(out: Path, file: Path, feed: Feed, scoring: scores.Scoring, shipped: Model) -> None:
    with appearing(out) as draft:
        for name in _KEPT:
            shutil.copyfile(shipped.folder / name, draft / name)
        shutil.copyfile(file, draft / "extractor.onnx")
        threshold = shipped.detection_threshold
        update_manifest(
            draft,
            detection_threshold=threshold,
            input_side=CROP,
            add_mirror=False,
            imported=feed._asdict(),
        )
        save_scoring(
            draft, scoring.projection, scoring.bayesian, scoring.calibration, scoring.cosines
        )
