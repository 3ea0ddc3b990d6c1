"""Sets the rows of benches/library.rs beside NumPy and SciPy on one core, and checks their answers.

It prints a Markdown table, whose figures are the speed of tensor_expr! in multiples of NumPy's. Arguments
filter the rows, and `numerics` as the first chooses those of benches/numerics.rs. Each side makes a new
array, also where NumPy could give a view.
"""

import json
import os
import subprocess
import sys
from typing import TYPE_CHECKING, Any

import run

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

SECONDS_EACH = 0.09
SIZES = {"1K": 1000, "1M": 1_000_000}
ROWS = {
    "sign": "np.sign(x)",
    "relu": "np.maximum(x, 0)",
    "copysign": "np.copysign(x, y)",
    "hypot": "np.hypot(x, y)",
    "logaddexp": "np.logaddexp(x, y)",
    "round_even": "np.rint(x)",
    "erfc": "special.erfc(x)",
    "softplus": "np.logaddexp(x, 0)",
    "is_inf": "np.isinf(x)",
    "is_close": "np.isclose(x, y, atol=0.5)",
    "lerp": "x + (y - x) * 0.3",
    "silu": "x / (1 + np.exp(-x))",
    "gelu": "0.5 * x * special.erfc(x * -(0.5**0.5))",
    "gelu_tanh": "0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))",
    "logsumexp": "np.log(np.exp(m - (top := m.max(1))[:, None]).sum(1)) + top",
    "norm": "np.linalg.norm(x)",
    "median": "np.median(x)",
    "quantile": "np.quantile(m, 0.9, axis=0)",
    "nansum": "np.nansum(holes)",
    "nanmean": "np.nanmean(holes)",
    "nanmin": "np.nanmin(holes)",
    "nanmax": "np.nanmax(holes)",
    "log_softmax": "(z := m - m.max(1, keepdims=True)) - np.log(np.exp(z).sum(1, keepdims=True))",
    "cumprod": "np.cumprod(x)",
    "topk": "(best := np.argpartition(x, -10)[-10:])[np.argsort(-x[best])]",
    "take_along_axis": "np.take_along_axis(m, ids[: side * (side - 1)].reshape(side, -1), axis=1)",
    "searchsorted": "np.searchsorted(table, x)",
    "interp": "np.interp(x, table, m[1])",
    "isin": "np.isin(ids, ids[:20])",
    "isin_floats": "np.isin(x, x[:side])",
    "unique": "np.unique(ids)",
    "unique_floats": "np.unique(x)",
    "bincount": "np.bincount(ids, minlength=side)",
    "histogram": "np.histogram(x, 100, (-1, 1))[0]",
    "diff": "np.diff(x)",
    "flip": "np.flip(m, 1).copy()",
    "repeat": "np.repeat(x, 2)",
    "tile": "np.tile(x, 2)",
    "triu": "np.triu(m)",
    "tril": "np.tril(m)",
    "diagonal": "np.diagonal(m).copy()",
    "trace": "np.trace(m)",
    "ones": "np.ones(n, np.float32)",
    "eye": "np.eye(side, dtype=np.float32)",
    "outer": "np.outer(table, table)",
    "cross": "np.cross(points, points[::-1])",
    "random_uniform": "generator.random(n, np.float32)",
    "random_uniform_f64": "generator.random(n)",
    "random_normal": "generator.standard_normal(n, np.float32)",
    "random_normal_f64": "generator.standard_normal(n)",
    "einsum_product": "m @ w.T",
    "einsum_stacked": "m @ w",
    "einsum_rows": "np.einsum('ij,ij->i', m, w)",
    "einsum_columns": "np.einsum('ij,ij->j', m, w)",
    "einsum_chain": "m @ (w @ table)",
    "imported": "(z := m + 1) / np.sqrt((z * z).mean(1, keepdims=True) + 1e-6) * table",
}
NUMERICS = {
    "multiply_add": "z * w + z",
    "conjugate_product": "z * np.conj(w)",
    "divide": "z / w",
    "divide_f64": "(wide + 1) / (wide - 2)",
    "modulus": "np.abs(z)",
    "power_spectrum": "np.abs(z) ** 2",
    "angle": "np.angle(z)",
    "exp": "np.exp(z)",
    "log": "np.log(z)",
    "sqrt": "np.sqrt(z)",
    "pow": "z**w",
    "spectrogram": "np.abs(np.fft.rfft(mel.frames(x, 400, 160) * hann)) ** 2",
    "log_mel": "mel.log_mel(x, hann, 160, filters)",
    "fft": "np.fft.fft(z)",
    "fft_f64": "np.fft.fft(wide)",
    "fft_prime": "np.fft.fft(z[:997])",
    "ifft": "np.fft.ifft(z)",
    "rfft": "np.fft.rfft(x)",
    "irfft": "np.fft.irfft(z, n)",
    "fft_rows": "np.fft.fft(image)",
    "fft_columns": "np.fft.fft(image, axis=0)",
    "complex_product": "image @ image",
    "solve": "np.linalg.solve(a, b)",
    "inv": "np.linalg.inv(a)",
    "det": "np.linalg.det(a / 8)",
    "cholesky": "np.linalg.cholesky(definite)",
    "qr": "np.linalg.qr(a)",
    "eigh": "np.linalg.eigh(a)",
    "svd": "np.linalg.svd(a, full_matrices=False)",
    "svd_f32": "np.linalg.svd(single, full_matrices=False)",
    "lstsq": "np.linalg.lstsq(a, b)[0]",
    "solve_stacked": "np.linalg.solve(stack, sides)",
    "inv_stacked": "np.linalg.inv(stack)",
    "det_stacked": "np.linalg.det(stack)",
}


