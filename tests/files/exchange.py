"""Python's side of exchange.rs. It writes each kind of file, and later compares our copies with them."""

import json
import math
import sys
import zipfile
from itertools import product
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

Arrays = dict[str, NDArray[Any]]

TYPES = {"bool": "?", "f16": "f2", "f32": "f4", "f64": "f8"} | {
    f"{kind}{8 * size}": f"{kind}{size}" for kind in "ui" for size in (1, 2, 4, 8)
}
SHAPES = [(), (0,), (3, 0, 2), (5,), (3, 4), (2, 3, 1, 2, 3, 2)]
UNFIT: Arrays = {
    "strings": np.array(["ab"]),
    "objects": np.array([{}], object),
    "records": np.zeros(2, [("温度", "f4"), ("b", "i2", 3)]),
    "complex": np.zeros(2, np.clongdouble),
    "dates": np.zeros(2, "M8[s]"),
    "axes": np.zeros((1,) * 7),
}


def counting(name: str, dtype: object, shape: tuple[int, ...]) -> Arrays:
    values: Any = np.arange(1, math.prod(shape) + 1) % (2 if name == "bool" else 101)
    return {f"{name}-{'x'.join(map(str, shape))}-": values.astype(dtype).reshape(shape)}


def write(folder: Path) -> None:
    theirs, ours, unfit = (folder / name for name in ("theirs", "ours", "unfit"))
    for each in (theirs, ours, unfit):
        each.mkdir()
    plain = counting("f32", "f4", (700, 501))
    for (name, code), shape in product(TYPES.items(), SHAPES):
        plain |= counting(name, code, shape)
    varied: dict[str, Any] = {
        f"{name}{end}{order}": np.array(
            x, x.dtype.newbyteorder("L" if end == "L" else "B"), order="F" if order == "F" else "C"
        )
        for (name, x), end, order in product(plain.items(), "LB", "CF")
    }
    for (name, x), version in product(varied.items(), (1, 2, 3)):
        with (theirs / f"{name}{version}.npy").open("wb") as file:
            np.lib.format.write_array(file, x, (version, 0))
    np.savez(theirs / "stored.npz", **varied)
    np.savez_compressed(theirs / "compressed.npz", **varied)
    np.savez(theirs / "none.npz")

    save_file(
        plain | counting("bf16", ml_dtypes.bfloat16, (3, 4)), theirs / "all.safetensors", {"by": "a test"}
    )
    save_file({}, theirs / "none.safetensors")
    # Older writers did not pad the header, and so left the data unaligned.
    whole = (theirs / "all.safetensors").read_bytes()
    end = 8 + int.from_bytes(whole[:8], "little")
    header = json.dumps(json.loads(whole[8:end])).encode()
    header += b" " * (1 - len(header) % 2)
    (theirs / "unaligned.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + whole[end:])

    archive = zipfile.ZipFile(unfit / "overclaiming.npz", "w", zipfile.ZIP_DEFLATED)
    with archive, archive.open("x.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "|u1", "fortran_order": False, "shape": (9_000_000,)}
        )
        member.write(bytes(4_000_000))
    for cause, x in UNFIT.items():
        with (unfit / f"{cause}.npy").open("wb") as file:
            np.lib.format.write_array(file, x, (3, 0))
        np.savez_compressed(unfit / f"{cause}.npz", good=np.ones(2), bad=x)


def load(path: Path) -> Arrays:
    if path.suffix == ".npy":
        return {"": np.load(path)}
    return dict(np.load(path)) if path.suffix == ".npz" else load_file(path)


def compare(folder: Path) -> None:
    paths = list((folder / "theirs").iterdir())
    assert len(paths) > 800
    for path in paths:
        want, got = load(path), load(folder / "ours" / path.name)
        assert want.keys() == got.keys(), path
        for name, x in want.items():
            assert (got[name].dtype.name, got[name].shape) == (x.dtype.name, x.shape), (path, name)
            assert np.array_equal(got[name], x), (path, name)


if __name__ == "__main__":
    {"write": write, "compare": compare}[sys.argv[1]](Path(sys.argv[2]))
