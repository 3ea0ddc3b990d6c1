"""The rows in Halide, scheduled by hand for their exact shapes.

Halide fuses and reorders float operations, and assumes that there is no NaN. So it shows what the hardware
allows, and is set apart from the rivals. Its indices run from the innermost axis outwards.
"""

import os
from collections.abc import Callable
from typing import Any

import halide as hl
import numpy as np

from contest import Contest
from inputs import Array

# Halide has no type annotations.
Func = Any
Schedule = Callable[..., None]

LANES = hl.get_jit_target_from_environment().natural_vector_size(hl.Float(32))
CORES = len(os.sched_getaffinity(0))
GUARDED = hl.TailStrategy.GuardWithIf
x, y, z, part, inner_x, inner_y, lane = (hl.Var() for _ in range(7))


def share(stage: Func, axis: Func, each: int) -> None:
    if CORES > 1:
        stage.split(axis, part, axis, each, GUARDED).parallel(part)


def along_a_line(out: Func, value: Func, each: int = 256) -> None:
    out[x] = value
    share(out.vectorize(x, 4 * LANES), x, each)


def along_rows(out: Func, value: Func, each: int = 32) -> None:
    out[x, y] = value
    share(out.vectorize(x, 2 * LANES), y, each)


def unary(function: Callable[[Func], Func]) -> Schedule:
    return lambda out, values: along_a_line(out, function(values[x]))


def gelu(value: Func) -> Func:
    # Its `tanh` is scalar, and its `exp` is not.
    return value / (1 + hl.exp(hl.f32(-2 * 0.7978846) * (value + hl.f32(0.044715) * value * value * value)))


def stencil(out: Func, u: Func) -> None:
    along_rows(out, u[x + 1, y] + u[x + 1, y + 2] + u[x, y + 1] + u[x + 2, y + 1] - 4 * u[x + 1, y + 1])


def add_transposed(out: Func, a: Func, b: Func) -> None:
    loaded, turned = hl.Func(), hl.Func()
    loaded[x, y] = b[x, y]
    turned[x, y] = loaded[y, x]
    out[x, y] = a[x, y] + turned[x, y]
    share(out.tile(x, y, inner_x, inner_y, 128, 128).vectorize(inner_x, LANES), y, 1)
    squares = turned.compute_at(out, x).tile(x, y, inner_x, inner_y, LANES, LANES)
    squares.reorder(inner_x, inner_y, y, x).vectorize(inner_x).unroll(inner_y)
    loaded.compute_at(turned, y).vectorize(x).unroll(y)


def reciprocals(values: Func) -> Func:
    result = hl.Func()
    result[z] = 1 / values[z]
    return result.compute_root()


def normalise(out: Func, img: Func, mean: Func, std: Func) -> None:
    out[z, x, y] = (hl.f32(img[z, x, y]) - mean[z]) * reciprocals(std)[z]
    share(out.vectorize(z).vectorize(x, LANES), y, 32)


def crop_mirror(out: Func, img: Func, mean: Func, std: Func) -> None:
    planes = hl.Func()
    planes[x, y, z] = img[z, x, y]
    out[x, y, z] = (hl.f32(planes[img.dim(1).extent() - 1 - x, y + 20, z]) - mean[z]) * reciprocals(std)[z]
    share(out.reorder(x, z, y).vectorize(x, 2 * LANES).unroll(z), y, 32)
    planes.compute_at(out, y).reorder(z, x).unroll(z).vectorize(x, 4 * LANES)


def grey(out: Func, img: Func) -> None:
    along_rows(out, sum(hl.f32(weight) * img[c, x, y] for c, weight in enumerate([0.299, 0.587, 0.114])))


def contrast(out: Func, img: Func) -> None:
    stretched = (hl.f32(img[x]) - 128) * hl.f32(1.3) + hl.f32(140.5)
    along_a_line(out, hl.u8(hl.clamp(hl.i32(stretched), 0, 255)), 2048)


def rotary(out: Func, values: Func, angles: Func) -> None:
    cosines = hl.Func()
    cosines[x, y] = hl.cos(angles[x, y])
    out[x, y, z] = values[x, y, z] * cosines[x, y]
    share(cosines.compute_root(), y, 128)
    share(out.vectorize(x, LANES), z, 1)


def embedding(out: Func, table: Func, ids: Func) -> None:
    along_rows(out, table[x, hl.clamp(hl.i32(ids[y]), 0, table.dim(1).extent() - 1)], 256)


