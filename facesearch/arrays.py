"""Names for the arrays that pass between stages."""

from typing import Any

from numpy.typing import NDArray

# Docstrings give each array's shape. The dtypes are left open because OpenCV's and FAISS's
# stubs do not carry them through.
type Pixels = NDArray[Any]  # uint8 RGB, channels last
type Floats = NDArray[Any]
type Ints = NDArray[Any]
type Mask = NDArray[Any]
