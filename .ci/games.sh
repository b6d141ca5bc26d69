# shellcheck shell=bash
# What the checks share that build games outside the checkout.
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=$checkout/target/outside CARGO_PROFILE_DEV_DEBUG=false

fail() { echo "outside: $*" >&2; exit 1; }

# Writes each code block of a page whose first line is a comment that names a file.
extract() {
    awk -v to="$2" '/^```/ { file = ""; opened = !opened; first = opened; next }
        first && /^(\/\/|#) [A-Za-z\/.]+\.[a-z]+$/ { file = to "/" $2; system("mkdir -p $(dirname " file ")") }
        { first = 0 } file { print > file }' "$checkout/$1"
}

# The README's game in a folder, with both dependencies from the given source.
new_game() {
    extract README.md "$1"
    sed -i "s|^\(scenebake[a-z-]*\) = .*|\1 = $2|" "$1/Cargo.toml"
    cp "$checkout/Cargo.lock" "$1"
    cd "$1" || exit
}

prints() { [[ $(cargo run --quiet "${@:2}") == "$1" ]] || fail "expected the game to print: $1"; }

build_fails_with() {
    if cargo build 2>"$work/log"; then fail "expected the build to fail with: $1"; fi
    grep -qF "$1" "$work/log" || { cat "$work/log"; fail "expected: $1"; }
}
