from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Matrix: TypeAlias = NDArray[np.float32]
_Stage: TypeAlias = Callable[[_Matrix, _Matrix], object]

# Each `x` is any object with `__dlpack__`, whose keywords differ between producers.
def softmax(x: object) -> _Matrix: ...
def clamp(x: object, low: float, high: float) -> None: ...
def apply(function: _Stage, x: object) -> _Matrix: ...
def residual(function: _Stage, x: object) -> _Matrix: ...
