"""How fast this machine streams memory, which bounds the rows that do little else.

A row must pass at least once over the bytes it touches. Caches make the speed of that depend on the amount,
so it is measured at each row's own. Writing costs more than reading, so a row that mostly writes stays well
short of this limit.
"""

import functools
from collections.abc import Callable

import numba
import numpy as np
from numba import prange

from inputs import Array, empty
from timing import interleave


def read(x: Array) -> object:
    """Reads four streams at once, which keeps more misses in flight than one does."""
    total = np.float32(0)
    for part in prange(len(x)):
        for i in range(x.shape[2]):
            total += x[part, 0, i] + x[part, 1, i] + x[part, 2, i] + x[part, 3, i]
    return total


def combine(x: Array) -> None:
    for part in prange(len(x)):
        a, b, c, d = x[part, 0], x[part, 1], x[part, 2], x[part, 3]
        for i in range(len(a)):
            a[i] = b[i] + c[i] + d[i]


@functools.cache
def compiled() -> list[Callable[[Array], object]]:
    ways = {False, numba.get_num_threads() > 1}
    return [
        numba.njit(loop, parallel=parallel, fastmath=True) for loop in (read, combine) for parallel in ways
    ]


def seconds_to_stream(size: int, seconds_each: float) -> float:
    """The least time in which a loop passed once over `size` bytes."""
    parts = numba.get_num_threads()
    x = empty((parts, 4, size // (parts * 256) * 16))
    x[...] = 1
    calls: list[Callable[[], object]] = [functools.partial(pattern, x) for pattern in compiled()]
    for call in calls:
        call()
    return min(interleave(calls, seconds_each)) * size / x.nbytes
