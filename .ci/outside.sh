#!/usr/bin/env bash
# Uses scenebake as a new user does: from crates outside the checkout that are made from the manual. It builds what is
# committed, so commit first.
set -euo pipefail
# shellcheck source=/dev/null
source .ci/games.sh
: "${checkout:?}" "${work:?}"

echo "outside: from git"
git clone --quiet "$checkout" "$work/repository"
git="{ git = \"file://$work/repository\" }"
new_game "$work/game" "$git"
prints "Turret reaches 35"
cargo build --verbose 2>"$work/log"
if grep -qE 'Dirty|Running' "$work/log"; then fail "a build without edits did something"; fi

pack=$(find "$CARGO_TARGET_DIR" -name scenebake.pack -newer Cargo.toml)
touch "$work/before"
echo "// a comment" >>assets/turret.prefab.ron
prints "Turret reaches 35"
[[ ! $pack -nt $work/before ]] || fail "an edit that changes nothing rewrote the pack"

echo 'Scene(objects: [Object(components: [Aim(muzzle: "a", range: 1)], children: [Object(name: "a"), Object(name: "a")])])' >assets/tie.scene.ron
cargo build 2>"$work/log"
grep -q '^warning: game.*SB0507' "$work/log" || fail "a new document's warning did not reach Cargo"
rm assets/tie.scene.ron
sed -i 's|head/muzzle|head/muzle|' assets/turret.prefab.ron
build_fails_with "assets/turret.prefab.ron:4:"
sed -i 's|head/muzle|head/muzzle|' assets/turret.prefab.ron
mv assets/turret.prefab.ron assets/tower.prefab.ron
build_fails_with "cannot find value \`TURRET\`"
mv assets/tower.prefab.ron assets/turret.prefab.ron
sed -i 's/    range: f32,/&\n    speed: f32,/' src/main.rs
build_fails_with "lacks the field \`speed\`"
sed -i '/speed: f32/d' src/main.rs

