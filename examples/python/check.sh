#!/bin/sh
# Builds the wheel, installs it into a virtual environment beside this file, and then lints and tests it.
set -eu
cd "$(dirname "$0")"

[ -d .venv ] || python3 -m venv .venv
. .venv/bin/activate
pip install --quiet "maturin>=1.9.4,<2"
rm -rf target/wheels
maturin build --release
wheel=$(echo target/wheels/*.whl)
pip uninstall --quiet --yes tensor-expr-numpy
pip install --quiet --no-compile "${wheel}[dask,test]"

cargo fmt --check
cargo clippy -- -D warnings
ruff format --check .
ruff check .
mypy ./*.py ./*.pyi
pytest --quiet
