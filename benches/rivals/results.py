"""The latest measurements of every row, kept between runs so that a part can be repeated."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

OURS = "tensor_expr"
RIVALS = ["hand", "native", "ndarray", "NumPy", "numexpr", "numba", "JAX"]
# It is scheduled by hand for each shape, and need not keep the bits, so it is no rival but a bound.
BOUND = "Halide"


@dataclass
class Row:
    name: str
    label: str
    # Per call, for each contestant that can express the row.
    seconds: dict[str, float] = field(default_factory=dict)
    # For a row that is bound by memory: its `bytes`, and the `seconds` that one pass over them takes.
    limit: dict[str, float] | None = None

    def best_rival(self) -> str:
        return min((rival for rival in RIVALS if rival in self.seconds), key=self.seconds.__getitem__)

    def ratio(self) -> float:
        return self.seconds[self.best_rival()] / self.seconds[OURS]


def geometric_mean(rows: list[Row]) -> float:
    return statistics.geometric_mean(row.ratio() for row in rows)


def cores_name(count: int) -> str:
    return "one core" if count == 1 else f"{count} cores"


def load(path: Path) -> dict[str, Row]:
    return {row["name"]: Row(**row) for row in json.loads(path.read_text())} if path.exists() else {}


def save(path: Path, rows: dict[str, Row]) -> None:
    path.write_text(json.dumps([asdict(row) for row in rows.values()], indent=1))
