#!/bin/sh
# Builds the extension into a virtual environment beside this file, then lints and tests it.
set -eu
cd "$(dirname "$0")"

[ -d .venv ] || python3 -m venv .venv
. .venv/bin/activate
pip install --quiet "maturin>=1.9.4,<2"
maturin develop --extras test

cargo fmt --check
cargo clippy -- -D warnings
ruff format --check .
ruff check .
mypy ./*.py ./*.pyi
pytest --quiet
