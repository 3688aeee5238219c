"""The model folder. Its files hold numbers and graphs only, so loading one runs no code from it.

model.json                  the manifest: format, id, detection threshold, the extractor's input
{detector,extractor}.onnx   for CPUs
{detector,extractor}.safetensors   half precision, for GPUs and further training
scoring.safetensors         PCA, Joint Bayesian and calibration

An imported extractor is only in ONNX, as its makers gave it. The manifest says how it is fed.
"""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from facesearch.arrays import Floats
from facesearch.errors import ModelError
from facesearch.model.crop import CROP
from facesearch.model.joint_bayesian import JointBayesian
from facesearch.model.scoring import MOST_POOLED, Calibration, Cosines, Projection

FORMAT = 3
_FORMAT_1_INPUT_SIDE = 80  # That format's manifest does not give it.
DEFAULT_MODEL = Path(__file__).resolve().parent.parent / "weights"
FILES = (
    "detector.safetensors",
    "extractor.safetensors",
    "detector.onnx",
    "extractor.onnx",
    "scoring.safetensors",
    "LICENSE",
    "model.json",
)
_PARTS = {"projection": Projection, "bayesian": JointBayesian, "calibration": Calibration}
PIXEL_RANGES: dict[str, tuple[Any, Any]] = {  # each one's mean and deviation, in levels
    "-1..1": (127.5, 127.5),
    "0..1": (0, 255),
    "0..255": (0, 1),
    "-128..127": (127.5, 1),
    "ImageNet": ((123.675, 116.28, 103.53), (58.395, 57.12, 57.375)),
}


class Feed(NamedTuple):
    """How an imported extractor takes its pixels."""

    channels: str  # "RGB" or "BGR"
    pixels: str  # one of PIXEL_RANGES


@dataclass(frozen=True)
class Model:
    folder: Path
    id: str  # changes whenever signatures or their scores do
    detection_threshold: float
    cosines: Cosines
    projection: Projection
    bayesian: JointBayesian
    calibration: Calibration
    imported: Feed | None = None

    @classmethod
    def load(cls, folder: Path) -> Model:
        try:
            manifest = read_manifest(folder)
            if manifest["format"] not in range(1, FORMAT + 1):
                raise ModelError(f"{folder} is a model from a newer release; upgrade facesearch")
            if not isinstance(manifest["add_mirror"], bool):
                raise ValueError("add_mirror is neither true nor false")
            if manifest["input_side"] not in range(2, CROP + 1, 2):
                raise ValueError(f"input_side is not an even number up to {CROP}")
            fields: dict[str, dict[str, Any]] = {part: {} for part in _PARTS}
            for key, array in safetensors.numpy.load_file(folder / "scoring.safetensors").items():
                part, name = key.split(".")
                fields[part][name] = array
            parts: dict[str, Any] = {part: kind(**fields[part]) for part, kind in _PARTS.items()}
            cosines = Cosines(**{k: float(v) for k, v in dict(manifest.get("cosines", {})).items()})
            threshold = float(manifest["detection_threshold"])
            feed = Feed(**manifest["imported"]) if "imported" in manifest else None
            if feed and feed.pixels not in PIXEL_RANGES:
                raise ValueError(f"its pixels' range is not one of {', '.join(PIXEL_RANGES)}")
            return cls(folder, str(manifest["id"]), threshold, cosines, **parts, imported=feed)
        except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
            raise ModelError(f"{folder} is not a whole model folder: {error}") from error

    @property
    def width(self) -> int:
        """Of a signature."""
        return len(self.bayesian.mean)

    def compare(self, person: Floats, faces: Floats) -> tuple[Floats, Floats]:
        """The (m,) scores and evidence of (m, d) faces, given (n, d) faces of one person."""
        bayesian, pooled = self.bayesian, min(len(person), MOST_POOLED)
        mean = bayesian.project(person).mean(0, keepdims=True)
        scores = bayesian.set_scores(mean, pooled, bayesian.project(faces), 1)[0]
        cosines = (person @ faces.T).max(0)
        return scores, self.weigh(scores, cosines, self.hubness(person).mean(), pooled)

    def compare_all(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        """The (n, m) scores and evidence of each face of `a` with each of `b`."""
        scores, hubness = self.bayesian.scores(a, b), self.hubness(a)[:, None] + self.hubness(b)
        return scores, self.weigh(scores, a @ b.T, hubness / 2)

    def evidence(self, queries: Floats, faces: Floats) -> Floats:
        """(queries, faces): what `compare` gives for each query alone."""
        scores = self.bayesian.scores(queries, faces)
        return self.weigh(scores, queries @ faces.T, self.hubness(queries)[:, None])

    def weigh(self, scores: Floats, cosines: Floats, hubness: Floats, pooled: int = 1) -> Floats:
        """The evidence of scores. Hubness does not count against copies of one face."""
        return self.calibration.evidence(scores, hubness * (cosines < self.cosines.copy), pooled)

    def hubness(self, signatures: Floats) -> Floats:
        return self.projection.hubness(signatures)


def model_folder(name: str | os.PathLike[str]) -> Path:
    """The folder that a user means. `default` is the shipped one."""
    return DEFAULT_MODEL if str(name) == "default" else Path(name).expanduser().resolve()


def read_manifest(folder: Path) -> dict[str, Any]:
    return {"input_side": _FORMAT_1_INPUT_SIDE} | json.loads((folder / "model.json").read_bytes())


def update_manifest(folder: Path, **values: object) -> None:
    file = folder / "model.json"
    manifest = (read_manifest(folder) if file.exists() else {}) | {"format": FORMAT}
    file.write_text(json.dumps(manifest | values, indent=2) + "\n")


def save_scoring(
    folder: Path,
    projection: Projection,
    bayesian: JointBayesian,
    calibration: Calibration,
    cosines: Cosines | None = None,
) -> None:
    """Complete a folder that holds both networks."""
    arrays = {
        f"{part}.{name}": np.ascontiguousarray(array, np.float32)
        for part, values in zip(_PARTS, (projection, bayesian, calibration), strict=True)
        for name, array in vars(values).items()
    }
    scoring = safetensors.numpy.save(arrays)
    (folder / "scoring.safetensors").write_bytes(scoring)
    extractor = "extractor.onnx" if "imported" in read_manifest(folder) else "extractor.safetensors"
    digest = hashlib.sha256((folder / extractor).read_bytes() + scoring)
    update_manifest(folder, id=digest.hexdigest()[:16], cosines=(cosines or Cosines())._asdict())
