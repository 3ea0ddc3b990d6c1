"""The job on a cluster gives the bits that one process gives."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import zarr

import dask_job
from dask_job import Matrix, cluster, edges, job, make_up, numpy_edges


def read(path: Path) -> Matrix:
    return np.asarray(zarr.open_array(path, mode="r")[:])


def assert_as_in_one_process(folder: Path) -> None:
    assert np.array_equal(read(folder / "out"), edges(read(folder / "in")))


def test_the_kernel_is_the_formula_in_numpy() -> None:
    image = np.random.default_rng(0).random((41, 67), np.float32)
    np.testing.assert_array_equal(edges(image), numpy_edges(image), strict=True)


def test_the_command_takes_a_scheduler_and_ragged_chunks(tmp_path: Path) -> None:
    with cluster(workers=2) as client:
        make_up(f"{tmp_path}/in", (301, 170), (100, 64))
        address, files = client.scheduler_info()["address"], ["in", "out"]
        subprocess.run(
            [sys.executable, dask_job.__file__, "--scheduler", address, "--files", *files],
            check=True,
            cwd=tmp_path,
        )
        with pytest.raises(FileNotFoundError, match="none is missing"):
            job(f"{tmp_path}/none", f"{tmp_path}/other")
        with pytest.raises(zarr.errors.ContainsArrayError):
            job(f"{tmp_path}/in", f"{tmp_path}/out")
    assert_as_in_one_process(tmp_path)


def test_a_worker_may_be_killed_midway(tmp_path: Path) -> None:
    def fatal_once(image: Matrix) -> Matrix:
        written = sum(path.is_file() for path in (tmp_path / "out").rglob("*"))
        if written > 20 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return edges(image)

    with cluster(workers=2):
        make_up(f"{tmp_path}/in", (2048, 2048), (256, 256))
        job(f"{tmp_path}/in", f"{tmp_path}/out", fatal_once)
    assert (tmp_path / "killed").exists()
    assert_as_in_one_process(tmp_path)


def test_the_data_may_be_larger_than_the_memory_of_all_workers(tmp_path: Path) -> None:
    shape, limit = (65536, 4096), 400_000_000
    assert 4 * shape[0] * shape[1] > 2 * limit
    with cluster(workers=2, memory=str(limit)) as client:
        workers = client.scheduler_info()["workers"].values()
        assert [worker["memory_limit"] for worker in workers] == [limit, limit]
        make_up(f"{tmp_path}/in", shape, (1024, 2048))
        job(f"{tmp_path}/in", f"{tmp_path}/out")
    assert_as_in_one_process(tmp_path)
