#!/usr/bin/env bash
# Checks real content: its dumps, the tools, and that its components and generated code compile and spawn in all three worlds.
# usage: corpus.sh CORPUS_DIR, from the checkout, with the program's path in SCENEBAKE.
set -euo pipefail
checkout=$PWD
corpora=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 "$corpora/check.py" "$SCENEBAKE"

for expected in "$corpora"/*/expected.jsonl; do
    corpus=$(dirname "$expected")
    python3 .ci/corpus_tools.py "$SCENEBAKE" "$corpus"
    mkdir -p "$work/src"
    cp Cargo.lock examples/terminal/build.rs "$work"
    cp .ci/corpus/main.rs tests/src/dumped.rs "$work/src"
    sed 's/derive(SceneComponent/derive(bevy_ecs::component::Component, SceneComponent/' "$corpus/components.rs" >"$work/src/components.rs"
    cat >"$work/Cargo.toml" <<TOML
[package]
name = "corpus"
edition = "2024"
metadata.scenebake.assets = "$corpus/assets"

[dependencies]
bevy_ecs = { version = "0.20", default-features = false }
hecs = "0.11"
scenebake.path = "$checkout/runtime"
scenebake-bevy = { path = "$checkout/adapters/bevy", default-features = false }
scenebake-hecs.path = "$checkout/adapters/hecs"

[build-dependencies]
scenebake-compiler.path = "$checkout/compiler"

[profile.dev]
debug = "line-tables-only"
TOML
    cargo run --quiet --manifest-path "$work/Cargo.toml" --target-dir "$checkout/target"
done
