//! What the source of the compiler and of the runtime must keep to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use scenebake::{SceneComponent, Transform};

fn compiler_source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../compiler/src")
}

/// A Rust file without the lines that are comments.
fn code_of(file: &Path) -> String {
    let text = std::fs::read_to_string(file).unwrap();
    let code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    code.collect::<Vec<_>>().join("\n")
}

/// The Rust files of a module, which is given by its path without an extension.
fn files_of(module: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut pending = vec![module.to_owned(), module.with_extension("rs")];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            for child in std::fs::read_dir(&path).unwrap() {
                pending.push(child.unwrap().path());
            }
        } else if path.is_file() && path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

fn is_outside_word(character: char) -> bool {
    !character.is_alphanumeric() && character != '_'
}

fn first_word(text: &str) -> &str {
    text.trim_start().split(is_outside_word).next().unwrap()
}

/// What follows each `crate::`: one name, or the first of each path in a `{…}`.
fn names_from_root(code: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for (start, prefix) in code.match_indices("crate::") {
        let path = &code[start + prefix.len()..];
        if !path.starts_with('{') {
            names.push(first_word(path));
            continue;
        }
        let mut depth = 0;
        for (offset, character) in path.char_indices() {
            match character {
                '{' => depth += 1,
                '}' if depth == 1 => break,
                '}' => depth -= 1,
                _ => {}
            }
            if depth == 1 && matches!(character, '{' | ',') {
                names.push(first_word(&path[offset + 1..]));
            }
        }
    }
    names
}

/// The modules that a crate root declares, in order.
fn declared_modules(root: &str) -> Vec<&str> {
    let mut modules = Vec::new();
    for line in root.lines() {
        if let Some((_, rest)) = line.split_once("mod ") {
            modules.push(first_word(rest));
        }
    }
    modules
}

/// For each module and each re-export of a crate root, the place of its home among `modules`.
fn homes<'a>(root: &'a str, modules: &[&'a str]) -> BTreeMap<&'a str, usize> {
    let mut homes: BTreeMap<_, _> = modules.iter().copied().zip(0..).collect();
    for export in root.split("pub use ").skip(1) {
        let (path, _) = export.split_once(';').unwrap();
        let Some(&home) = homes.get(first_word(path)) else {
            continue;
        };
        let (_, names) = path.rsplit_once("::").unwrap();
        for name in names.split(is_outside_word).filter(|name| !name.is_empty()) {
            homes.insert(name, home);
        }
    }
    homes
}

#[test]
fn each_module_of_the_compiler_uses_only_those_before_it() {
    let root = code_of(&compiler_source().join("lib.rs"));
    let modules = declared_modules(&root);
    let homes = homes(&root, &modules);
    assert_eq!(modules[homes["Config"]], "input");

    let mut uses_of_earlier = 0;
    for (place, module) in modules.iter().enumerate() {
        let files = files_of(&compiler_source().join(module));
        assert!(!files.is_empty(), "`{module}` has no files");
        for file in files {
            for name in names_from_root(&code_of(&file)) {
                // Other names are in strings, or are another crate's.
                let Some(&home) = homes.get(name) else {
                    continue;
                };
                assert!(home <= place, "{} uses `crate::{name}`", file.display());
                uses_of_earlier += usize::from(home < place);
            }
        }
    }
    assert!(uses_of_earlier > 50, "{uses_of_earlier}");
}

/// A method of `Stage` can be called from anywhere unseen. So only the first two have any, and the
/// others are functions, which a file has to name by their module.
#[test]
fn each_part_of_the_runtime_uses_only_those_before_it() {
    let parts = [
        "query", "edit", "spawn", "merge", "save", "campaign", "reload",
    ];
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../runtime/src");

    let mut uses_of_earlier = 0;
    for (place, part) in parts.iter().enumerate() {
        for file in files_of(&source.join(part)) {
            let code = code_of(&file);
            let has_methods = code
                .lines()
                .any(|line| line.starts_with("impl") && line.contains("> Stage<"));
            assert!(
                place < 2 || !has_methods,
                "{} adds to `Stage`",
                file.display()
            );
            for name in names_from_root(&code) {
                let home = parts.iter().position(|part| *part == name).unwrap_or(place);
                assert!(home <= place, "{} uses `crate::{name}`", file.display());
                uses_of_earlier += usize::from(home < place);
            }
        }
    }
    assert!(uses_of_earlier > 30, "{uses_of_earlier}");
}

/// Brings `Transform` into the schema, which has only components and the types that they hold.
#[derive(SceneComponent)]
struct HoldsTransform(Transform);

/// The definitions of the runtime's own types in a schema file.
fn runtime_types(schema: &str) -> Vec<String> {
    let schema = schema.replace("\r\n", "\n");
    let list = schema.trim_end().strip_suffix("])").unwrap();
    list.split("\n    (path: ")
        .filter(|definition| definition.starts_with("\"scenebake::"))
        .map(|definition| definition.trim_end().to_owned())
        .collect()
}

#[test]
fn the_compilers_built_in_types_are_as_the_runtime_exports_them() {
    let file = compiler_source().join("types/builtin.schema.ron");
    if std::env::var_os("UPDATE").is_some() {
        let types: Vec<_> = runtime_types(&scenebake::schema_text())
            .iter()
            .map(|ty| format!("    (path: {ty}\n"))
            .collect();
        let head = "// The runtime's own types, as `scenebake::export_schema` writes them. A test keeps this current.";
        std::fs::write(
            &file,
            format!(
                "{head}\nSchema(version: 1, types: [\n{}])\n",
                types.concat()
            ),
        )
        .unwrap();
    }
    let built_in = runtime_types(&std::fs::read_to_string(file).unwrap());
    assert!(!built_in.is_empty());
    assert_eq!(built_in, runtime_types(&scenebake::schema_text()));
}
