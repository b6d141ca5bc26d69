//! `tree`, `find`, `refs`, `rename`, `diff` and `inspect`, mostly on a copy of the sample game.

mod data;
mod diff;
mod inspect;
pub mod levels;
mod overrides;
mod queries;
mod rename;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::common::Project;
use serde_json::Value;

const YARD: &str = "assets/scenes/yard.scene.ron";
const GATE: &str = "assets/prefabs/gate.prefab.ron";
const TURRET: &str = "assets/prefabs/turret.prefab.ron";

fn files_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path));
        } else {
            let bytes = fs::read(&path).unwrap();
            files.insert(path, bytes);
        }
    }
    files
}

impl Project {
    fn sample_game() -> Self {
        let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let components = fs::read(checkout.join("examples/terminal/src/components.rs")).unwrap();
        let game = Self::empty();
        game.write("Cargo.toml", crate::common::MANIFEST);
        game.write("src/main.rs", components);
        for (path, bytes) in files_under(&checkout.join("assets")) {
            game.write(path.strip_prefix(&checkout).unwrap(), bytes);
        }
        game
    }

    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        files_under(&self.path(""))
    }

    /// Asserts that a command fails with these words, and changes no file.
    #[track_caller]
    fn refuses(&self, arguments: &str, words: &str) {
        let before = self.files();
        let run = self.run(arguments);
        assert!(run.status == 1 && run.stderr.contains(words), "{run:?}");
        assert!(self.files() == before);
    }
}

/// The value at a JSON pointer, as text without quotes.
fn cell(item: &Value, pointer: &str) -> String {
    match item.pointer(pointer) {
        Some(Value::String(text)) => text.clone(),
        Some(value) => value.to_string(),
        None => String::new(),
    }
}

/// The values at a JSON pointer in each item of a list, with `|` between them.
fn column(list: &Value, pointer: &str) -> String {
    let items = list.as_array().unwrap().iter();
    let cells: Vec<_> = items.map(|item| cell(item, pointer)).collect();
    cells.join("|")
}

/// The item of a list whose index another value holds.
fn item<'a>(list: &'a Value, index: &Value) -> &'a Value {
    &list[index.as_u64().unwrap() as usize]
}

#[test]
fn the_manuals_examples_are_true() {
    let manual = include_str!("../../../docs/tools.md");
    let mut count = 0;
    for rest in manual.split("```console\n").skip(1) {
        let (block, _) = rest.split_once("```").unwrap();
        for example in block.split("$ scenebake ").skip(1) {
            let (command, output) = example.split_once('\n').unwrap();
            assert_eq!(Project::sample_game().run(&unquote(command)).stdout, output);
            count += 1;
        }
    }
    assert!(count > 4);
}

/// Turns a shell's `'a b'` into `a+b`.
fn unquote(command: &str) -> String {
    let mut arguments = String::new();
    for (number, piece) in command.split('\'').enumerate() {
        if number % 2 == 1 {
            arguments += &piece.replace(' ', "+");
        } else {
            arguments += piece;
        }
    }
    arguments
}
