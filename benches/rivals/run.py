"""Sets tensor_expr! beside hand loops, ndarray, NumPy, numexpr, numba, JAX and Halide, on one core and all.

It prints Markdown tables and draws a chart. Its virtual environment and results are in target/rivals.
It needs Linux, where a process can be pinned to a core.
"""

import argparse
import functools
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import results
import tables
from results import Row

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WORK = ROOT / "target" / "rivals"
VENV = WORK / "venv"
REQUIREMENTS = HERE / "requirements.txt"
# The other groups of `benches/rows` set the library against itself or time only a call.
GROUPS = ("core/", "math/", "select/", "batch/", "program/")
# These would hold a library to other kernels, flags or thread counts than it chooses for itself.
UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "RUSTFLAGS", "CARGO_ENCODED_RUSTFLAGS")
THREAD_COUNTS = ("RAYON", "OMP", "OPENBLAS", "NUMBA", "NUMEXPR", "HL")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", help="run the rows whose group/name contains any of these")
    parser.add_argument("--cores", choices=["one", "all", "both"], default="both")
    parser.add_argument(
        "--reuse", action="store_true", help="time only tensor_expr!, and keep the last times of the rest"
    )
    parser.add_argument(
        "--chart", type=Path, help="default: docs/speed.svg, or target/rivals/ for a partial run"
    )
    return parser.parse_args()


def enter_venv() -> None:
    """Restarts this script in its own virtual environment, which it makes or updates first."""
    if Path(sys.prefix).resolve() == VENV.resolve():
        return
    python, installed = VENV / "bin" / "python", VENV / REQUIREMENTS.name
    if not installed.exists() or installed.read_text() != REQUIREMENTS.read_text():
        progress(f"installing the rivals in {VENV}")
        subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "-r", REQUIREMENTS], check=True, stdout=sys.stderr
        )
        installed.write_text(REQUIREMENTS.read_text())
    os.execv(python, [str(python), *sys.argv])


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in UNSET}


@functools.cache
def build(native: bool, bench: str = "rows", features: str = "") -> str:
    """The path of a benchmark."""
    command = ["cargo", "bench", "--bench", bench, "--no-run", "--message-format=json-render-diagnostics"]
    command += ["--features", features]
    flags = {"RUSTFLAGS": "-C target-cpu=native", "CARGO_TARGET_DIR": str(WORK / "native")} if native else {}
    messages = subprocess.check_output(command, cwd=ROOT, env=environment() | flags, text=True).splitlines()
    return str(next(path for message in messages if (path := json.loads(message).get("executable"))))


def run_pinned(command: list[str], cores: set[int], stdin: str = "") -> Iterator[dict[str, Any]]:
    """The JSON lines that a command prints. Pinning it is the only way to hold JAX to one core."""
    threads = {f"{library}_NUM_THREADS": str(len(cores)) for library in THREAD_COUNTS}
    with subprocess.Popen(
        command,
        env=environment() | threads | {"JAX_PLATFORMS": "cpu"},
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        assert process.stdin and process.stdout
        process.stdin.write(stdin)
        process.stdin.close()
        yield from map(json.loads, process.stdout)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command[0])


def rust_command(program: str, names: list[str], cores: set[int], *options: str) -> list[str]:
    return [program, "--json", "--exact", *options, *(["--all-cores"] if len(cores) > 1 else []), *names]


def measure(program: str, names: list[str], cores: set[int], reuse: bool) -> list[Row]:
    path, where = WORK / f"cores-{len(cores)}.json", results.cores_name(len(cores))
    rows = results.load(path)
    kept = [name for name in names if reuse and name in rows]
    stale = [name for name in names if name not in kept]
    if kept:
        for line in run_pinned(rust_command(program, kept, cores, "--only", results.OURS), cores):
            rows[line["name"]].seconds |= line["seconds"]
    if stale:
        native, short = build(native=True), ("--seconds", "0.1")
        checked = run_pinned(rust_command(program, stale, cores, "--seconds", "0"), cores)
        answers = {line["name"]: line for line in checked}
        for name, line in answers.items():
            line["commands"] = {
                "hand": rust_command(program, [name], cores, *short),
                "native": rust_command(native, [name], cores, *short, "--only", "baseline"),
            }
        wanted = "".join(json.dumps(line) + "\n" for line in answers.values())
        for line in run_pinned([sys.executable, str(HERE / "measure.py")], cores, wanted):
            name = line["name"]
            row = rows[name] = Row(name, answers[name]["label"], line["seconds"], line["limit"])
            results.save(path, rows)
            progress(f"{where}: {name} at {row.ratio():.2f} times {row.best_rival()}")
    results.save(path, rows)
    return [rows[name] for name in names]


def main() -> None:
    arguments = parse_arguments()
    enter_venv()
    import chart  # Needs the virtual environment.

    program = build(native=False)
    listed = subprocess.check_output([program, "--list", *arguments.filters], text=True).split()
    names = [name for name in listed if name.startswith(GROUPS)]
    if not names:
        sys.exit("no row with rivals matches")
    every = os.sched_getaffinity(0)
    choices = {"one": [{max(every)}], "all": [every], "both": [{max(every)}, every]}[arguments.cores]
    measured = {len(cores): measure(program, names, cores, arguments.reuse) for cores in choices}

    print(tables.setting(REQUIREMENTS), *(tables.table(*item) for item in measured.items()), sep="\n\n")
    whole = not arguments.filters and arguments.cores == "both"
    path = arguments.chart or (ROOT / "docs" if whole else WORK) / "speed.svg"
    chart.draw(path, measured)
    progress(f"wrote {path}")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(str(error))
