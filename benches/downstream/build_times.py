"""Measures what the library costs a downstream crate: build times, and the speed of debug builds.

The crate is made in a temporary directory, with Cargo's default profiles. CPU seconds include every thread
of the compiler, so they say more than wall time on a busy machine.
"""

import argparse
import itertools
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

MANIFEST = f"""\
[package]
name = "downstream"
edition = "2024"

[dependencies]
tensor-expr = {{ path = "{(ROOT / "runtime").as_posix()}" }}

[workspace]
"""

LIBRARY = "[profile.dev.package.tensor-expr]\n"
# The settings of each build, on top of the profile that it names.
PROFILES = {
    "release": ("release", ""),
    "debug": ("dev", ""),
    "debug, the library optimised": ("dev", LIBRARY + "opt-level = 3\n"),
    "all optimised": ("dev", "[profile.dev]\nopt-level = 3\n"),
    "all optimised, and fused": (
        "dev",
        "[profile.dev]\nopt-level = 3\n" + LIBRARY + "debug-assertions = false\n",
    ),
}


class Crate:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        (directory / "src").mkdir()
        shutil.copy(ROOT / "Cargo.lock", directory)
        self.write(program([]))
        self.cargo("fetch")

    def write(self, source: str, settings: str = "") -> None:
        (self.directory / "Cargo.toml").write_text(MANIFEST + settings)
        (self.directory / "src" / "main.rs").write_text(source)

    def cargo(self, *arguments: str) -> str:
        # Incremental state would make a figure depend on what was built before it.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if "RUSTFLAGS" not in name and not name.startswith("CARGO_PROFILE_")
        }
        environment = inherited | {
            "CARGO_TARGET_DIR": str(self.directory / "target"),
            "CARGO_INCREMENTAL": "0",
        }
        command = ["cargo", "--quiet", *arguments]
        return subprocess.check_output(command, cwd=self.directory, env=environment, text=True)

    def time(self, title: str, *arguments: str) -> None:
        def cpu_seconds() -> float:
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            return usage.ru_utime + usage.ru_stime

        wall, cpu = time.perf_counter(), cpu_seconds()
        self.cargo(*arguments)
        wall, cpu = time.perf_counter() - wall, cpu_seconds() - cpu
        print(f"| {title} | `cargo {' '.join(arguments)}` | {wall:.1f} | {cpu:.1f} |", flush=True)


def program(expressions: list[str]) -> str:
    """A `main` that calls one function for each expression of `a` to `e`."""
    lines = [
        "#![allow(unused)]",
        "use std::hint::black_box;",
        "use tensor_expr::{Tensor, shape, tensor_expr};",
    ]
    lines.append("type Matrix = Tensor<f32, shape![_, _]>;")
    for at, expression in enumerate(expressions):
        # Otherwise each is called once, and all would be optimised as one enormous `main`.
        lines.append("#[inline(never)]")
        lines.append(f"fn f{at}([a, b, c, d, e]: [&Matrix; 5]) -> Matrix {{ tensor_expr!({expression}) }}")
    calls = [f"black_box(f{at}(black_box([&x; 5])));" for at in range(len(expressions))]
    return "\n".join([*lines, "fn main() {", "let x = Matrix::full([8, 8], 1.0);", *calls, "}"])


def five_operand_expressions(count: int) -> list[str]:
    """Expressions that all differ in their operators, so that none can share another's loop."""
    operators = random.Random(0).sample(list(itertools.product("+-*/", repeat=4)), count)
    return ["(a {} b) {} (c {} d) {} e".format(*four) for four in operators]


def long_expression(terms: int) -> str:
    choose = random.Random(0).choice
    return "a" + "".join(f" {choose('+-')} {choose('abcde')} * {choose('abcde')}" for _ in range(terms - 1))


def build_times(crate: Crate) -> None:
    print("| Program | Command | Wall seconds | CPU seconds |\n|---|---|--:|--:|")
    commands = [["check"], ["build", "--release"]]
    crate.write(program(["a * b + c"]))
    for command in commands:
        crate.time("one expression, from clean", *command)
    programs = {
        "one expression": ["a * b - c"],
        "100 five-operand expressions": five_operand_expressions(100),
        "one 200-term expression": [long_expression(200)],
    }
    for title, expressions in programs.items():
        crate.write(program(expressions))
        for command in commands:
            crate.time(title, *command)


def debug_speed(crate: Crate) -> None:
    source = (HERE / "workloads.rs").read_text()
    for at, (title, (profile, settings)) in enumerate(PROFILES.items()):
        crate.write(source, settings)
        rows = dict(line.split("\t") for line in crate.cargo("run", "--profile", profile).splitlines())
        if at == 0:
            print(f"| Milliseconds on one thread | {' | '.join(rows)} |\n|---|{'--:|' * len(rows)}")
        print(f"| {title} | {' | '.join(rows.values())} |", flush=True)


def main() -> None:
    parts = {"build": build_times, "debug": debug_speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="measure only build times, or only debug speed")
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory(prefix="tensor-expr-") as directory:
        crate = Crate(Path(directory))
        for name, part in parts.items():
            if only in (None, name):
                part(crate)
                print()


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(str(error))
