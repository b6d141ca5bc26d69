#!/usr/bin/env bash
# What needs a display and a renderer. Run it as `xvfb-run -a bash .ci/window.sh`.
set -euo pipefail
export CARGO_TARGET_DIR=$PWD/target/examples NO_COLOR=1
export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-$CARGO_TARGET_DIR}
export ALSA_CONFIG_PATH=$PWD/.ci/silent.conf
cd examples

cargo test --ignore-rust-version --workspace --test bevy -- --ignored

log=$CARGO_TARGET_DIR/round.log
timeout 900 cargo test --ignore-rust-version --test round 2>&1 | tee "$log"
# Bevy warns of software rendering, and winit of Xvfb, whatever the game does.
if grep -E ' (WARN|ERROR) ' "$log" | grep -vE 'only supports software rendering| winit::'; then
    echo "window: the round has logged the above" >&2
    exit 1
fi

python3 ../.ci/edit_loop.py