def numerics_variables(n: int) -> dict[str, Any]:
    """The inputs of benches/numerics.rs."""
    import numpy as np

    import mel
    from inputs import Inputs

    draw, side, rank = Inputs(), round(n**0.5), 512 if n > 1000 else 32
    x, y, m = draw.floats(n), draw.floats(n), draw.floats(side, side)
    shapes = [(rank, rank), (rank,), (n // 10, 3, 3), (n // 10, 3, 1)]
    a, b, stack, sides = (draw.uniform(shape, -1, 1, np.float64) for shape in shapes)
    z = x + 1j * y
    arrays = {"x": x, "z": z, "w": y[::-1] + 1j * x, "wide": z.astype(complex), "image": m + 1j * m.T}
    matrices = {"a": a, "b": b, "single": a.astype(np.float32), "definite": a @ a.T + np.eye(rank)}
    others = {"np": np, "mel": mel, "n": n, "hann": mel.hann(400), "filters": mel.filters(400, 16_000, 80)}
    return arrays | matrices | others | {"stack": stack, "sides": sides}


def values_of(answer: "ArrayLike") -> "NDArray[Any]":
    """In the order in which the harness lists them. Factors lose their signs."""
    import numpy as np

    if isinstance(answer, tuple):
        return np.concatenate([np.abs(values_of(factor)) for factor in answer])
    wide = np.ascontiguousarray(answer, complex if np.iscomplexobj(answer) else float)
    return wide.reshape(-1).view(float)


def variables(n: int) -> dict[str, Any]:
    """The inputs of benches/library.rs."""
    import numpy as np
    from scipy import special

    from inputs import Inputs

    draw, side = Inputs(), round(n**0.5)
    x, y, m, w = draw.floats(n), draw.floats(n), draw.floats(side, side), draw.floats(side, side)
    ids, points = draw.uniform((n,), 0, side, np.int64), draw.floats(n // 3, 3)
    arrays = {"x": x, "y": y, "m": m, "w": w, "ids": ids, "points": points, "table": np.sort(m[0])}
    others = {"np": np, "special": special, "generator": np.random.default_rng(1), "n": n, "side": side}
    return arrays | others | {"holes": np.where(y > 0.8, np.float32("nan"), x)}


def measure(program: str, name: str, formula: str, inputs: dict[str, Any]) -> str:
    import numpy as np

    from timing import interleave

    turns = list[dict[str, Any]]()
    call, command = (
        eval(f"lambda: {formula}", inputs),
        run.rust_command(program, [name], {0}, "--seconds", "0.03"),
    )
    [theirs] = interleave(
        [call], SECONDS_EACH, lambda: turns.append(json.loads(subprocess.check_output(command)))
    )
    got, want = values_of(call()), turns[0]["answer"]
    assert got.size == want["len"], name
    if "generator" not in formula:
        positions, values = np.array(want["samples"]).T
        tolerance = 1e-3 * np.abs(values).mean()
        np.testing.assert_allclose(
            got[positions.astype(int)], values, rtol=1e-3, atol=tolerance, err_msg=name
        )
    best = {who: min(turn["seconds"][who] for turn in turns) for who in turns[0]["seconds"]}
    ours = best.pop("tensor_expr")
    run.progress(f"{name}: {ours * 1e6:.2f} against {theirs * 1e6:.2f} µs")
    return " ".join([f"{theirs / ours:.2f}", *(f"({seconds / ours:.2f})" for seconds in best.values())])


def main() -> None:
    run.enter_venv()
    is_numerics = sys.argv[1:2] == ["numerics"]
    rows, draw = (NUMERICS, numerics_variables) if is_numerics else (ROWS, variables)
    program = run.build(False, "numerics", "fft,linalg") if is_numerics else run.build(False, "library")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    inputs = {group: draw(size) for group, size in SIZES.items()}
    print(f"| Row | {' | '.join(SIZES)} |\n|---|--:|--:|")
    for row in (row for row in rows if any(part in row for part in sys.argv[1 + is_numerics :] or [""])):
        figures = [measure(program, f"{group}/{row}", rows[row], inputs[group]) for group in SIZES]
        print(f"| {row} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