def sum_columns(out: Func, values: Func) -> None:
    bands, rows = hl.Func(), hl.RDom([(0, 8), (0, values.dim(1).extent() // (8 * CORES))])
    bands[x, y] = hl.f32(0)
    bands[x, y] += values[x, (y * rows.y.extent() + rows.y) * 8 + rows.x]
    out[x] = sum(bands[x, band] for band in range(CORES))
    adding = bands.compute_root().vectorize(x, LANES).update().split(x, x, inner_x, LANES)
    share(adding.reorder(inner_x, rows.x, x, rows.y, y).vectorize(inner_x).unroll(rows.x), y, 1)
    out.vectorize(x, LANES)


def fold_row(out: Func, values: Func, width: Func, start: Func, join: Callable[[Func, Func], Func]) -> Func:
    """Folds each row in four vectors, just before that row of `out` is written."""
    lanes, total, step = hl.Func(), hl.Func(), 4 * LANES
    steps, across = hl.RDom([(0, width // step)]), hl.RDom([(0, step)])
    lanes[lane, y] = start
    lanes[lane, y] = join(lanes[lane, y], values[steps.x * step + lane, y])
    total[y] = start
    total[y] = join(total[y], lanes[across.x, y])
    lanes.compute_at(out, y).vectorize(lane).update().reorder(lane, steps.x).vectorize(lane)
    total.compute_at(out, y).update().atomic().vectorize(across.x)
    return total


def each_row(out: Func, value: Func) -> Func:
    result = hl.Func()
    result[y] = value
    return result.compute_at(out, y)[y]


def softmax(out: Func, values: Func) -> None:
    weights, width = hl.Func(), values.dim(0).extent()
    weights[x, y] = hl.exp(values[x, y] - fold_row(out, values, width, hl.Float(32).min(), hl.max)[y])
    total = fold_row(out, weights, width, hl.f32(0), lambda a, b: a + b)
    along_rows(out, weights[x, y] * each_row(out, 1 / total[y]))
    weights.compute_at(out, y).vectorize(x, 2 * LANES)


def layer_norm(out: Func, values: Func, gain: Func, bias: Func) -> None:
    squares, width = hl.Func(), values.dim(0).extent()
    mean = each_row(out, fold_row(out, values, width, hl.f32(0), lambda a, b: a + b)[y] / width)
    squares[x, y] = (values[x, y] - mean) * (values[x, y] - mean)
    variance = fold_row(out, squares, width, hl.f32(0), lambda a, b: a + b)[y] / width
    scale = each_row(out, 1 / hl.sqrt(variance + hl.f32(1e-5)))
    along_rows(out, (values[x, y] - mean) * scale * gain[x] + bias[x])


def in_tiles(out: Func, left: Func, right: Func, term: Callable[[Func, Func], Func], start: float) -> None:
    """Sums `term` over the depth in tiles of registers. `right` is an expression of `x` and the depth `z`."""
    panel, sums, depth = hl.Func(), hl.Func(), hl.RDom([(0, left.dim(0).extent())])
    panel[x, z] = right
    sums[x, y] = hl.f32(start)
    sums[x, y] += term(left[depth.x, y], panel[x, depth.x])
    out[x, y] = sums[x, y]
    out.tile(x, y, inner_x, inner_y, 2 * LANES, 4).reorder(inner_x, inner_y, y, x)
    share(out.vectorize(inner_x).unroll(inner_y), x, 1)
    panel.compute_at(out, x).vectorize(x)
    sums.compute_at(out, y).vectorize(x).unroll(y).update().reorder(x, y, depth.x).vectorize(x).unroll(y)


def mul_add(out: Func, a: Func, b: Func, c: Func) -> None:
    along_a_line(out, a[x] * b[x] + c[x], 4096)


SCHEDULES: dict[str, Schedule] = {
    "mul_add_4k": mul_add,
    "mul_add_16m": mul_add,
    "stencil": stencil,
    "add_transposed": add_transposed,
    "minus_column": lambda out, values, column: along_rows(out, values[x, y] - column[0, y], 256),
    "normalise": normalise,
    "crop_mirror": crop_mirror,
    "grey": grey,
    "contrast": contrast,
    "exp": unary(hl.exp),
    "log": unary(hl.log),
    "pow": lambda out, bases, exponents: along_a_line(out, hl.pow(bases[x], exponents[x])),
    "gelu": unary(gelu),
    "rotary": rotary,
    "lookup": lambda out, img, table: along_a_line(out, table[hl.i32(img[x])], 2048),
    "embedding": embedding,
    "sum_columns": sum_columns,
    "softmax": softmax,
    "layer_norm": layer_norm,
    "distances": lambda out, a, b: in_tiles(out, a, b[z, x], lambda p, q: (p - q) * (p - q), 0),
    "matmul": lambda out, a, b: in_tiles(out, a, b[x, z], lambda p, q: p * q, 10),
    "contraction": lambda out, a, b: in_tiles(out, a, b[x, z], lambda p, q: p * q, 0),
}
# These see each image as one line of bytes.
FLAT = {"contrast", "lookup"}


def fix_layout(parameter: Func, array: Array) -> None:
    for axis, (extent, stride) in enumerate(zip(array.shape[::-1], array.strides[::-1], strict=True)):
        parameter.dim(axis).set_bounds(0, extent).set_stride(stride // array.itemsize)


def enter(name: str, contest: Contest) -> None:
    """Enters Halide in the row with that name, if it has a schedule."""
    if name not in SCHEDULES:
        return
    arrays = [
        np.reshape(array, -1 if name in FLAT else array.shape) for array in (*contest.inputs, contest.out)
    ]
    buffers = [hl.Buffer(array) for array in arrays]
    parameters = [hl.ImageParam(buffer.type(), buffer.dimensions()) for buffer in buffers[:-1]]
    out = hl.Func(buffers[-1].type(), buffers[-1].dimensions(), "out")
    for parameter, array in zip([*parameters, out.output_buffer()], arrays, strict=True):
        fix_layout(parameter, array)
    SCHEDULES[name](out, *parameters)
    compiled = out.compile_to_callable(parameters)
    contest.enter("Halide", lambda *_: compiled(*buffers))
