"""The seeded inputs of a row: the same SplitMix64 sequence as `Bench` draws in Rust."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


def empty(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Array:
    """Zeros that start on a cache line, so that no rival's vector loads are split."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class Inputs:
    def __init__(self) -> None:
        self.drawn = 0

    def uniform(
        self, shape: tuple[int, ...], low: float, high: float, dtype: DTypeLike = np.float32
    ) -> Array:
        first, self.drawn = self.drawn + 1, self.drawn + math.prod(shape)
        bits = np.arange(first, self.drawn + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
        fractions = ((bits ^ (bits >> 31)) >> 11) / 2.0**53
        values = empty(shape, dtype)
        values[...] = (low + (high - low) * fractions).reshape(shape)
        return values

    def floats(self, *shape: int) -> Array:
        return self.uniform(shape, -1, 1)

    def integer(self, low: int, high: int) -> int:
        return int(self.uniform((), low, high, np.int64))

    def image(self, height: int = 1080, width: int = 1920) -> Array:
        return self.uniform((height, width, 3), 0, 256, np.uint8)
