"""The rows of `benches/rows`, as an expert in each Python library would write them.

A function here is named as its row is, and draws the same inputs in the same order.
"""

from collections.abc import Callable

from contest import Contest
from inputs import Inputs
from workloads import arithmetic, functions, images, program, selection

Workload = Callable[[Inputs], Contest]

WORKLOADS: dict[str, Workload] = {
    workload.__name__: workload
    for module in (arithmetic, functions, images, program, selection)
    for workload in module.ROWS
}
