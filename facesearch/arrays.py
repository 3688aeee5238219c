"""Names for the arrays that pass between stages."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# Docstrings give each array's shape. The dtypes are left open because OpenCV's and FAISS's
# stubs do not carry them through.
Pixels: TypeAlias = NDArray[Any]  # uint8 RGB, channels last
Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[Any]
