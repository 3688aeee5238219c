"""From aligned crops to signatures, which are embeddings of unit length."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from facesearch.arrays import Floats, Pixels
from facesearch.errors import ModelError
from facesearch.model.folder import Model


class Embedder(Protocol):
    @property
    def id(self) -> str:
        """Signatures are compared only with others of the same id."""
        ...

    @property
    def width(self) -> int: ...

    def signatures(self, crops: Pixels) -> Floats:
        """(n, width), of (n, CROP, CROP, 3) crops."""
        ...


@dataclass(frozen=True)
class FolderEmbedder:
    """A model folder's extractor, and then its PCA."""

    model: Model
    features: Callable[[Pixels], Floats]

    @property
    def id(self) -> str:
        return self.model.id

    @property
    def width(self) -> int:
        return self.model.width

    def signatures(self, crops: Pixels) -> Floats:
        if not len(crops):
            return np.zeros((0, self.width), np.float32)
        features = self.features(crops)
        if (
            features.shape[1:] != self.model.projection.centre.shape
            or not np.isfinite(features).all()
        ):
            raise ModelError(
                f"the extractor in {self.model.folder} gives features that its PCA cannot use"
            )
        return self.model.projection.signatures(features)
