#!/usr/bin/env bash
# Prints what scenebake adds to `cargo build` of the sample game, in seconds, with Cargo's default profile.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$checkout"/{assets,Cargo.lock,examples/terminal/src,examples/terminal/build.rs} "$work"
cd "$work"
cat >Cargo.toml <<TOML
[package]
name = "game"
edition = "2024"
[dependencies]
scenebake.path = "$checkout/runtime"
[build-dependencies]
scenebake-compiler = { path = "$checkout/compiler", features = ["gltf"] }
TOML
cargo fetch --quiet

build() { TIMEFORMAT="$1: %R"; time cargo build --quiet; }
build "clean"
build "no edit"
echo "// a comment" >>assets/scenes/yard.scene.ron
build "an edit of a scene"
echo "// a comment" >>src/map.rs
build "an edit of the code"
script=$(find target -name build-script-build -path '*game-*')
out=$(dirname "$(find target -name scenebake.rs)")
TIMEFORMAT="of which the build script: %R"
time OUT_DIR=$out CARGO_MANIFEST_DIR=$work "$script" >/dev/null
