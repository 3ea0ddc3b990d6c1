"""NumPy's side of numpy.rs. It draws the inputs, and later judges our results.

Factors whose signs are free are judged by their residuals.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import mel  # noqa: F401 (a formula names it)

Arrays = dict[str, Any]

TABLES = [(0, 3), (3, 0), (1, 1), (5, 2), (7, 37), (150, 131), (70, 1031)]
LINES = [(0, 2, 4), (2, 3, 0), (1, 1, 1), (3, 2, 2), (2, 17, 97), (20, 9, 400), (2, 19, 1024), (1, 2, 5003)]
SQUARES = [(0, 3), (2, 0), (3, 1), (4, 2), (30, 3), (6, 4), (3, 5), (2, 33), (1, 150)]
STACKS = [(count, n, n) for count, n in SQUARES] + [
    (2, 0, 3),
    (3, 7, 2),
    (2, 1, 6),
    (1, 900, 40),
    (2, 50, 71),
]
KINDS = ["random", "deficient", "zero", "nan"]


def inputs(dtype: str) -> Iterator[tuple[str, Arrays]]:
    generator = np.random.default_rng(1)

    def floats(*shape: int) -> NDArray[Any]:
        return generator.standard_normal(shape).astype(dtype)

    def numbers(*shape: int) -> NDArray[Any]:
        return np.asarray(floats(*shape) + 1j * floats(*shape))

    for shape in TABLES:
        ids = generator.integers(0, max(1, shape[0]), 2 * shape[0])
        yield "elements", {"z": numbers(*shape), "w": numbers(*shape), "x": floats(*shape), "ids": ids}
    for line, share in product(LINES, (1, 3)):
        yield "lines", {"z": numbers(*line), "x": floats(*line), "n": np.array(share * line[2])}
    for (count, rows, cols), kind in product(STACKS, KINDS):
        a, z = floats(count, rows, cols), numbers(count, rows, cols)
        if kind == "random":
            a, z = a + 30 * np.eye(rows, cols, dtype=dtype), z + 30 * np.eye(rows, cols, dtype=dtype)[::-1]
            a[..., : rows // 2, :] *= -1
        for each in (a, z):
            if kind == "deficient":
                # Exact multiples of a few columns, and one of zeros so that a pivot is exactly zero.
                each[:] = each[..., np.arange(cols) % (cols // 2 + 1)] * 2.0 ** (np.arange(cols) % 3)
                each[..., :1] = 0
            each *= kind != "zero"
            each[-1:, -1:, :1] += np.nan if kind == "nan" else 0
        root = floats(count, cols, cols)
        definite = np.tril(root @ root.mT + cols * np.eye(cols, dtype=dtype)) + np.triu(root, 1)
        yield (
            "matrices",
            {"a": a, "z": z, "b": floats(count, rows, 2), "v": floats(rows), "definite": definite},
        )
    yield "sound", {"sound": (floats(48_000) / 9 + np.sin(np.arange(48_000) ** 2 / 4e4)).astype(np.float32)}


@dataclass
class Free:
    """NumPy's factors, and what gives those quantities of any factors that are not free."""

    factors: tuple[Any, ...]
    fixed: Callable[..., tuple[Any, ...]]


def finite(a: NDArray[Any]) -> NDArray[Any]:
    """NumPy refuses NaN in some factorisations and spreads it in others. We refuse it in each."""
    if not np.isfinite(a).all():
        raise np.linalg.LinAlgError
    return a


def qr(a: NDArray[Any]) -> Free:
    return Free(np.linalg.qr(finite(a)), lambda q, r: (q @ r, q.mT @ q, np.tril(r, -1)))


def eigh(a: NDArray[Any]) -> Free:
    np.linalg.eigh(np.zeros_like(a))  # The shape is checked first.
    finite(np.tril(a))
    return Free(np.linalg.eigh(a), lambda w, v: (w, v * w[..., None, :] @ v.mT, v.mT @ v))


def svd(a: NDArray[Any]) -> Free:
    factors = np.linalg.svd(finite(a), full_matrices=False)
    return Free(factors, lambda u, s, vt: (s, u * s[..., None, :] @ vt, u.mT @ u, vt @ vt.mT))


def lstsq(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    sides = np.broadcast_to(b, (len(a), *b.shape[-2:]))
    solutions = [np.linalg.lstsq(finite(one), side)[0] for one, side in zip(a, sides, strict=True)]
    return np.array(solutions, a.dtype).reshape(len(a), a.shape[2], b.shape[-1])


def scattered(z: NDArray[Any], ids: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    copy = z.copy()
    np.add.at(copy, ids, values)
    return copy


def check(formula: str, names: Arrays, ours: list[Any]) -> None:
    try:
        want = eval(formula, globals() | names)
    except (ValueError, IndexError) as error:
        is_singular = isinstance(error, np.linalg.LinAlgError) and "square" not in str(error)
        assert ours[0].tobytes() == (b"Singular" if is_singular else b"Shape"), error
        return
    if ours[0].dtype == np.uint8:
        # NumPy lets a NaN pivot pass, and pads an empty spectrum. Its search for pivots skips NaN or not.
        has_nan = "a" in names and np.isnan(names["a"]).any() and ours[0].tobytes() == b"Singular"
        assert has_nan and "cholesky" in formula or "irfft" in formula and not names["z"].size, ours[
            0
        ].tobytes()
        return
    factors = want.factors if isinstance(want, Free) else want if isinstance(want, tuple) else (want,)
    assert [(x.dtype, x.shape) for x in ours] == [(x.dtype, x.shape) for x in factors], "types and shapes"
    fixed = want.fixed if isinstance(want, Free) else lambda *all: all
    for got, wanted in zip(fixed(*ours), fixed(*factors), strict=True):
        if wanted.dtype == bool:
            np.testing.assert_array_equal(got, wanted)
            continue
        eps, sizes = np.finfo(wanted.dtype).eps, np.abs(wanted[np.isfinite(wanted)]).astype(float)
        # NaN in a matrix reaches those results that the order of elimination lets it.
        if "a" in names and np.isnan(wanted).any():
            assert np.isnan(got).any(), "NaN"
            continue
        slack = 5000 if "a" in names else 200
        np.testing.assert_allclose(
            got, wanted, slack * eps, slack * eps * (sizes.mean() if sizes.size else 0)
        )


def judge(folder: Path) -> None:
    count, wrong = 0, []
    for path in sorted(folder.glob("*.npz")):
        names, ours = dict(np.load(path)), dict(np.load(path.with_suffix(".ours")))
        for formula in sorted({key[1:] for key in ours}):
            count += 1
            try:
                check(formula, names, [ours[key] for key in sorted(ours) if key[1:] == formula])
            except AssertionError as error:
                shape = next(iter(names.values())).shape
                wrong.append(f"{formula} on {path.stem} of {shape}: {' '.join(str(error).split())[:300]}")
    assert count > 2000 and not wrong, f"{len(wrong)} of {count}:\n" + "\n".join(wrong)


def main() -> None:
    task, folder = sys.argv[1], Path(sys.argv[2])
    warnings.simplefilter("ignore", RuntimeWarning)
    if task == "judge":
        return judge(folder)
    for dtype in ("float32", "float64"):
        for number, (group, arrays) in enumerate(inputs(dtype)):
            np.savez(folder / f"{group}-{dtype}-{number}", **arrays)


if __name__ == "__main__":
    main()