echo "outside: a type made by a macro"
cat >>src/main.rs <<'RUST'
macro_rules! marker { ($name:ident) => { #[derive(SceneComponent)] struct $name; }; }
marker!(Made);
#[test]
fn schema() { scenebake::export_schema("scenebake.schema.ron").unwrap() }
RUST
sed -i 's/components: \[/&Made, /' assets/turret.prefab.ron
build_fails_with "SCENEBAKE_EXPORT=1"
SCENEBAKE_EXPORT=1 cargo test --quiet >"$work/log" 2>&1 || { cat "$work/log"; fail "the schema was not exported"; }
prints "Turret reaches 35"

echo "outside: a level from Blender"
echo '{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"extras": {"prefab": "turret"}}]}' >assets/level.scene.gltf
build_fails_with "the feature \`gltf\`"
sed -i '/^scenebake-compiler/s/ }/, features = ["gltf"] }/' Cargo.toml
sed -i 's/^    Ok(())/    world.spawn(assets::LEVEL)?;\n&/' src/main.rs
prints "Turret reaches 35"

echo "outside: the installed program, and Ninja"
cargo install --quiet --debug --locked --git "file://$work/repository" scenebake-cli --root "$work/tools"
export PATH=$work/tools/bin:$PATH
scenebake check
new_game "$work/sharded" "$git"
extract docs/build.md .
mkdir -p "assets/levels/a b"
echo 'Scene(objects: [Object(prefab: "turret")])' >"assets/levels/a b/c#\$.scene.ron"
echo 'Prefab(root: Object())' >assets/unused.prefab.ron
ninja --quiet
echo "// an edit" >>assets/unused.prefab.ron
[[ $(ninja) == *"no work to do"* ]] || fail "Ninja baked again without a reason"
sed -i 's/20.0/21.5/' assets/turret.prefab.ron
ninja --quiet
[[ $(scenebake dump out/levels.pack 'levels/a b/c#$') == *21.5* ]] || fail "Ninja missed an edit"

echo "outside: the feature dev has none of Bevy built again"
new_game "$work/toggling" "$git"
cargo add --quiet scenebake-bevy --git "file://$work/repository"
features() { cargo tree --quiet --edges normal,no-proc-macro --prefix none --format '{p} {f}' "$@" | sed 's/ (\*)//' | sort -u; }
changed=$(comm -23 <(features) <(features --features scenebake/dev) | cut -d ' ' -f 1)
[[ $changed == scenebake ]] || fail "the feature dev changes the features of: $changed"

echo "outside: the edit loop in scenebake's own world"
new_game "$work/developing" "$git"
sed -i '/^scenebake =/s/ }/, features = ["dev"] }/' Cargo.toml
sed -i '/^fn main/,$d' src/main.rs
cat >>src/main.rs <<'RUST'
fn main() -> Result<(), scenebake::Error> {
    let (mut world, pack) = (World::new(), assets::pack()?);
    world.add_pack(&pack)?;
    let turret = world.spawn(assets::TURRET)?;
    let range = |world: &World| world.get::<Aim>(turret).unwrap().range;
    let before = range(&world);
    let mut watcher = scenebake::PackWatcher::of_sources(&pack);
    let file = "assets/turret.prefab.ron";
    let text = std::fs::read_to_string(file).unwrap();
    std::fs::write(file, text.replace(&format!("{before:?}"), &format!("{:?}", before + 1.0))).unwrap();
    for _ in 0..500 {
        if watcher.poll(&mut world)?.is_some() { break }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    println!("{before} to {}", range(&world));
    Ok(())
}
RUST
prints "20 to 21"
sed -i 's/id: "muzzle", //' assets/turret.prefab.ron
prints "21 to 22" 2>"$work/log"
grep -q 'generated code is stale' "$work/log" || fail "the game did not say that its code is stale"
echo broken >assets/broken.prefab.ron
cargo build --verbose 2>"$work/log"
if grep -qE 'Dirty|Running' "$work/log"; then fail "an edit of a document gave Cargo work"; fi
prints "22 to 22" 2>"$work/log"
grep -q broken.prefab.ron:1 "$work/log" || fail "the game did not show the error"

echo "outside: components in a workspace's library and in a git dependency, with the pack as a file"
new_game "$work/workspace/game" "$git"
cd ..
mv game/Cargo.lock .
printf '[workspace]\nresolver = "3"\nmembers = ["game", "parts"]\n[workspace.dependencies]\nparts.path = "parts"\n' >Cargo.toml
for library in "$PWD/parts" "$work/plugin"; do
    mkdir -p "$library/src"
    printf '[package]\nname = "%s"\nedition = "2024"\n[dependencies]\nscenebake = %s\n' "$(basename "$library")" "$git" >"$library/Cargo.toml"
done
echo 'mod aim { use scenebake::prelude::*; #[derive(SceneComponent)] pub struct Aim { pub muzzle: ObjectHandle, pub range: f32 } } pub use aim::Aim;' >parts/src/lib.rs
echo '#[derive(scenebake::SceneComponent)] struct Shiny;' >"$work/plugin/src/lib.rs"
(cd "$work/plugin" && git init --quiet && git add . && git -c user.name=test -c user.email=test@example.invalid commit --quiet -m plugin)
sed -i "s|^\[dependencies\]|&\nparts.workspace = true\nplugin.git = \"file://$work/plugin\"|" game/Cargo.toml
printf '[package.metadata.scenebake]\ncrates = ["plugin"]\nembed = false\n' >>game/Cargo.toml
sed -i '/^#\[derive/,/^}/c use parts::Aim;' game/src/main.rs
sed -i 's|assets::pack()|Pack::open("game/game.pack")|' game/src/main.rs
sed -i 's/components: \[/&Shiny, /' game/assets/turret.prefab.ron
prints "Turret reaches 35"
scenebake check

echo "outside: from the packaged crates"
cd "$work/repository"
packages=(scenebake-shape scenebake-macros scenebake-core scenebake scenebake-compiler scenebake-analysis scenebake-cli scenebake-bevy scenebake-hecs)
cargo package --quiet --no-verify --target-dir "$work/packaged" "${packages[@]/#/--package=}"
new_game "$work/released" '"0.1"'
echo "[patch.crates-io]" >>Cargo.toml
for package in "${packages[@]:0:5}"; do
    tar -xmf "$work/packaged/package/$package"-[0-9]*.crate -C "$work"
    echo "$package.path = \"$(echo "$work/$package"-[0-9]*)\"" >>Cargo.toml
done
prints "Turret reaches 35"
for package in "${packages[@]}"; do
    listing=$(tar -tf "$work/packaged/package/$package"-[0-9]*.crate)
    for file in README.md LICENSE-MIT LICENSE-APACHE; do
        grep -q "^[^/]*/$file$" <<<"$listing" || fail "$package is packaged without $file"
    done
done

echo "outside: a packaged game of two crates, whose pack is a file"
mkdir -p parts/src .cargo
sed -n '/^\[patch/,$p' Cargo.toml >.cargo/config.toml
sed -i '/^\[patch/,$d; s|^\[dependencies\]|&\nparts = { path = "parts", version = "0.1" }|' Cargo.toml
printf '[package.metadata.scenebake]\nembed = false\n[workspace]\n' >>Cargo.toml
printf '[package]\nname = "parts"\nversion = "0.1.0"\nedition = "2024"\n[dependencies]\nscenebake = "0.1"\n' >parts/Cargo.toml
cp "$work/workspace/parts/src/lib.rs" parts/src
sed -i '/^#\[derive/,/^}/c use parts::Aim;' src/main.rs
sed -i 's|assets::pack()|Pack::open("game.pack")|' src/main.rs
cargo package --quiet --workspace 2>"$work/log" || { cat "$work/log"; fail "the game cannot be packaged"; }
echo "outside: all passed"
