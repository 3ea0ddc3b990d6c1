#!/usr/bin/env bash
# Type-checks the library as a user may meet it: checked out without symbolic links, with the oldest versions of its
# dependencies that it allows, and for each target that is given, without rayon.
set -euo pipefail
cd "$(dirname "$0")/.."
export CARGO_TARGET_DIR=$PWD/target/portable
copy=$CARGO_TARGET_DIR/checkout
rm -rf "$copy"
mkdir -p "$copy"
cp -R Cargo.toml macros runtime "$copy"
cd "$copy"
# Git on Windows writes a link as a file that holds its target.
find . -type l | while read -r link; do
    target=$(readlink "$link")
    rm "$link"
    printf %s "$target" > "$link"
done
sed -i -e '/^# The tests and benchmarks/,$d' -e '/^default-members/d' -e 's/, "ui-tests", "examples"//' Cargo.toml

# This flag of cargo's is unstable. The variable that allows it does not reach the builds.
RUSTC_BOOTSTRAP=1 cargo update --quiet -Z direct-minimal-versions
cargo check -p tensor-expr --all-features
for target in "$@"; do
    cargo check -p tensor-expr --no-default-features --target "$target"
done
