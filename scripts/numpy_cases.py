"""Writes tests/numpy/cases.rs: programs, and what NumPy and SciPy give for them.

Run `python scripts/numpy_cases.py` from anywhere; it needs NumPy 2 and SciPy. Each program runs on random
inputs, and on inputs that are full of zeros, ties, infinities and NaN.
"""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

Array = NDArray[Any]
OUTPUT = Path(__file__).resolve().parent.parent / "tests/numpy/cases.rs"
TYPES = {"float32": "f32", "float64": "f64", "int64": "i64", "uint64": "u64", "uint8": "u8", "bool": "bool"}
SCALARS = {"n": 2, "low": -1.0, "high": 2.0, "value": 0.25, "percent": 30, "seed": 7}

# Each line is a program, `=>`, and the same in Python. After a second `=>`, `random` skips edge values.
FUNCTIONS = """
sign(x) => np.sign(x)
sign(i) => np.sign(i)
sign(u) => np.sign(u)
relu(x) => np.maximum(x, 0)
relu(i) => np.maximum(i, 0)
copysign(x, y) => np.copysign(x, y)
hypot(x, y) => np.hypot(x, y)
hypot(s, 1e30) => np.hypot(s, np.float32(1e30))
logaddexp(x, y) => np.logaddexp(x, y)
logaddexp(a[:, None], b) => np.logaddexp(a[:, None], b)
round_even(x * 2.5) => np.rint(x * 2.5)
erfc(x) => special.erfc(x)
softplus(x) => np.logaddexp(x, 0)
softplus(u) => np.logaddexp(u.astype(np.float32), 0)
is_inf(x) => np.isinf(x)
is_inf(i) => np.isinf(i)
is_close(a[:, None], b, rtol = 0.5, atol = 0.25) => np.isclose(a[:, None], b, rtol=0.5, atol=0.25)
is_close(i + 1000000000, j + 1000000000, rtol = 0) => np.isclose(i + 10**9, j + 10**9, rtol=0)
lerp(x, y, 0.3) => x + (y - x) * 0.3
lerp(u, 7u8, 0.5) => np.float32(u + (7.0 - u) * 0.5)
silu(x) => x * special.expit(x)
gelu(x) => 0.5 * x * special.erfc(-x / np.sqrt(2))
gelu(u) => np.float32(0.5 * u * special.erfc(-(u / np.sqrt(2))))
gelu_tanh(x) => 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
logsumexp(x) => special.logsumexp(x)
logsumexp(x, axis = 0) => special.logsumexp(x, axis=0)
logsumexp(c * 1000, axis = [0, 2], keepdims = true) => special.logsumexp(c * 1000, (0, 2), keepdims=True)
log_softmax(c * 1000, axis = 1) => special.log_softmax(c * 1000, axis=1) => random
log_softmax(w) => special.log_softmax(w)
norm(x, axis = 1) => np.linalg.norm(x, axis=1)
norm(u) => np.float32(np.linalg.norm(u))
median(x, axis = 0) => np.median(x, axis=0)
median(x, axis = 1, keepdims = true) => np.median(x, axis=1, keepdims=True)
median(u) => np.float32(np.median(u))
quantile(c, 0.3, axis = [0, 2]) => np.quantile(c, 0.3, axis=(0, 2))
quantile(s, 1) => np.max(s)
nansum(x, axis = 0) => np.nansum(x, axis=0)
nansum(u) => np.nansum(u)
nanmean(x, axis = 0) => np.nanmean(x, axis=0)
nanmin(x, axis = 0) => np.nanmin(x, axis=0)
nanmax(x, axis = 0, keepdims = true) => np.nanmax(x, axis=0, keepdims=True)
nanmax(u) => np.nanmax(u)
cumprod(x, axis = 1) => np.cumprod(x, axis=1)
cumprod(u) => np.cumprod(u)
topk(x, 2) => topk(x, 2, -1, True)
topk(x, 9, axis = 0, largest = false) => topk(x, 9, 0, False)
take_along_axis(c, k[:, :, None], axis = 1) => np.take_along_axis(c, k[:, :, None], axis=1)
take_along_axis(x[:1], k, axis = -1) => np.take_along_axis(x[:1], k, axis=-1)
searchsorted(sort(a), x) => np.searchsorted(np.sort(a), x)
searchsorted(sort(a), x, right = true) => np.searchsorted(np.sort(a), x, side="right")
interp(x, edges, w) => np.interp(x, edges, w)
interp(y, edges, a[:3]) => np.interp(y, edges, a[:3])
isin(x, a) => np.isin(x, a)
isin(k, i) => np.isin(k, i)
unique(k) => np.unique(k)
bincount(j, 6) => np.uint64(np.bincount(j, minlength=6))
histogram(x, 3, [low, high]) => np.uint64(np.histogram(x, 3, (low, high))[0])
histogram(s, 10, [0, 1]) => np.uint64(np.histogram(s, 10, (0, 1))[0])
histogram(u, 4, [0, 255]) => np.uint64(np.histogram(u, 4, (0, 255))[0])
diff(x) => np.diff(x)
diff(c, axis = -2) => np.diff(c, axis=-2)
diff(u) => np.diff(u)
flip(c, axis = 1) => np.flip(c, 1)
repeat(c, 2, axis = 1) => np.repeat(c, 2, axis=1)
repeat(p, 3) => np.repeat(p, 3)
tile(x.T, 2, axis = 1) => np.tile(x.T, (1, 2))
triu(x) => np.triu(x)
triu(c, k = -1) => np.triu(c, -1)
tril(x, k = 1) => np.tril(x, 1)
tril(x > 0) => np.tril(x > 0)
diagonal(c) => np.diagonal(c, axis1=-2, axis2=-1)
trace(c) => np.trace(c, axis1=-2, axis2=-1)
ones::<u8>([2, n]) => np.ones((2, n), np.uint8)
outer(a, w) => np.outer(a, w)
cross(x.T, w) => np.cross(x.T, w)
cross(i[:3], j[:3]) => np.cross(i[:3], j[:3])
random_uniform::<f64>(-3, [2, 3]) => uniform(-3, 6, np.float64).reshape(2, 3)
random_normal::<f64>(seed, [5]) => normal(seed, 5, np.float64)
"""

