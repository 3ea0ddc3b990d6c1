"""Sets the rows of benches/library.rs beside NumPy and SciPy on one core, and checks their answers.

It prints a Markdown table, whose figures are the speed of tensor_expr! in multiples of NumPy's. Arguments
filter the rows. Each side makes a new array, also where NumPy could give a view.
"""

import json
import os
import subprocess
import sys
from typing import Any

import run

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


def measure(program: str, name: str, inputs: dict[str, Any]) -> str:
    import numpy as np

    from timing import interleave

    formula, turns = ROWS[name.partition("/")[2]], list[dict[str, Any]]()
    call, command = (
        eval(f"lambda: {formula}", inputs),
        run.rust_command(program, [name], {0}, "--seconds", "0.03"),
    )
    [theirs] = interleave(
        [call], SECONDS_EACH, lambda: turns.append(json.loads(subprocess.check_output(command)))
    )
    got, want = np.asarray(call(), np.float64).reshape(-1), turns[0]["answer"]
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
    program = run.build(native=False, bench="library")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    inputs = {group: variables(size) for group, size in SIZES.items()}
    print(f"| Row | {' | '.join(SIZES)} |\n|---|--:|--:|")
    for row in (row for row in ROWS if any(part in row for part in sys.argv[1:] or [""])):
        figures = [measure(program, f"{group}/{row}", inputs[group]) for group in SIZES]
        print(f"| {row} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
