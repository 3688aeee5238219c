"""The first two conditions for removing a resaved copy: it was made from the keeper, and it holds
nothing that the keeper lacks. `paths` has the third: nothing depends on it being there.

Each function gives the reason why its condition is not shown, or None.
"""

import cv2
import numpy as np
import simplejpeg

from facesearch.arrays import Pixels
from facesearch.duplicates import lineage
from facesearch.duplicates.version import Version
from facesearch.media.orientation import to_stored

TURNED = "it is turned, and either way up may be the right one"
_NOT_SHOWN = "its pixels do not show that it was made from the keeper"
# The least ratio of two JPEGs' steps. Nearer than this, each could be made from the other.
_PLAINLY_COARSER = 1.2


def origin_doubt(copy: Version, keeper: Version, pixels: Pixels, source: Pixels) -> str | None:
    """For two upright versions of one whole picture. `pixels` and `source` are theirs."""
    kind, steps = copy.coarse.format, copy.facts.steps
    if keeper.coarse.format == "RAW":
        return "the keeper is camera RAW"
    if (pixels.shape[1::-1], source.shape[1::-1]) != (copy.size, keeper.size):
        return "it or the keeper is too large to compare in full"
    if np.greater(copy.size, keeper.size).any():
        return "it is the larger, so it may be the original"
    if copy.size == keeper.size:
        if kind != keeper.coarse.format:
            return "it is in another format at the same size, so either may be the original"
        if np.array_equal(pixels, source):
            return None
        if steps is None or keeper.facts.steps is None:
            return _NOT_SHOWN
        if np.exp(np.log(steps / keeper.facts.steps).mean()) < _PLAINLY_COARSER:
            return "it is not plainly more compressed, so either may be the original"
    if copy.coarse.truncated or (kind != "PNG" and steps is None):
        return _NOT_SHOWN

    if steps is None:
        shown = lineage.is_shrunk_from(pixels, source)
    else:
        colours, source = (to_stored(one, copy.coarse.orientation) for one in (pixels, source))
        # The luma as stored, since making RGB of it clips strong colours.
        luma = simplejpeg.decode_jpeg(copy.data, "GRAY", strict=False)[..., 0]
        source_steps = keeper.facts.steps if copy.size == keeper.size else None
        source_luma = cv2.cvtColor(source, cv2.COLOR_RGB2GRAY)
        shown = lineage.is_compressed_from(luma, colours, steps, source_luma, source_steps)
    if shown:
        return None
    return _NOT_SHOWN + ("" if copy.size == keeper.size else ", which may be an upscale")


def loss(copy: Version, keeper: Version) -> str | None:
    kinds = sorted({item.kind for item in copy.facts.items - keeper.facts.items})
    lacking = f"it has {' and '.join(kinds)} that the keeper lacks" if kinds else None
    return copy.facts.irreplaceable or lacking
