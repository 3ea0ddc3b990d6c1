"""NumPy and `tensor_expr!` call each other through DLPack."""

import signal
import subprocess
import sys
import threading
from collections.abc import Callable

import numpy as np
import pytest
from numpy.typing import NDArray

import tensor_expr_numpy as te

Matrix = NDArray[np.float32]


def matrix() -> Matrix:
    return np.random.default_rng(0).standard_normal((37, 53), dtype=np.float32)


def read_only(x: Matrix) -> Matrix:
    x.flags.writeable = False
    return x


def address(x: Matrix) -> int:
    return x.ctypes.data


class LegacyProducer:
    """Offers an array as libraries did before DLPack 1.0."""

    def __init__(self, array: Matrix) -> None:
        self.array = array

    def __dlpack__(self) -> object:
        return self.array.__dlpack__()


Selection = Callable[[Matrix], Matrix]
WRITABLE: dict[str, Selection] = {
    "whole": lambda x: x,
    "reversed": lambda x: x[::-1, ::-1],
    "transposed": lambda x: x.T,
    "stepped": lambda x: x[1::2, 3::5],
    "one row": lambda x: x[4:5],
    "empty": lambda x: x[:0],
}
READABLE: dict[str, Selection] = WRITABLE | {
    "broadcast": lambda x: np.broadcast_to(x[0], x.shape),
    "read-only": read_only,
}


@pytest.mark.parametrize("name", READABLE)
def test_a_kernel_reads_any_strides(name: str) -> None:
    x = READABLE[name](matrix())
    weights = np.exp(x.astype(np.float64))
    np.testing.assert_allclose(te.softmax(x), weights / weights.sum(axis=1, keepdims=True), rtol=1e-5)


@pytest.mark.parametrize("name", WRITABLE)
def test_a_kernel_writes_only_the_selection_in_place(name: str) -> None:
    got, want = matrix(), matrix()
    te.clamp(WRITABLE[name](got), -0.5, 0.25)
    part = WRITABLE[name](want)
    np.clip(part, -0.5, 0.25, out=part)
    np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("name", READABLE)
def test_a_numpy_function_is_a_stage(name: str) -> None:
    x = READABLE[name](matrix())
    got = te.residual(lambda half, out: np.cumsum(half, axis=1, out=out), x)
    np.testing.assert_array_equal(got, x + np.cumsum(x / 2, axis=1))


def test_nothing_is_copied_on_the_way_to_a_stage_and_back() -> None:
    x = matrix()
    seen: list[tuple[int, bool]] = []

    def negate(given: Matrix, out: Matrix) -> None:
        seen.extend((address(array), array.flags.writeable) for array in (given, out))
        assert not out.any()
        np.negative(given, out=out)

    y = te.apply(negate, x)
    assert seen == [(address(x), False), (address(y), True)]
    assert y.flags.writeable
    np.testing.assert_array_equal(y, -x)


def test_a_small_result_outlives_the_call() -> None:
    results = [te.apply(lambda x, out: np.copyto(out, x), np.full((1, 2), n, np.float32)) for n in range(50)]
    assert [y[0, 1] for y in results] == list(range(50))


def test_the_legacy_struct_is_read_but_not_written() -> None:
    x = matrix()[::-1]
    np.testing.assert_array_equal(te.softmax(LegacyProducer(x)), te.softmax(x))
    with pytest.raises(ValueError, match="read-only"):
        te.clamp(LegacyProducer(x), 0, 1)


def test_each_import_is_released_exactly_once() -> None:
    x = matrix()
    flat = x.ravel()
    before = sys.getrefcount(x), sys.getrefcount(flat)
    for _ in range(10):
        te.softmax(x)
        te.softmax(LegacyProducer(x))
        with pytest.raises(ValueError, match="shape"):
            te.softmax(flat)
    assert (sys.getrefcount(x), sys.getrefcount(flat)) == before


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.zeros(4, np.float32), r"shape \[4\] does not have the type"),
        (np.zeros(17, np.uint8)[1:].view(np.float32).reshape(2, 2), "not aligned to 4 bytes"),
        (read_only(matrix()), "read-only"),
        (np.broadcast_to(np.float32(1), (2, 2)), "read-only"),
        (np.lib.stride_tricks.as_strided(matrix(), (3, 3), (4, 4)), "may reach an element twice"),
    ],
)
def test_an_unfit_target_is_refused(x: object, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        te.clamp(x, 0, 1)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.zeros((2, 2)), "holds float64, not float32"),
        (np.zeros((2, 2), np.complex64), "holds complex64, not float32"),
        (np.zeros((2, 2), ">f4"), "byte order"),
        (np.array([["a"]]), "expected an array of numbers"),
        ([[1.0]], "'list' object"),
    ],
)
def test_another_type_is_a_type_error(x: object, message: str) -> None:
    with pytest.raises(TypeError, match=message):
        te.softmax(x)


def test_a_missing_row_is_an_index_error() -> None:
    np.testing.assert_array_equal(te.rows(matrix(), np.array([3, -1])), matrix()[[3, -1]])
    with pytest.raises(IndexError, match="index 37 is out of bounds"):
        te.rows(matrix(), np.array([37]))


def test_another_thread_runs_while_a_kernel_does() -> None:
    x, go, steps = np.ones((2000, 2000), np.float32), threading.Event(), list[bool]()
    other = threading.Thread(target=lambda: steps.append(go.wait()))
    other.start()
    interval = sys.getswitchinterval()
    # Python itself now never hands the GIL over.
    sys.setswitchinterval(1000)
    try:
        go.set()
        has_run = any(te.edges(x).size and steps for _ in range(100))
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert has_run


@pytest.mark.parametrize("kind", [IndexError, TypeError, KeyboardInterrupt])
def test_an_exception_in_a_stage_keeps_its_class(kind: type[BaseException]) -> None:
    def fail(x: Matrix, out: Matrix) -> None:
        raise kind("no luck")

    with pytest.raises(kind, match="no luck"):
        te.apply(fail, matrix())


def test_an_exception_in_a_stage_is_reported_with_its_traceback() -> None:
    def overwrite(x: Matrix, out: Matrix) -> None:
        x[:] = out

    with pytest.raises(ValueError, match=r"(?s)in overwrite.*ValueError: .*read-only"):
        te.residual(overwrite, matrix())


def test_a_stage_may_leave_its_arrays_in_a_cycle() -> None:
    def tangle(x: Matrix, out: Matrix) -> None:
        cycle: list[object] = [x, out[0]]
        cycle.append(cycle)

    assert not te.apply(tangle, matrix()).any()


def test_a_stage_that_keeps_an_array_ends_the_process() -> None:
    program = (
        "import numpy as np, tensor_expr_numpy as te\n"
        "kept = []\n"
        "te.residual(lambda x, out: kept.append(x[0][1:]), np.ones((9, 9), np.float32))"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert run.returncode == -signal.SIGABRT
    assert "kept one of its arrays" in run.stderr
