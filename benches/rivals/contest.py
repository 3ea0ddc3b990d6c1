"""The ways in which each Python library can compute one row."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax
import numba
import numexpr
import numpy as np

from inputs import Array

jax.config.update("jax_enable_x64", True)
# Handing a call to another thread only adds latency when the caller waits for it.
jax.config.update("jax_cpu_enable_async_dispatch", False)

Function = Callable[..., Any]
# Computes the row once, and returns the answer.
Call = Callable[[], Any]


@dataclass
class Contest:
    """One row. A library may enter several times, and its fastest entry counts.

    NumPy and numba functions take `(out, *inputs)`. They write to `out`, or return a new array.
    """

    out: Array
    inputs: tuple[Any, ...]
    # Whether memory, and not arithmetic, should set the pace.
    streams: bool = False
    # The bytes that the row touches, if not those of `inputs` and `out`.
    footprint: int | None = None
    # Whether the row updates `out`, instead of overwriting it.
    in_place: bool = False
    # Relative, as in the Rust harness. The default depends on the element type.
    tolerance: float | None = None
    entries: list[tuple[str, Call]] = field(default_factory=list)

    def bytes_touched(self) -> int:
        return self.footprint or sum(x.nbytes for x in (self.out, *self.inputs))

    def numpy(self, function: Function) -> None:
        self.enter("NumPy", function)

    def numexpr(self, formula: str, **operands: object) -> None:
        # Float literals are `float64` in numexpr, so constants are passed by name.
        typed = {name: np.float32(x) if isinstance(x, float) else x for name, x in operands.items()}
        out = self.out if self.out.size else None
        self.entries.append(
            ("numexpr", lambda: numexpr.evaluate(formula, typed, out=out, casting="same_kind"))
        )

    def numba(
        self, function: Function, shares: bool = True, allocate: Callable[[], Array] | None = None
    ) -> None:
        """Compiles a loop with `prange` as `range`, and if it `shares` work, also as a parallel loop."""
        for parallel in {False, shares and numba.get_num_threads() > 1}:
            compiled = numba.njit(function, parallel=parallel, fastmath=True, error_model="numpy")
            self.enter("numba", compiled, allocate)

    def jax(self, function: Function, before: Function = lambda *inputs: inputs) -> None:
        """Takes a pure function of the inputs; for a row that is in place, of `out` and the inputs.

        `before` maps the inputs on every call, outside the compiled function, where XLA cannot fuse it.
        """
        inputs = functools.partial(before, *jax.device_put(self.inputs))
        if not self.in_place:
            fresh = jax.jit(function)
            self.entries.append(("JAX", lambda: fresh(*inputs()).block_until_ready()))
        if self.out.size:
            self._enter_donating(function if self.in_place else lambda _, *xs: function(*xs), inputs)

    def _enter_donating(self, function: Function, inputs: Call) -> None:
        """Donating the previous result is how XLA is given a buffer to write to."""
        compiled = jax.jit(function, donate_argnums=0, keep_unused=True)
        result = jax.numpy.array(self.out)

        def call() -> object:
            nonlocal result
            result = compiled(result, *inputs()).block_until_ready()
            return result

        self.entries.append(("JAX", call))

    def enter(self, library: str, function: Function, allocate: Callable[[], Array] | None = None) -> None:
        """Enters a function that writes to `out`, or to a new array from `allocate`."""
        existing, inputs = self.out, self.inputs

        def call() -> object:
            out = allocate() if allocate else existing
            result = function(out, *inputs)
            return out if result is None else result

        self.entries.append((library, call))
