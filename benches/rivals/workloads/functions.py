"""Math functions, alone and inside formulas."""

import math

import jax
import jax.numpy as jnp
import numba
import numexpr
import numpy as np
import scipy.special
from numba import prange
from numpy.typing import DTypeLike

from contest import Contest, Function
from inputs import Array, Inputs, empty

SHORT = 1 << 16
LONG = 1 << 20
# NumPy makes a pass for each operator. Blocks of this many elements keep those passes in cache.
BLOCK = 1 << 14
RATE, SIGMA = 0.05, 0.2


def unary(inputs: Inputs, name: str, low: float, high: float, dtype: DTypeLike = np.float32) -> Contest:
    function = getattr(np, name)

    def loop(out: Array, x: Array) -> None:
        for i in prange(len(x)):
            out[i] = function(x[i])

    x = inputs.uniform((SHORT,), low, high, dtype)
    contest = Contest(empty(x.shape, dtype), (x,))
    contest.numpy(lambda out, x: function(x, out))
    contest.numexpr(f"{name}(x)", x=x)
    contest.numba(loop)
    contest.jax(getattr(jnp, name))
    return contest


def exp(inputs: Inputs) -> Contest:
    return unary(inputs, "exp", -10, 10)


def log(inputs: Inputs) -> Contest:
    return unary(inputs, "log", 0.01, 100)


def sin(inputs: Inputs) -> Contest:
    return unary(inputs, "sin", -100, 100)


def tanh(inputs: Inputs) -> Contest:
    return unary(inputs, "tanh", -5, 5)


def exp_f64(inputs: Inputs) -> Contest:
    return unary(inputs, "exp", -10, 10, np.float64)


def pow(inputs: Inputs) -> Contest:
    def loop(out: Array, x: Array, y: Array) -> None:
        for i in prange(len(x)):
            out[i] = x[i] ** y[i]

    x, y = inputs.uniform((SHORT,), 0.1, 10), inputs.uniform((SHORT,), -3, 3)
    contest = Contest(empty(x.shape), (x, y))
    contest.numpy(lambda out, x, y: np.power(x, y, out))
    contest.numexpr("x ** y", x=x, y=y)
    contest.numba(loop)
    contest.jax(jnp.power)
    return contest


def in_blocks(formula: Function) -> Function:
    def blocked(out: Array, *operands: Array) -> None:
        for start in range(0, len(out), BLOCK):
            out[start : start + BLOCK] = formula(*(x[start : start + BLOCK] for x in operands))

    return blocked


def gelu(inputs: Inputs) -> Contest:
    half, one, scale, cubic = (np.float32(constant) for constant in (0.5, 1, 0.7978846, 0.044715))

    def formula(tanh: Function) -> Function:
        return lambda x: half * x * (one + tanh(scale * (x + cubic * x * x * x)))

    def loop(out: Array, xs: Array) -> None:
        for i in prange(len(xs)):
            x = xs[i]
            out[i] = half * x * (one + np.tanh(scale * (x + cubic * x * x * x)))

    x = inputs.uniform((LONG,), -4, 4)
    contest = Contest(empty(x.shape), (x,))
    contest.numpy(in_blocks(formula(np.tanh)))
    text = "half * x * (1 + tanh(scale * (x + cubic * x * x * x)))"
    contest.numexpr(text, x=x, half=half, scale=scale, cubic=cubic)
    contest.numba(loop)
    contest.jax(formula(jnp.tanh))
    return contest


def black_scholes(inputs: Inputs) -> Contest:
    def formula(erf: Function, sqrt: Function, log: Function, exp: Function) -> Function:
        def call(spot: Array, strike: Array, years: Array) -> object:
            spread = SIGMA * sqrt(years)
            d1 = (log(spot / strike) + (RATE + 0.5 * SIGMA * SIGMA) * years) / spread
            n1 = 0.5 + 0.5 * erf(d1 * 0.5**0.5)
            n2 = 0.5 + 0.5 * erf((d1 - spread) * 0.5**0.5)
            return spot * n1 - strike * exp(-RATE * years) * n2

        return call

    scalar = numba.njit(formula(math.erf, math.sqrt, math.log, math.exp), fastmath=True, error_model="numpy")

    def loop(out: Array, spot: Array, strike: Array, years: Array) -> None:
        for i in prange(len(out)):
            out[i] = scalar(spot[i], strike[i], years[i])

    ranges = [(50, 150), (50, 150), (0.1, 2)]
    # numexpr has no `erf`, and NumPy's users take SciPy's.
    contest = Contest(
        empty((LONG,), np.float64), tuple(inputs.uniform((LONG,), *r, np.float64) for r in ranges)
    )
    contest.numpy(in_blocks(formula(scipy.special.erf, np.sqrt, np.log, np.exp)))
    contest.numba(loop)
    contest.jax(formula(jax.scipy.special.erf, jnp.sqrt, jnp.log, jnp.exp))
    return contest


def rotary(inputs: Inputs) -> Contest:
    def loop(out: Array, x: Array, ang: Array) -> None:
        cosines = np.cos(ang).reshape(-1)
        for head in prange(len(x)):
            target, source = out[head].reshape(-1), x[head].reshape(-1)
            for j in range(len(cosines)):
                target[j] = source[j] * cosines[j]

    x, ang = inputs.floats(32, 1024, 64), inputs.uniform((1024, 64), -3, 3)
    contest = Contest(empty(x.shape), (x, ang), streams=True)
    contest.numpy(lambda out, x, ang: np.multiply(x, np.cos(ang), out))
    contest.enter(
        "numexpr", lambda out, x, ang: numexpr.evaluate("x * c", {"x": x, "c": np.cos(ang)}, out=out)
    )
    contest.numba(loop)
    # In one function XLA computes the cosines again for each head, even past an optimisation barrier.
    contest.jax(jnp.multiply, before=lambda x, ang: (x, jnp.cos(ang)))
    return contest


ROWS = [exp, log, sin, tanh, pow, exp_f64, gelu, black_scholes, rotary]