EINSUMS = """
ij->ji x; ij->i x; ij->j x; ij-> x; ii->i x[:,:3]; ii x[:,:3]; ijk->kj c; iij->ji c[:,:2]; Ba x
ij,kj->ik x y; ij,kj->ki x y; ij,ik x y; ij,j x a; i,ij w x; i,i a b; i,j a w; ij,ij->ij x y; ij,ij->i x y
ij,ij->j x y; ij,k->ik x w; bij,bkj->bik c c; bij,kj->kbi c x; bij,ij->b c x; bij,bik->jk c c
bij,bj->bi c c[:,0]
...j,...j->... c x; ...ij,kj c x; i...,...i->i... x x.T; ...j,...j->...j c[:,:1] x; ,ij->ij a[0] x
...ij,...kj->...ki c c[:1]; ...j,kj c x; j,...kj a c; ...bij,bkj->...bik c[None] c; ...ij,...j c x[:2]
ij,kj,kl->il x y x; i,ij,j w x a; ij,kj,kl,l->i x y x a; bi,bj,bk->ijk k k k; ij,jk k k.T
"""

# The spellings that errors offer, each beside the function that it is offered for.
SPELLINGS = """
a + b => np.add(a, b)
a - b => np.subtract(a, b)
a * b => np.multiply(a, b)
a / b => np.divide(a, b)
-x => np.negative(x)
+x => np.positive(x)
1 / x => np.reciprocal(x)
x ** 2 => np.square(x)
pow(a, b) => np.power(a, b)
abs(x) => np.absolute(x)
round_even(x) => np.rint(x)
floor_mod(a, b) => np.remainder(a, b)
a % b => np.fmod(a, b)
floor_div(a, b) => np.floor_divide(a, b)
max(a, b) => np.maximum(a, b)
min(a, b) => np.minimum(a, b)
clamp(x, low, high) => np.clip(x, low, high)
nanmax(stack([a, b]), axis = 0) => np.fmax(a, b)
nanmin(stack([a, b]), axis = 0) => np.fmin(a, b)
a == b => np.equal(a, b)
a != b => np.not_equal(a, b)
a < b => np.less(a, b)
a <= b => np.less_equal(a, b)
a > b => np.greater(a, b)
a >= b => np.greater_equal(a, b)
i & j => np.bitwise_and(i, j)
i | j => np.bitwise_or(i, j)
i ^ j => np.bitwise_xor(i, j)
!i => np.bitwise_invert(i)
i << j => np.bitwise_left_shift(i, j)
i >> j => np.bitwise_right_shift(i, j)
!p => np.logical_not(p)
p && q => np.logical_and(p, q)
p || q => np.logical_or(p, q)
p != q => np.logical_xor(p, q)
is_nan(x) => np.isnan(x)
is_finite(x) => np.isfinite(x)
copysign(1, x) < 0 => np.signbit(x)
is_close(a, b) => np.isclose(a, b)
all(is_close(a, b)) => np.allclose(a, b)
all(a == b) => np.array_equal(a, b)
where(is_nan(x), 0, clamp(x, T::MIN, T::MAX)) => np.nan_to_num(x)
x * (std::f64::consts::PI / 180) => np.deg2rad(x)
x * (180 / std::f64::consts::PI) => np.rad2deg(x)
sigmoid(x) => special.expit(x)
x as f32 => x.astype(np.float32)
map(f, x) => np.vectorize(np.cbrt)(x)
max(x) => np.amax(x)
min(x) => np.amin(x)
max(x) - min(x) => np.ptp(x)
sum(x != 0) => np.uint64(np.count_nonzero(x))
sum(x, axis = 0) => np.add.reduce(x)
mean(x, axis = 0) => np.mean(x, axis=0)
sum(a * b) / sum(b) => np.average(a, weights=b) => random
cumsum(x, axis = 0) => np.add.accumulate(x)
cumprod(x, axis = 0) => np.multiply.accumulate(x)
quantile(x, percent / 100) => np.percentile(x, percent)
norm(x) => np.linalg.vector_norm(x)
norm(x, axis = [-2, -1]) => np.linalg.matrix_norm(x)
nanmean((x - nanmean(x)) ** 2) => np.nanvar(x)
sqrt(nanmean((x - nanmean(x)) ** 2)) => np.nanstd(x)
let d = x - mean(x, axis = 1, keepdims = true); d @ d.T / (shape(x)[1] - 1) => np.cov(x)
let d = x - mean(x, axis = 1, keepdims = true); let e = d / norm(d, axis = 1, keepdims = true); e @ e.T \
=> np.corrcoef(x)
sum(a[1:] + a[:-1]) / 2 => np.trapezoid(a)
windows(pad(a, [shape(w)[0] - 1, shape(w)[0] - 1]), shape(w)[0]) @ w[::-1] => np.convolve(a, w)
windows(a, shape(w)[0]) @ w => np.correlate(a, w)
a @ b => np.dot(a, b)
sum(x * y, axis = -1) => np.vecdot(x, y)
einsum("ij,ij", x, y) => np.tensordot(x, y)
a[:, None] + b => np.add.outer(a, b)
a[:, None] - b => np.subtract.outer(a, b)
outer(a, b) => np.multiply.outer(a, b)
max(a[:, None], b) => np.maximum.outer(a, b)
min(a[:, None], b) => np.minimum.outer(a, b)
diagonal(x) => np.diag(x)
where(eye::<f32>(4) == 1, a, 0) => np.diag(a)
where(p, a, where(q, b, 0)) => np.select([p, q], [a, b])
eye::<f32>(n) => np.identity(n, np.float32)
diagonal(x) = value; x => (np.fill_diagonal(x, value), x)[1]
shape(x)[0] => len(x)
prod(shape(x)) => np.size(x)
x.T => np.transpose(x)
x.mT => np.matrix_transpose(x)
permute(x, [1, 0]) => np.permute_dims(x, (1, 0))
flip(x, axis = 1) => np.fliplr(x)
flip(x, axis = 0) => np.flipud(x)
flip(x, axis = 1).T => np.rot90(x)
reshape(x, [-1]) => np.ravel(x)
unsqueeze(x, 0) => np.expand_dims(x, 0)
concat([x, y], axis = 0) => np.vstack([x, y])
concat([x, y], axis = -1) => np.hstack([x, y])
stack([a, b], axis = 1) => np.column_stack([a, b])
(x[0], x[1]) => np.unstack(x)[:2]
(a[:n], a[n:]) => tuple(np.split(a, [n]))
(a[None], b[:, None]) => np.meshgrid(a, b, sparse=True)
broadcast_to(a, [shape(x)[0], shape(x)[1]]) => np.broadcast_arrays(a, x)[0]
repeat(x, n, axis = 0) => np.repeat(x, n, axis=0)
windows(x, n, axis = 1) => np.lib.stride_tricks.sliding_window_view(x, n, axis=1)
[1i64, 2, 3] => np.array([1, 2, 3])
zeros::<f32>([n, 3]) => np.zeros((n, 3), np.float32)
zeros::<f32>([shape(x)[0], shape(x)[1]]) => np.zeros_like(x, np.float32)
ones::<f32>([shape(x)[0], shape(x)[1]]) => np.ones_like(x, np.float32)
full([shape(x)[0], shape(x)[1]], value) => np.full_like(x, value, np.float32)
x[:] = value; x => (x.fill(value), x)[1]
a[i] => np.take(a, i)
take_along_axis(a, i, axis = 0) => np.take_along_axis(a, i, axis=0)
x[1:n] => x[slice(1, n)]
nonzero(reshape(x, [-1]) != 0) => np.flatnonzero(x)
a[p] => np.compress(p, a)
let (_, ids) = topk(a, n, largest = false); ids => topk(a, n, 0, False)[1]
searchsorted(edges, x, right = true) => np.digitize(x, edges)
unique(x) => np.unique(x)
let e = unique(x); (e, searchsorted(e, x)) => np.unique(x, return_inverse=True)
let e = unique(x); (e, bincount(searchsorted(e, x), shape(e)[0])) => unique_counts(x)
isin(a, b) => np.isin(a, b)
unique(a[isin(a, b)]) => np.intersect1d(a, b)
unique(concat([a, b])) => np.union1d(a, b)
random_uniform::<f32>(seed, [n, 3]) => uniform(seed, n * 3, np.float32).reshape(n, 3)
random_normal::<f32>(seed, [n, 3]) => normal(seed, n * 3, np.float32).reshape(n, 3)
(random_uniform::<f64>(seed, [n]) * high) as i64 => np.int64(uniform(seed, n, np.float64) * high)
argsort(random_uniform::<f64>(seed, [n])) => np.argsort(uniform(seed, n, np.float64))
"""


