#!/usr/bin/env bash
# Lints what is not written in Rust.
set -euo pipefail

shellcheck .ci/run .ci/*.sh tests/bench/*.sh tests/fuzz/*.sh
luacheck --quiet --globals vim --no-max-line-length -- editors/neovim
scripts=(.ci/*.py tests/blender/*.py examples/*/art/*.py editors/blender/scenebake)
target/linters/bin/ruff check "${scripts[@]}"
target/linters/bin/ruff check --ignore ANN editors/blender/*.py
target/linters/bin/ruff format --check "${scripts[@]}" editors/blender/*.py
target/linters/bin/mypy --strict --ignore-missing-imports .ci/*.py examples/lantern/art/*.py tests/blender/*.py
# Blender's classes and decorators have no types, and it declares a property by a call in an annotation.
MYPYPATH=editors/blender target/linters/bin/mypy --strict --ignore-missing-imports --allow-subclassing-any \
    --allow-untyped-decorators --disable-error-code valid-type examples/keep/art/*.py editors/blender/scenebake
editors/vscode/node_modules/.bin/eslint --config editors/vscode/eslint.config.mjs .ci/web
(cd cli/inspector && npm run --silent check)
(cd editors/vscode && npm run --silent check)
