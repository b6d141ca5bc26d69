#!/usr/bin/env bash
# Fuzzes each target in turn. It needs `cargo install --locked cargo-fuzz`, and works with stable Rust.
# usage: run.sh [SECONDS_EACH [TARGET...]]
set -euo pipefail
cd "$(dirname "$0")"
seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(cargo fuzz list)

cargo run --quiet --example seeds
for target in "${targets[@]}"; do
    cargo fuzz run --sanitizer none --debug-assertions --codegen-units 16 "$target" -- \
        -max_total_time="$seconds" -timeout=10 -rss_limit_mb=1024 -max_len=8192
done