def topk(x: Array, k: int, axis: int, largest: bool) -> tuple[Array, Array]:
    """PyTorch's, with ties in their order. NaN is the greatest."""
    ranks = np.unique(x, return_inverse=True)[1]
    order = np.argsort(-ranks if largest else ranks, axis=axis, kind="stable")
    positions = np.take(order, range(min(k, x.shape[axis])), axis=axis)
    return np.take_along_axis(x, positions, axis), positions


def unique_counts(x: Array) -> tuple[Array, Array]:
    values, counts = np.unique(x, return_counts=True)
    return values, counts.astype(np.uint64)


def philox(counter: int, key: int) -> list[int]:
    """Philox4x32-10, on whole numbers whose low words come first."""
    words, keys = [counter >> 32 * at & 0xFFFFFFFF for at in range(4)], [key % 2**32, key % 2**64 >> 32]
    for _ in range(10):
        high0, low0 = divmod(0xD2511F53 * words[0], 2**32)
        high1, low1 = divmod(0xCD9E8D57 * words[2], 2**32)
        words = [high1 ^ words[1] ^ keys[0], low1, high0 ^ words[3] ^ keys[1], low0]
        keys = [(keys[0] + 0x9E3779B9) % 2**32, (keys[1] + 0xBB67AE85) % 2**32]
    return words


