#!/usr/bin/env bash
# Builds games as Cargo is really used, and for other platforms. It takes the folder of a Rust that has the standard
# libraries for the web and for Windows.
set -euo pipefail
cross=$(realpath "$1")
# shellcheck source=/dev/null
source .ci/games.sh
: "${checkout:?}" "${work:?}"
runtime="{ path = \"$checkout/runtime\" }"

game() {
    echo "projects: $2"
    new_game "$work/$1" "$runtime"
    sed -i '/^scenebake-compiler/s|/runtime|/compiler|' Cargo.toml
}

# A library in a folder, with a version and its source.
library() {
    mkdir -p "$1/src"
    printf '[package]\nname = "plugin"\nversion = "%s"\nedition = "2024"\n[features]\nbig = []\n[dependencies]\nscenebake = %s\n' "$2" "$runtime" >"$1/Cargo.toml"
    echo "$3" >"$1/src/lib.rs"
}

commit() { (cd "$1" && git init --quiet && git add . && git -c user.name=test -c user.email=test@example.invalid commit --quiet -m plugin); }
depend() { sed -i "s|^\[dependencies\]|&\n$1|" Cargo.toml; }
place() { sed -i "s/components: \[/&$1, /" assets/turret.prefab.ron; }

game random "the scan and rustc agree on random crates"
printf '[features]\ndefault = ["one"]\none = []\ntwo = []\n' >>Cargo.toml
python3 "$checkout/.ci/random_crate.py" 1 120 .
prints "Turret reaches 35"
prints "Turret reaches 35" --no-default-features --features two

game misread "what the scan cannot know fails the build"
cat >>src/main.rs <<'RUST'
mod hidden {
    #[allow(unused_imports)]
    use scenebake::glam::*;
    macro_rules! shadow { ($name:ident) => { type $name = u8; }; }
    shadow!(Vec3);
    #[derive(scenebake::SceneComponent)]
    struct Misread(Vec3);
}
RUST
place "Misread((1, 2, 3))"
build_fails_with "\`game::hidden::Misread\` is not what scenebake has read"

game errors "a document's errors stand beside Rust's"
sed -i 's|head/muzzle|head/muzle|' assets/turret.prefab.ron
echo 'fn _wrong() -> u8 { "text" }' >>src/main.rs
if cargo check --quiet --message-format json >"$work/log" 2>&1; then fail "a broken game was built"; fi
grep -q '"compiler-message".*SB0502.*turret.prefab.ron:4' "$work/log" || fail "the document's error is not in the JSON"
grep -q '"compiler-message".*E0308' "$work/log" || fail "Rust's error is not in the JSON"
if grep -q E0425 "$work/log"; then fail "the error caused others"; fi

