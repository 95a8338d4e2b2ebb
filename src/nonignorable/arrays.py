"""Names for array types."""

from typing import Any

from numpy.typing import NDArray

Floats = NDArray[Any]
Integers = NDArray[Any]
Mask = NDArray[Any]
