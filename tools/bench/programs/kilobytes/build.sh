#!/usr/bin/env bash
# Compiles every program of programs.tsv to OUT_DIR/NAME.wasm, and leaves each as its compiler wrote it.
set -euo pipefail

if [ $# -ne 1 ]; then
    echo "usage: $0 OUT_DIR" >&2
    exit 2
fi

missing=()
for tool in cargo clang zig; do
    command -v "$tool" >/dev/null || missing+=("$tool")
done
if [ ${#missing[@]} -ne 0 ]; then
    echo "$0: not on PATH: ${missing[*]}" >&2
    exit 1
fi

mkdir -p -- "$1"
out=$(realpath -- "$1")
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Free memory begins at 0x14000. Clang puts the statics there and the stack after them. Rust and Zig put the stack
# first and count its size from address 0; rust/.cargo/config.toml has the same numbers.
memory=262144
free=$((0x14000))
stack=16384

build_c() {
    clang --target=wasm32 -std=c11 -Oz -Wall -Wextra -ffreestanding -nostdlib -o "$out/$1.wasm" "$2" \
        -Wl,--no-entry,--strip-all,--import-memory,--initial-memory=$memory,--global-base=$free,-zstack-size=$stack
}

build_zig() {
    zig build-exe -target wasm32-freestanding -O ReleaseSmall -fno-entry -rdynamic -fstrip \
        --import-memory --initial-memory=$memory --stack $((free + stack)) \
        --cache-dir "$scratch/zig" -femit-bin="$scratch/$1.wasm" "$2"
    cp "$scratch/$1.wasm" "$out"
}

# One package at a time, so that no program gets the features that another asks of a shared dependency.
build_rust() (
    cd rust
    target=${CARGO_TARGET_DIR:-$scratch/rust}
    cargo build --quiet --locked --release --package "$1" --target-dir "$target"
    cp "$target/wasm32-unknown-unknown/release/$1.wasm" "$out"
)

while IFS=$'\t' read -r name source _; do
    [[ $name == '#'* ]] || "build_${source%%/*}" "$name" "$source" </dev/null
done <programs.tsv