game examples "an example and a test with components and assets of their own"
mkdir examples tests
echo '#[derive(scenebake::SceneValue)] pub enum Team { Red } #[derive(scenebake::SceneComponent)] pub struct Side(pub Team);' >src/lib.rs
echo 'Prefab(params: {"team": Red}, root: Object(components: [Side(Param("team")), Demo]))' >assets/demo.prefab.ron
echo 'Prefab(root: Object(components: [Probe]))' >assets/probe.prefab.ron
start='use scenebake::prelude::*; scenebake::include_assets!(); fn world() -> World { let mut it = World::new(); it.add_pack(&assets::pack().unwrap()).unwrap(); it }'
echo "$start #[derive(SceneComponent)] struct Demo; #[derive(SceneComponent)] struct Aim;
    fn main() { world().spawn(assets::DEMO.args().team(game::Team::Red)).unwrap(); println!(\"demo\") }" >examples/demo.rs
echo "$start #[derive(SceneComponent)] struct Probe; #[test] fn spawns() { world().spawn(assets::PROBE).unwrap(); }" >tests/probe.rs
prints "Turret reaches 35"
prints demo --example demo
cargo test --quiet --test probe >"$work/log" 2>&1 || { cat "$work/log"; fail "the test failed"; }

game versions "an optional, renamed dependency of which there are two versions, vendored and offline"
library "$work/old" 0.1.0 '#[derive(scenebake::SceneComponent)] pub struct Shiny { pub old: u8 }'
library "$work/new" 0.2.0 '#[cfg(feature = "big")] use f64 as Size; #[cfg(not(feature = "big"))] use u8 as Size;
    #[derive(scenebake::SceneComponent)] struct Shiny { new: Size }'
mkdir -p between/src .cargo vendor
cp -r "$work/old" vendor/plugin-0.1.0
cp -r "$work/new" vendor/plugin
for copy in vendor/*; do echo '{"files": {}}' >"$copy/.cargo-checksum.json"; sed -i 's/^scenebake = .*/scenebake = "0.1"/' "$copy/Cargo.toml"; done
printf '[registries.own]\nindex = "file:///nowhere"\n[source.own]\nregistry = "file:///nowhere"\nreplace-with = "vendored"\n[source.vendored]\ndirectory = "vendor"\n' >.cargo/config.toml
printf '[package]\nname = "between"\nedition = "2024"\n[dependencies]\nplugin = { version = "0.1", registry = "own" }\n' >between/Cargo.toml
echo 'pub use plugin;' >between/src/lib.rs
depend 'between.path = "between"\nshine = { package = "plugin", version = "0.2", registry = "own", optional = true }'
printf '[features]\nshine = ["dep:shine", "shine/big"]\n[package.metadata.scenebake]\ncrates = ["plugin"]\n[patch.crates-io]\nscenebake = %s\n' "$runtime" >>Cargo.toml
printf '[dev-dependencies]\nunfetched = { package = "either", version = "1" }\n' >>Cargo.toml
prints "Turret reaches 35"
place "Shiny(new: 0.5)"
prints "Turret reaches 35" --offline --features shine

game patched "a patched dependency, and a pack that is deleted"
commit "$work/old"
depend "plugin.git = \"file://$work/old\""
library patched 0.1.0 '#[derive(scenebake::SceneComponent)] struct Shiny { patched: u8 }'
printf '[package.metadata.scenebake]\nembed = false\n[patch."file://%s"]\nplugin.path = "patched"\n' "$work/old" >>Cargo.toml
sed -i 's|assets::pack()|Pack::open("game.pack")|' src/main.rs
place "Shiny(patched: 1)"
prints "Turret reaches 35"
rm game.pack
prints "Turret reaches 35"
cargo build --verbose 2>"$work/log"
if grep -qE 'Dirty|Running' "$work/log"; then fail "writing the pack gave Cargo work"; fi

game static "a staticlib, linked by gcc"
library plugin 0.1.0 'mod far { #[derive(scenebake::SceneComponent)] struct Shiny; }'
depend 'plugin.path = "plugin"\ninventory = "0.3.27"'
place Shiny
printf '[lib]\ncrate-type = ["staticlib"]\n' >>Cargo.toml
mv src/main.rs src/lib.rs
echo '#[unsafe(no_mangle)] pub extern "C" fn play() { main().unwrap() }' >>src/lib.rs
echo 'void play(void); int main(void) { play(); }' >main.c
cargo build --quiet
gcc -Wl,--gc-sections main.c "$CARGO_TARGET_DIR/debug/libgame.a" -lm -o played
[[ $(./played) == "Turret reaches 35" ]] || fail "the staticlib does not play"

export PATH=$cross/bin:$PATH CARGO_TARGET_DIR=$checkout/target/cross
game web "the web"
printf '[lib]\ncrate-type = ["cdylib"]\n' >>Cargo.toml
mv src/main.rs src/lib.rs
cat "$checkout/.ci/web/play.rs" >>src/lib.rs
cargo build --quiet --target wasm32-unknown-unknown
node "$checkout/.ci/web/play.mjs" "$CARGO_TARGET_DIR/wasm32-unknown-unknown/debug/game.wasm"

echo "projects: what is only compiled"
cd "$checkout"
cargo check --quiet --target wasm32-unknown-unknown -p scenebake-bevy
# Bevy hashes with blake3, whose assembly would need Microsoft's assembler.
CARGO_FEATURE_PURE=1 cargo check --quiet --target x86_64-pc-windows-msvc --workspace
echo "projects: all passed"
