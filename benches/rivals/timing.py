"""Times contestants in turns. A turn counts by the lower quartile of its samples, as in the Rust harness.

A shared machine changes speed for seconds at a time, so all have equally many turns, close together, and each
keeps its best.
"""

import math
import os
import time
import timeit
from collections.abc import Callable

SAMPLE_SECONDS = 0.001
ROUNDS = 3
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


def interleave(
    calls: list[Callable[[], object]], seconds_each: float, between: Callable[[], None] = lambda: None
) -> list[float]:
    """The seconds of each call. `between` lets other programs have their turn in each round."""
    best = [math.inf] * len(calls)
    for _ in range(ROUNDS):
        for who, call in enumerate(calls):
            if not ONE_CORE:
                time.sleep(SETTLE_SECONDS)
            samples = sorted(turn(call, seconds_each / ROUNDS))
            best[who] = min(best[who], samples[len(samples) // 4])
        between()
    return best
