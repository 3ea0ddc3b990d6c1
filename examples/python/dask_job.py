"""Runs the kernel `edges` over a chunked image on a Dask cluster, and times it beside the same job in NumPy.

With no files it makes up an image. With no scheduler it starts workers on this machine's loopback address.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import dask.array as da
import numpy as np
import zarr
from distributed import Client, LocalCluster, get_client
from numpy.typing import NDArray

import tensor_expr_numpy as te

Matrix = NDArray[np.float32]

# Each result depends on the pixels this near, which a chunk borrows from its neighbours.
REACH = 2


def edges(image: Matrix) -> Matrix:
    return te.edges(image)


def numpy_edges(image: Matrix) -> Matrix:
    x: Any = np.pad(image, REACH, mode="edge")
    x = x[:-2] + 2 * x[1:-1] + x[2:]
    x = (x[:, :-2] + 2 * x[:, 1:-1] + x[:, 2:]) / 16
    return np.asarray(np.sqrt((x[2:, 1:-1] - x[:-2, 1:-1]) ** 2 + (x[1:-1, 2:] - x[1:-1, :-2]) ** 2))


@contextmanager
def cluster(
    scheduler: str | None = None, workers: int | None = None, memory: str = "auto"
) -> Iterator[Client]:
    """A client of that scheduler, or else of a worker for each core."""
    if scheduler:
        with Client(scheduler) as client:
            yield client
        return
    # Dask keeps each core busy with a chunk, so a kernel needs no threads of its own.
    with (
        LocalCluster(
            n_workers=workers or os.cpu_count(),
            threads_per_worker=1,
            env={"RAYON_NUM_THREADS": "1"},
            memory_limit=memory,
            host="127.0.0.1",
            dashboard_address=None,
        ) as local,
        Client(local) as client,
    ):
        yield client


def shared(path: str) -> str:
    """An absolute path that each worker reaches. Zarr would take any chunk that it misses for zeros."""
    path = os.path.abspath(path)
    if not os.path.exists(path) or not all(get_client().run(os.path.exists, path).values()):
        raise FileNotFoundError(f"{path} is missing here or on a worker")
    return path


def write(image: da.Array, path: str) -> None:
    """Computes a new Zarr array, in which each chunk is a file. An old one is an error."""
    path, chunks = os.path.abspath(path), tuple(map(int, image.chunksize))
    out: Any = zarr.create_array(path, shape=image.shape, chunks=chunks, dtype=image.dtype, compressors=None)
    shared(path)
    da.store(image, out, lock=False)


def make_up(path: str, shape: tuple[int, int], chunks: tuple[int, int]) -> None:
    write(da.random.default_rng(0).random(shape, dtype=np.float32, chunks=chunks), path)


def job(source: str, target: str, kernel: Callable[[Matrix], Matrix] = edges) -> None:
    image = da.from_zarr(shared(source)).astype(np.float32)
    result = image.map_overlap(kernel, depth=REACH, boundary="none", meta=np.empty((0, 0), np.float32))
    # Dask merges a last chunk that is thinner than the reach. No two tasks may write one chunk of the target.
    write(result.rechunk(image.chunks), target)


def seconds_of(source: str, target: str, kernel: Callable[[Matrix], Matrix]) -> float:
    start = time.perf_counter()
    job(source, target, kernel)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--files", nargs=2, metavar=("SOURCE", "TARGET"), help="Zarr arrays that each worker reaches"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="its workers need this wheel")
    arguments = parser.parse_args()
    with cluster(arguments.scheduler), tempfile.TemporaryDirectory() as folder:
        if arguments.files:
            source, target = arguments.files
            print(f"wrote {target} in {seconds_of(source, target, edges):.1f} s")
            return
        make_up(f"{folder}/image", (16384, 8192), (2048, 2048))
        kernels = {"tensor_expr": edges, "NumPy": numpy_edges}
        turns = [
            {
                name: seconds_of(f"{folder}/image", f"{folder}/{name}{turn}", kernel)
                for name, kernel in kernels.items()
            }
            for turn in range(3)
        ]
        for name in kernels:
            print(f"{name}: {min(turn[name] for turn in turns):.2f} s")


if __name__ == "__main__":
    main()
