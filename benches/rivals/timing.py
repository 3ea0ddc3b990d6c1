"""Times calls as the Rust harness does: in turns, taking the lower quartile of short samples."""

import math
import os
import time
import timeit
from collections.abc import Callable

SAMPLE_SECONDS = 0.001
ROUNDS = 4
ONE_CORE = len(os.sched_getaffinity(0)) == 1
# CPU time leaves out other programs' turns, but would add up the time of several cores.
CLOCK = time.process_time if ONE_CORE else time.perf_counter
# Idle OpenMP and BLAS workers spin for a while, which would slow the next library's threads.
SETTLE_SECONDS = 0.04


def turn(call: Callable[[], object], seconds: float) -> list[float]:
    """The seconds per call of at least two samples, after a warm-up."""
    timer = timeit.Timer(call, timer=CLOCK)
    count = math.ceil(SAMPLE_SECONDS / timer.timeit(1))
    if count > 1:
        count = math.ceil(SAMPLE_SECONDS * count / timer.timeit(count))
    samples: list[float] = []
    while len(samples) < 2 or sum(samples) * count < seconds:
        samples.append(timer.timeit(count) / count)
    return samples


def interleave(calls: list[Callable[[], object]], seconds_each: float) -> list[float]:
    samples: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, taken in zip(calls, samples, strict=True):
            if not ONE_CORE:
                time.sleep(SETTLE_SECONDS)
            taken += turn(call, seconds_each / ROUNDS)
    return [sorted(taken)[len(taken) // 4] for taken in samples]
