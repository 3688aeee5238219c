"""Faces of people who do not exist, each blended from two real ones and labelled by the teacher.

A student that sees the same faces many times learns them by heart. These are new to it.
"""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from facesearch.arrays import Floats, Ints, Pixels
from facesearch.model.crop import CROP
from facesearch.model.maths import unit
from facesearch.training.crops import SHARD
from facesearch.training.teachers import Teacher


def _ramp(row: float, rows: float) -> Floats:
    return 1 / (1 + np.exp((np.arange(CROP) - row) / rows))


# The first face's share of each row of the crop: an even mix, or its eyes over the other's mouth.
_SHARES = [
    np.repeat(share, CROP).reshape(CROP, CROP).astype(np.float32)
    for share in (np.full(CROP, 0.5), _ramp(52, 3), _ramp(62, 2.5), 0.25 + 0.5 * _ramp(52, 4))
]
KINDS_OF_BLEND = len(_SHARES)


def blend(first: Pixels, second: Pixels, kind: int) -> Pixels:
    """The second face takes the first's mean colour, so that no seam shows."""
    gains = np.divide(
        *(np.add(cv2.mean(face[32:76, 28:68])[:3], 8) for face in (first, second))
    ).clip(0.5, 2)
    share = _SHARES[kind]
    return cv2.blendLinear(first, cv2.transform(second, np.diag(gains)), share, 1 - share)


class Blends:
    """Only each blend's recipe and signature are cached. Its pixels are made when asked for."""

    def __init__(
        self,
        read: Callable[[Ints], list[Pixels]],
        sources: Ints,
        teacher: Teacher,
        cache: Path,
        threads: int,
    ) -> None:
        """One blend for each of `sources`, which are positions that `read` takes."""
        self._read = read

        def shard(chosen: Ints) -> dict[str, Floats]:
            faces = read(chosen)
            key = hashlib.sha256(teacher.digest + chosen.tobytes() + faces[0].tobytes())
            file = cache / f"blends-{key.hexdigest()[:16]}.npz"
            if not file.exists():
                others, kinds = partners(faces), [n % KINDS_OF_BLEND for n in range(len(faces))]
                made = map(blend, faces, (faces[n] for n in others), kinds, strict=True)
                np.savez(
                    partial := file.with_suffix(".partial.npz"),
                    recipes=np.column_stack([chosen, chosen[others], kinds]),
                    signatures=teacher.signatures(np.stack(list(made))).astype(np.float16),
                )
                partial.replace(file)
            return dict(np.load(file))

        with ThreadPoolExecutor(threads) as pool:
            shards = list(pool.map(shard, np.split(sources, range(SHARD, len(sources), SHARD))))
        self._recipes = np.concatenate([one["recipes"] for one in shards])
        self.signatures = np.concatenate([one["signatures"] for one in shards]).astype(np.float32)

    def __getitem__(self, index: int) -> Pixels:
        first, second = self._read(self._recipes[index, :2])
        return blend(first, second, self._recipes[index, 2])


def partners(faces: list[Pixels]) -> Ints:
    """For each face, one of the four others whose pose and light are most like its own."""
    small = [cv2.resize(f[16:88, 12:84], (12, 12), interpolation=cv2.INTER_AREA) for f in faces]
    grey = np.mean(small, 3, np.float32).reshape(len(faces), -1)
    shapes = unit(grey - grey.mean(1, keepdims=True))
    likeness = shapes @ shapes.T
    likeness[likeness > 0.999] = -1  # itself
    places = np.random.default_rng(0).integers(min(4, len(faces)), size=len(faces))
    return np.argpartition(-likeness, np.unique(places))[np.arange(len(faces)), places]
