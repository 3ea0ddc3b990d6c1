"""Checks and times the Python rivals, on the cores that this process is allowed.

It reads the rows that the Rust harness printed, as JSON lines, and prints a line for each. A row also has the
commands that time its Rust contestants, which take turns with these.
"""

import json
import subprocess
import sys
from typing import Any

import numpy as np

import schedules
from bandwidth import seconds_to_stream
from contest import Contest
from inputs import Inputs
from timing import interleave
from workloads import WORKLOADS

SECONDS_EACH = 0.16
TOLERANCES = {"float32": 1e-5, "float64": 1e-12}


def check(result: object, want: dict[str, Any], contest: Contest) -> None:
    """Compares a result with the length, sum and samples of the Rust answer."""
    got = np.asarray(result)
    np.testing.assert_equal((got.size, got.dtype), (want["len"], contest.out.dtype))
    got = got.reshape(-1).astype(np.float64)
    tolerance = contest.tolerance or TOLERANCES.get(contest.out.dtype.name, 0)
    positions, values = np.array(want["samples"]).T
    typical = np.abs(values).mean()
    np.testing.assert_allclose(got[positions.astype(int)], values, rtol=tolerance, atol=tolerance * typical)
    np.testing.assert_allclose(got.sum(), want["sum"], rtol=1e-9, atol=tolerance * typical * got.size)


def measure(row: dict[str, Any], contest: Contest) -> dict[str, Any]:
    start = contest.out.copy()
    for library, call in contest.entries:
        contest.out[...] = start
        try:
            check(call(), row["answer"], contest)
        except AssertionError as error:
            sys.exit(f"{row['name']}: {library} disagrees with Rust: {error}")
    seconds: dict[str, float] = {}

    def record(who: str, time: float) -> None:
        seconds[who] = min(time, seconds.get(who, time))

    def rust_turns() -> None:
        for baseline, command in row["commands"].items():
            for who, time in json.loads(subprocess.check_output(command))["seconds"].items():
                record(baseline if who == "baseline" else who, time)

    times = interleave([call for _, call in contest.entries], SECONDS_EACH, rust_turns)
    for (library, _), time in zip(contest.entries, times, strict=True):
        record(library, time)
    size = contest.bytes_touched()
    limit = {"bytes": size, "seconds": seconds_to_stream(size, SECONDS_EACH)} if contest.streams else None
    return {"name": row["name"], "seconds": seconds, "limit": limit}


def main() -> None:
    for row in map(json.loads, sys.stdin.readlines()):
        name = row["name"].partition("/")[2]
        contest = WORKLOADS[name](Inputs())
        schedules.enter(name, contest)
        print(json.dumps(measure(row, contest)), flush=True)


if __name__ == "__main__":
    main()
