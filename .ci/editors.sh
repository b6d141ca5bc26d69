#!/usr/bin/env bash
# Uses the `scenebake` on PATH from real editors, which `.ci/install.sh` installs.
set -euo pipefail
editors=$PWD/editors
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# code-server needs the Node that comes with it.
own_path=$PATH
PATH=$PWD/target/editors/bin:$PATH

echo "editors: Neovim"
cp -r "$editors/game" "$work/neovim"
cd "$work/neovim"
XDG_STATE_HOME=$work nvim --headless -u "$editors/neovim/scenebake.lua" -l "$editors/neovim/test.lua"
scenebake check

echo "editors: VS Code"
cd "$editors/vscode"
npm test --silent

echo "editors: Blender"
cd "$editors/.."
PATH=$own_path
target/blender/bin/python editors/blender/test_level.py >"$work/log" 2>&1 || { cat "$work/log"; exit 1; }
xvfb-run -a -s "-screen 0 1500x1000x24" timeout 300 blender --factory-startup --python-exit-code 1 \
    --python editors/blender/test_level.py >"$work/log" 2>&1 || { cat "$work/log"; exit 1; }
grep -q "blender: all passed" "$work/log"
