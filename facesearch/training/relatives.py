"""Made-up relatives, from the signatures of unrelated people.

No training set here says who is related. A made-up relative keeps one real person's changes from
photo to photo, around an identity that has been moved toward another's.
"""

import numpy as np

from facesearch.arrays import Floats, Ints
from facesearch.model.maths import group_means, unit

# The cosine between two relatives' identities: its mean and deviation. Siblings, and parents and
# children, share half of their genes, and a face is not all inherited.
RESEMBLANCE = 0.35, 0.12
_MOST_RESEMBLANCE = 0.7


def resemblances(count: int, rng: np.random.Generator) -> Floats:
    return rng.normal(*RESEMBLANCE, count).clip(0, _MOST_RESEMBLANCE)


def moved_toward(signatures: Floats, people: Ints, targets: Floats, cosines: Floats) -> Floats:
    """Each person's faces, with their identity at `cosines[person]` to `targets[person]`."""
    means, targets = group_means(signatures, people), unit(targets)
    own = unit(means - np.vecdot(means, targets)[:, None] * targets)
    mixed = cosines[:, None] * targets + np.sqrt(1 - cosines**2)[:, None] * own
    shifts = np.linalg.norm(means, axis=1, keepdims=True) * mixed - means
    return unit(signatures + shifts[people]).astype(np.float32)