def uniform(seed: int, count: int, dtype: type, stream: int = 0) -> Array:
    words = [word for block in range(count) for word in philox(block + (stream << 64), seed)]
    if dtype == np.float32:
        return np.array([(word >> 8) / 2**24 for word in words[:count]], dtype)
    return np.array([(words[2 * at + 1] << 32 | words[2 * at]) // 2**11 / 2**53 for at in range(count)])


def normal(seed: int, count: int, dtype: type) -> Array:
    radius: Array = np.sqrt(-2 * np.log(1 - uniform(seed, count, dtype, 1)))
    return radius * np.cos(2 * np.pi * uniform(seed, count, dtype, 2))


def inputs(has_edges: bool) -> dict[str, Array]:
    random, inf, nan = np.random.default_rng(int(has_edges)), np.inf, np.nan
    floats = {"x": (3, 4), "y": (3, 4), "a": (4,), "b": (4,), "c": (2, 3, 4), "w": (3,)}
    arrays: dict[str, Array] = {name: random.normal(0, 2, shape).round(3) for name, shape in floats.items()}
    arrays |= {"s": random.random(11).astype(np.float32), "u": random.integers(0, 256, 6, np.uint8)}
    arrays |= {
        "i": random.integers(-4, 4, 4),
        "j": random.integers(0, 5, 4),
        "k": random.integers(-3, 3, (2, 3)),
    }
    arrays |= {"p": random.random(4) < 0.5, "q": random.random(4) < 0.5, "edges": np.array([-1.0, 0.0, 2.0])}
    if has_edges:
        arrays["x"] = np.array([[nan, -inf, 0.0, 1.0], [nan, -inf, 2.0, inf], [nan, -inf, -1.0, nan]])
        arrays["y"] = np.array([[inf, -inf, -0.0, 1.0], [1e300, 2.0, -1e-310, inf], [nan, -1.0, 0.5, 1e-200]])
        arrays |= {"a": np.array([inf, 1.0, -inf, nan]), "b": np.array([inf, 1.0, -0.0, 2.0])}
        arrays |= {"c": random.integers(-1, 2, (2, 3, 4)) * 1.0, "s": (np.arange(11) / 10).astype(np.float32)}
        arrays["u"] = np.array([0, 255, 1, 128, 255, 254], np.uint8)
    return arrays


def text(result: object) -> str:
    """For each tensor: its type, its shape, `:` and its elements."""
    if isinstance(result, tuple):
        return " | ".join(map(text, result))
    array = np.asarray(result)
    elements = (
        f"{element:.15g}" if abs(element) < 1e308 else str(element) for element in array.astype(float).flat
    )
    return " ".join([TYPES[array.dtype.name], *map(str, array.shape), ":", *elements])


def case(line: str) -> str:
    program, python, *only = line.split(" => ")
    helpers = {"np": np, "special": special, **SCALARS}
    helpers |= {function.__name__: function for function in (topk, unique_counts, uniform, normal)}
    answers = [text(eval(python, helpers | inputs(edges))) for edges in (False, True)[: 1 if only else 2]]
    code = re.sub(r'".*"|\w+ = (?=.*\))', "", program)
    names = [
        name for name in [*inputs(False), *SCALARS, "f"] if re.search(rf"(?<![\w.]){name}\b(?!\()", code)
    ]
    pattern = "".join(
        f"mut {name}, " if "= value" in program and name == "x" else f"{name}, " for name in names
    )
    return f"    {{ {pattern}.. }} {{ {program} }}\n" + "".join(f'        "{each}"\n' for each in answers)


def einsum_line(text: str) -> str:
    subscripts, *operands = text.split()
    arguments = f'"{subscripts}", {", ".join(operands)}'
    return f"einsum({arguments}) => np.einsum({arguments}) => random"


def main() -> None:
    warnings.simplefilter("ignore")
    einsums = [einsum_line(each) for each in EINSUMS.strip().replace("\n", ";").split(";")]
    groups = {
        "FUNCTIONS": FUNCTIONS.strip().split("\n"),
        "EINSUMS": einsums,
        "OFFERED": SPELLINGS.strip().split("\n"),
    }
    parts = ["//! Written by `scripts/numpy_cases.py`; change that, not this file.\n", "type T = f64;\n"]
    for name, has_edges in (("RANDOM", False), ("EDGES", True)):
        lines = "".join(
            f'    "{key} = {text(value)}",\n' for key, value in (inputs(has_edges) | SCALARS).items()
        )
        parts.append(f"#[rustfmt::skip]\npub const {name}: &[&str] = &[\n{lines}];\n")
    parts += [f"cases! {{\n    {name}\n{''.join(map(case, lines))}}}\n" for name, lines in groups.items()]
    OUTPUT.write_text("\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main()
