"""The results as Markdown."""

import platform
import re
import statistics
import subprocess
from pathlib import Path

from results import BOUND, OURS, RIVALS, Row, cores_name, geometric_mean


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    units = [(1, "s"), (1e-3, "ms"), (1e-6, "µs")]
    scale, unit = next((unit for unit in units if seconds >= unit[0]), (1e-9, "ns"))
    value = seconds / scale
    return f"{value:.{(value < 100) + (value < 10)}f} {unit}"


def line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def cells(row: Row) -> list[str]:
    fastest = min(row.seconds, key=row.seconds.__getitem__)
    everyone = [OURS, *RIVALS, BOUND]
    times = [duration(row.seconds.get(who)).join(["**" * (who == fastest)] * 2) for who in everyone]
    limit = ""
    if row.limit:
        limit = (
            f"{duration(row.limit['seconds'])} at {row.limit['bytes'] / row.limit['seconds'] / 1e9:.0f} GB/s"
        )
    return [row.label, *times, limit, f"{row.ratio():.2f}", row.best_rival()]


def table(cores: int, rows: list[Row]) -> str:
    times = [OURS, *RIVALS, BOUND, "Memory limit", "Ratio"]
    worst = min(rows, key=Row.ratio)
    bounded = [row.seconds[BOUND] / row.seconds[OURS] for row in rows if BOUND in row.seconds]
    summary = (
        f"Against the best rival of each row: geometric mean **{geometric_mean(rows):.2f}**, "
        f"minimum **{worst.ratio():.2f}** ({worst.label}). "
        f"Faster in {sum(row.ratio() > 1 for row in rows)} of {len(rows)} rows."
    )
    if bounded:
        mean = statistics.geometric_mean(bounded)
        summary += f" Against {BOUND}, in its {len(bounded)} rows: **{mean:.2f}**, from {min(bounded):.2f}."
    header = [line(["Workload", *times, "Best rival"]), line(["---", *["--:"] * len(times), "---"])]
    return "\n".join(
        [f"## On {cores_name(cores)}", "", summary, "", *header, *(line(cells(row)) for row in rows)]
    )


def setting(requirements: Path) -> str:
    """The hardware and the versions."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    rustc = subprocess.check_output(["rustc", "--version"], text=True).split(" (")[0]
    packages = [pin.replace("==", " ") for pin in requirements.read_text().split() if "matplotlib" not in pin]
    return f"{model[1] if model else platform.machine()}; {', '.join([rustc, *packages])}."
