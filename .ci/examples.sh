#!/usr/bin/env bash
# All of Bevy, which is built once. The `bevy` crate asks for a newer Rust than it needs.
set -euo pipefail
examples=(--manifest-path examples/Cargo.toml --target-dir target/examples --workspace --ignore-rust-version)
cargo fmt --check --all --manifest-path examples/Cargo.toml
cargo test "${examples[@]}"
cargo clippy "${examples[@]}" --all-targets -- -D warnings
cargo clippy "${examples[@]}" --test round -- -D warnings
