"""The peers' perceptual hashes, at their default thresholds. Needs imagededup and pdqhash."""

import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import faiss
import numpy as np
from PIL import Image

from facesearch.arrays import Pixels

_MOST_BITS = {"PHash": 10, "DHash": 10, "AHash": 10, "WHash": 10, "PDQ": 31}


def _hashes(path: Path) -> list[Pixels]:
    # Its CNN, which is not measured here, would import torchvision.
    for name in ("imagededup.methods.cnn", "imagededup.utils.models"):
        sys.modules.setdefault(name, Mock())
    import pdqhash
    from imagededup import methods

    picture = Image.open(path).convert("RGB")
    picture.thumbnail((512, 512))  # as PDQ's own tools do
    pixels = np.asarray(picture)
    hashers = (getattr(methods, name)(verbose=False) for name in list(_MOST_BITS)[:-1])
    codes = [bytes.fromhex(hasher.encode_image(image_array=pixels)) for hasher in hashers]
    return [
        *(np.frombuffer(code, np.uint8) for code in codes),
        np.packbits(pdqhash.compute(pixels)[0]),
    ]


def hash_pairs(paths: Sequence[Path]) -> Iterator[tuple[str, set[frozenset[Path]]]]:
    """Each hash's name, and the pairs that it calls duplicates."""
    with ProcessPoolExecutor() as pool:
        columns = zip(*pool.map(_hashes, paths, chunksize=64), strict=True)
    for (name, most), codes in zip(_MOST_BITS.items(), map(np.array, columns), strict=True):
        index = faiss.IndexBinaryFlat(8 * codes.shape[1])
        index.add(codes)
        ends, _, found = index.range_search(codes, most + 1)
        asked = np.repeat(np.arange(len(paths)), np.diff(ends).astype(int))
        yield (
            name,
            {
                frozenset((paths[a], paths[b]))
                for a, b in zip(asked.tolist(), found.tolist(), strict=True)
                if a < b
            },
        )
