"""Plain arithmetic on floats: contiguous, sliced, transposed and broadcast."""

import numpy as np
from numba import prange

from contest import Contest
from inputs import Array, Inputs, empty

# NumPy makes a pass for each operator. Blocks of this many elements keep those passes in cache.
BLOCK = 1 << 15


def mul_add_numpy(out: Array, a: Array, b: Array, c: Array) -> None:
    np.multiply(a, b, out)
    np.add(out, c, out)


def mul_add_blocked(out: Array, a: Array, b: Array, c: Array) -> None:
    for start in range(0, len(out), BLOCK):
        part = slice(start, start + BLOCK)
        mul_add_numpy(out[part], a[part], b[part], c[part])


def mul_add_loop(out: Array, a: Array, b: Array, c: Array) -> None:
    for i in prange(len(out)):
        out[i] = a[i] * b[i] + c[i]


def mul_add(inputs: Inputs, size: int) -> Contest:
    a, b, c = (inputs.floats(size) for _ in range(3))
    contest = Contest(empty((size,)), (a, b, c), streams=size > BLOCK)
    contest.numpy(mul_add_blocked if size > BLOCK else mul_add_numpy)
    contest.numexpr("a * b + c", a=a, b=b, c=c)
    contest.numba(mul_add_loop)
    contest.jax(lambda a, b, c: a * b + c)
    return contest


def mul_add_4k(inputs: Inputs) -> Contest:
    return mul_add(inputs, 4096)


def mul_add_16m(inputs: Inputs) -> Contest:
    return mul_add(inputs, 1 << 24)


def mul_add_new(inputs: Inputs) -> Contest:
    a, b, c = (inputs.floats(1 << 24) for _ in range(3))
    contest = Contest(empty((0,)), (a, b, c), streams=True, footprint=4 * a.nbytes)
    contest.numpy(lambda _, a, b, c: a * b + c)
    contest.numexpr("a * b + c", a=a, b=b, c=c)
    contest.numba(lambda _, a, b, c: a * b + c)
    # NumPy's allocator asks for huge pages, and numba's does not.
    contest.numba(mul_add_loop, allocate=lambda: np.empty_like(a))
    contest.jax(lambda a, b, c: a * b + c)
    return contest


def particle(inputs: Inputs) -> Contest:
    def step(p: Array, v: Array, dt: Array) -> None:
        p += v * dt

    def loop(p: Array, v: Array, dt: Array) -> None:
        for k in range(3):
            p[k] += v[k] * dt

    contest = Contest(inputs.floats(3), (inputs.floats(3), np.float32(0.01)), in_place=True)
    contest.numpy(step)
    contest.numexpr("p + v * dt", p=contest.out, v=contest.inputs[0], dt=0.01)
    contest.numba(loop, shares=False)
    contest.jax(lambda p, v, dt: p + v * dt)
    return contest


def stencil(inputs: Inputs) -> Contest:
    def neighbours(u: Array) -> dict[str, Array]:
        return {"up": u[:-2, 1:-1], "down": u[2:, 1:-1], "left": u[1:-1, :-2], "right": u[1:-1, 2:]}

    def blocked(out: Array, u: Array) -> None:
        for top in range(0, len(out), 32):
            band, target = u[top : top + 34], out[top : top + 32]
            np.multiply(band[1:-1, 1:-1], -4, target)
            for neighbour in neighbours(band).values():
                target += neighbour

    def loop(out: Array, u: Array) -> None:
        for i in prange(out.shape[0]):
            up, row, down, target = u[i], u[i + 1], u[i + 2], out[i]
            for j in range(len(target)):
                target[j] = up[j + 1] + down[j + 1] + row[j] + row[j + 2] - np.float32(4) * row[j + 1]

    u = inputs.floats(2048, 2048)
    contest = Contest(empty((2046, 2046)), (u,), streams=True)
    contest.numpy(blocked)
    contest.numexpr(
        "up + down + left + right - four * centre", **neighbours(u), four=4.0, centre=u[1:-1, 1:-1]
    )
    contest.numba(loop)
    contest.jax(lambda u: sum(neighbours(u).values(), -4 * u[1:-1, 1:-1]))
    return contest


def add_transposed(inputs: Inputs) -> Contest:
    def tiled(out: Array, a: Array, b: Array) -> None:
        for i in range(0, len(out), 128):
            for j in range(0, len(out), 128):
                tile = np.s_[i : i + 128, j : j + 128]
                np.add(a[tile], b.T[tile], out[tile])

    def loop(out: Array, a: Array, b: Array) -> None:
        for band in prange(len(out) // 32):
            for left in range(0, len(out), 32):
                for i in range(32 * band, 32 * band + 32):
                    for j in range(left, left + 32):
                        out[i, j] = a[i, j] + b[j, i]

    a, b = inputs.floats(2048, 2048), inputs.floats(2048, 2048)
    contest = Contest(empty(a.shape), (a, b), streams=True)
    contest.numpy(tiled)
    contest.numexpr("a + b", a=a, b=b.T)
    contest.numba(loop)
    contest.jax(lambda a, b: a + b.T)
    return contest


def minus_column(inputs: Inputs) -> Contest:
    def loop(out: Array, x: Array, column: Array) -> None:
        for i in prange(x.shape[0]):
            offset = column[i, 0]
            for j in range(x.shape[1]):
                out[i, j] = x[i, j] - offset

    x, column = inputs.floats(256, 64), inputs.floats(256, 1)
    contest = Contest(empty(x.shape), (x, column))
    contest.numpy(lambda out, x, column: np.subtract(x, column, out))
    contest.numexpr("x - column", x=x, column=column)
    contest.numba(loop)
    contest.jax(lambda x, column: x - column)
    return contest


ROWS = [mul_add_4k, mul_add_16m, mul_add_new, particle, stencil, add_transposed, minus_column]
