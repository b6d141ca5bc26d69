#!/usr/bin/env bash
# Installs the programs that the checks use beside Rust, under `target`.
set -euo pipefail

python3 -m venv target/linters
target/linters/bin/pip install --quiet ruff==0.17.8 mypy==2.5.0
python3 -m venv target/blender
target/blender/bin/pip install --quiet bpy==5.0.1
(cd cli/inspector && npm ci --silent)
(cd editors/vscode && npm ci --silent)

from_conda() { [[ -d $1 ]] || micromamba create --quiet --yes --prefix "$PWD/$1" --channel conda-forge "${@:2}" >/dev/null; }
from_conda target/editors nvim=0.12.2 code-server=4.114.0
from_conda target/cross-rust rust=1.96 rust-std-wasm32-unknown-unknown=1.96 rust-std-x86_64-pc-windows-msvc=1.96
