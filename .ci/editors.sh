#!/usr/bin/env bash
# Uses the `scenebake` on PATH from real editors, which are on PATH too.
set -euo pipefail
editors=$PWD/editors
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

echo "editors: Neovim"
cp -r "$editors/game" "$work/neovim"
cd "$work/neovim"
XDG_STATE_HOME=$work nvim --headless -u "$editors/neovim/scenebake.lua" -l "$editors/neovim/test.lua"
scenebake check

echo "editors: VS Code"
cd "$editors/vscode"
npm test --silent
