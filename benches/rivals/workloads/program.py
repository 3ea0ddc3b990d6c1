"""Reductions, products and programs of several statements.

`distances` and `contraction` measure a fused broadcast and sum. As in Rust, no rival swaps them for a call
to BLAS, which `matmul` times. numexpr's own reductions are slower than NumPy's, so it borrows those.
"""

import jax
import numba
import numexpr
import numpy as np
from numba import prange

from contest import Contest
from inputs import Array, Inputs, empty

# NumPy makes a pass for each operator. Bands of this many rows keep those passes in cache.
BAND = 64
EPSILON = np.float32(1e-5)


def sum_all(inputs: Inputs) -> Contest:
    def loop(out: Array, x: Array) -> None:
        total = np.float32(0)
        for i in prange(x.shape[0]):
            part = np.float32(0)
            for j in range(x.shape[1]):
                part += x[i, j]
            total += part
        out[0] = total

    x = inputs.uniform((4096, 4096), 0, 1)
    contest = Contest(empty((1,)), (x,), streams=True, tolerance=1e-4)
    contest.numpy(lambda _, x: x.sum())
    contest.numpy(lambda _, x: (x @ np.ones(x.shape[1], np.float32)).sum())
    contest.numba(loop)
    contest.jax(lambda x: x.sum().reshape(1))
    return contest


def sum_columns(inputs: Inputs) -> Contest:
    parts = numba.get_num_threads()

    def loop(out: Array, x: Array) -> None:
        totals = np.zeros((parts, x.shape[1]), np.float32)
        for part in prange(parts):
            own = totals[part]
            for i in range(part * len(x) // parts, (part + 1) * len(x) // parts):
                for j in range(x.shape[1]):
                    own[j] += x[i, j]
        out[:] = totals.sum(axis=0)

    contest = Contest(empty((4096,)), (inputs.uniform((4096, 4096), 0, 1),), streams=True)
    contest.numpy(lambda out, x: x.sum(axis=0, out=out))
    contest.numpy(lambda out, x: np.matmul(np.ones(len(x), np.float32), x, out))
    contest.numba(loop)
    contest.jax(lambda x: x.sum(axis=0))
    return contest


def softmax(inputs: Inputs) -> Contest:
    def banded(out: Array, x: Array) -> None:
        for top in range(0, len(x), BAND):
            band, target = x[top : top + BAND], out[top : top + BAND]
            np.exp(np.subtract(band, band.max(axis=-1, keepdims=True), target), target)
            target *= 1 / target.sum(axis=-1, keepdims=True)

    def fused(out: Array, x: Array) -> None:
        numexpr.evaluate("exp(x - top)", {"x": x, "top": x.max(axis=-1, keepdims=True)}, out=out)
        numexpr.evaluate("e / total", {"e": out, "total": out.sum(axis=-1, keepdims=True)}, out=out)

    def loop(out: Array, x: Array) -> None:
        for i in prange(len(x)):
            row, target = x[i], out[i]
            top, total = row[0], np.float32(0)
            for j in range(len(row)):
                top = max(top, row[j])
            for j in range(len(row)):
                target[j] = np.exp(row[j] - top)
                total += target[j]
            for j in range(len(row)):
                target[j] /= total

    x = inputs.uniform((4096, 1024), -5, 5)
    contest = Contest(empty(x.shape), (x,))
    contest.numpy(banded)
    contest.enter("numexpr", fused)
    contest.numba(loop)
    contest.jax(jax.nn.softmax)
    return contest


def layer_norm(inputs: Inputs) -> Contest:
    def scale_of(centred: Array) -> object:
        return 1 / np.sqrt(np.vecdot(centred, centred)[:, None] / centred.shape[1] + EPSILON)

    def banded(out: Array, x: Array, gain: Array, bias: Array) -> None:
        for top in range(0, len(x), BAND):
            band, target = x[top : top + BAND], out[top : top + BAND]
            np.subtract(band, band.mean(axis=-1, keepdims=True), target)
            target *= scale_of(target)
            target *= gain
            target += bias

    def fused(out: Array, x: Array, gain: Array, bias: Array) -> None:
        numexpr.evaluate("x - mean", {"x": x, "mean": x.mean(axis=-1, keepdims=True)}, out=out)
        operands = {"centred": out, "scale": scale_of(out), "gain": gain, "bias": bias}
        numexpr.evaluate("centred * scale * gain + bias", operands, out=out)

    def loop(out: Array, x: Array, gain: Array, bias: Array) -> None:
        width = x.shape[1]
        for i in prange(len(x)):
            total, squares = np.float32(0), np.float32(0)
            for j in range(width):
                total += x[i, j]
            mean = total / np.float32(width)
            for j in range(width):
                squares += (x[i, j] - mean) * (x[i, j] - mean)
            scale = np.float32(1) / np.sqrt(squares / np.float32(width) + EPSILON)
            for j in range(width):
                out[i, j] = (x[i, j] - mean) * scale * gain[j] + bias[j]

    def traced(x: jax.Array, gain: jax.Array, bias: jax.Array) -> jax.Array:
        centred = x - x.mean(axis=-1, keepdims=True)
        return (
            centred * jax.lax.rsqrt((centred * centred).mean(axis=-1, keepdims=True) + EPSILON) * gain + bias
        )

    x = inputs.floats(4096, 768)
    contest = Contest(empty(x.shape), (x, inputs.floats(768), inputs.floats(768)), streams=True)
    contest.numpy(banded)
    contest.enter("numexpr", fused)
    contest.numba(loop)
    contest.jax(traced)
    return contest


def distances(inputs: Inputs) -> Contest:
    def banded(out: Array, x: Array, c: Array) -> None:
        for top in range(0, len(x), BAND):
            differences = x[top : top + BAND, None] - c
            np.einsum("ijk,ijk->ij", differences, differences, out=out[top : top + BAND])

    def loop(out: Array, x: Array, c: Array) -> None:
        for i in prange(len(x)):
            for j in range(len(c)):
                total = np.float32(0)
                for k in range(x.shape[1]):
                    total += (x[i, k] - c[j, k]) * (x[i, k] - c[j, k])
                out[i, j] = total

    contest = Contest(empty((20000, 32)), (inputs.floats(20000, 64), inputs.floats(32, 64)))
    contest.numpy(banded)
    contest.numba(loop)
    contest.jax(lambda x, c: ((x[:, None] - c) ** 2).sum(axis=-1))
    return contest


def matmul(inputs: Inputs) -> Contest:
    def with_blas(out: Array, a: Array, b: Array) -> None:
        np.dot(a, b, out)
        out += np.float32(10)

    contest = Contest(empty((1024, 235)), (inputs.floats(1024, 128), inputs.floats(128, 235)))
    contest.numpy(with_blas)
    contest.numba(with_blas, shares=False)
    contest.jax(lambda a, b: a @ b + 10)
    return contest


def contraction(inputs: Inputs) -> Contest:
    def loop(out: Array, a: Array, b: Array) -> None:
        for i in prange(len(a)):
            target = out[i]
            target[:] = 0
            for k in range(len(b)):
                scale, row = a[i, k], b[k]
                for j in range(len(row)):
                    target[j] += scale * row[j]

    contest = Contest(empty((256, 256)), (inputs.floats(256, 256), inputs.floats(256, 256)))
    contest.numpy(lambda out, a, b: np.einsum("ik,kj->ij", a, b, out=out))
    contest.numba(loop)
    contest.jax(lambda a, b: (a[:, :, None] * b).sum(axis=1))
    return contest


ROWS = [sum_all, sum_columns, softmax, layer_norm, distances, matmul, contraction]
