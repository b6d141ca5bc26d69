#!/usr/bin/env bash
# Uses the `scenebake` on PATH from real editors, which `.ci/install.sh` installs.
# The extension and the add-on are packed and installed by the manual's own commands, outside the checkout.
set -euo pipefail
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export TMPDIR=$work

# Prints the first shell example under a heading of the manual.
commands_under() {
    awk -v heading="$2" '
        $0 == heading { is_found = 1 }
        is_open && /^```/ { exit }
        is_open { print }
        is_found && /^```sh$/ { is_open = 1 }
        END { exit !is_open }' "$checkout/docs/$1"
}

# Runs a command, and shows what it has printed only if it fails.
quietly() {
    "$@" >"$work/log" 2>&1 || { cat "$work/log"; return 1; }
}

# Blender can exit with 0 before a script has ended.
passes() {
    quietly "$@"
    grep -q "blender: all passed" "$work/log" || { cat "$work/log"; return 1; }
}

# What a user has after cloning: no node_modules, and nothing packed.
mkdir "$work/clone"
tar --create --exclude=node_modules --exclude=__pycache__ --exclude='*.vsix' --exclude='*.zip' editors |
    tar --extract --directory "$work/clone"

# code-server needs the Node that comes with it.
editors_path=$checkout/target/editors/bin:$PATH

echo "editors: Neovim"
cp -r editors/game "$work/neovim"
cd "$work/neovim"
PATH=$editors_path XDG_STATE_HOME=$work \
    nvim --headless -u "$checkout/editors/neovim/scenebake.lua" -l "$checkout/editors/neovim/test.lua"
scenebake check

echo "editors: VS Code"
export EXTENSIONS=$work/extensions
# Stands for VS Code's command in the manual.
code() {
    PATH=$editors_path code-server --config "$work/code.yaml" --user-data-dir "$work/code" \
        --extensions-dir "$EXTENSIONS" "$@"
}
export -f code
export editors_path work
cd "$work/clone"
commands_under editors.md "## VS Code" >"$work/commands"
quietly bash -e "$work/commands"
# The installed extension must not find its dependency in the clone.
rm -r "$work/clone/editors/vscode"
cd "$checkout/editors/vscode"
PATH=$editors_path npm test --silent

echo "editors: Blender"
cd "$work/clone"
commands_under blender.md "## Install the add-on" >"$work/commands"
quietly bash -e "$work/commands"
# Without the source folder, the tests can only use what is installed.
cd editors/blender
rm -r scenebake
export XDG_CONFIG_HOME=$work/config XDG_CACHE_HOME=$work/cache
unset "${!BLENDER_USER_@}"
new_blender=("$checkout/target/blender/bin/python")
old_blender=(blender --background --python-exit-code 1 --python)
quietly "${new_blender[@]}" install.py -- "$PWD/scenebake.zip"
quietly "${old_blender[@]}" install.py -- "$PWD/scenebake.zip"
for test in test_*.py; do
    passes "${new_blender[@]}" "$test"
    passes "${old_blender[@]}" "$test"
done
# Panels are drawn only in a window.
passes xvfb-run -a -s "-screen 0 1500x1000x24" timeout 300 blender --python-exit-code 1 --python test_level.py
