//! Bakes the tests' game, and gathers the manual's pages for the doctests.

use std::path::Path;

/// The pages whose examples need no renderer.
const PAGES: [&str; 12] = [
    "bevy",
    "build",
    "composition",
    "data",
    "derive",
    "guarantees",
    "hecs",
    "levels",
    "mods",
    "runtime",
    "saves",
    "streaming",
];

fn main() {
    scenebake_compiler::build();

    let mut manual = String::new();
    for page in PAGES {
        let path = format!("../docs/{page}.md");
        println!("cargo::rerun-if-changed={path}");
        manual += &std::fs::read_to_string(path).expect("the manual has this page");
    }
    // A reader's example is in a game, and finds its components and its `assets` there.
    let manual = manual.replace("```rust\n", "```rust\n# use scenebake_tests::game::*;\n");
    let out = std::env::var("OUT_DIR").expect("Cargo sets it");
    std::fs::write(Path::new(&out).join("manual.md"), manual).expect("Cargo has made the folder");
}
