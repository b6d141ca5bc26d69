//! The Rust module that makes assets part of the type system.

mod entry;
mod identifiers;

use std::collections::{BTreeMap, BTreeSet};

use identifiers::{quoted, shouting, snake};

use crate::diagnostics::{Code, Diagnostic, Location, Note};
use crate::import::sources::Sources;
use crate::input::config::Config;
use crate::passes::record::{Declared, Record};
use crate::types::Types;

/// Hands out identifiers, and reports two names that get the same one.
#[derive(Default)]
struct Namespace(BTreeMap<String, Declared>);

impl Namespace {
    fn claim(
        &mut self,
        identifier: String,
        declared: &Declared,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<String> {
        let first = self
            .0
            .entry(identifier.clone())
            .or_insert_with(|| declared.clone());
        if first.name == declared.name {
            return Some(identifier);
        }
        let message = format!(
            "`{}` and `{}` both become `{identifier}` in the generated code",
            first.name, declared.name
        );
        let notes = vec![Note {
            message: "the other is here".to_owned(),
            location: first.location.clone(),
        }];
        diagnostics.push(Diagnostic {
            location: Some(declared.location.clone()),
            notes,
            ..Diagnostic::new(Code::IdentifierClash, message).hint("rename one")
        });
        None
    }
}

/// A folder, the types of an entry, or both if they have one name.
#[derive(Default)]
struct Module {
    about: Vec<String>,
    items: Vec<String>,
    constants: Namespace,
    folders: Namespace,
    children: BTreeMap<String, Module>,
}

impl Module {
    fn render(&self, indent: &str, out: &mut String) {
        // An included file cannot have inner attributes.
        let allow = if indent.is_empty() {
            "#[allow(dead_code, private_interfaces, unreachable_pub, clippy::all, clippy::pedantic)]\n"
        } else {
            ""
        };
        for item in &self.items {
            out.push('\n');
            let (docs, code) = item.split_at(
                item.lines()
                    .take_while(|line| line.starts_with("///"))
                    .map(|line| line.len() + 1)
                    .sum(),
            );
            format!("{docs}{allow}{code}").lines().for_each(|line| {
                *out += &format!("{}{line}\n", if line.is_empty() { "" } else { indent })
            });
        }
        for (name, child) in &self.children {
            *out += &format!(
                "\n{indent}/// {}\n{allow}{indent}pub mod {name} {{",
                child.about.join(" ")
            );
            child.render(&format!("{indent}    "), out);
            *out += &format!("{indent}}}\n");
        }
    }
}

pub fn generate(
    config: &Config,
    sources: &Sources,
    types: &Types,
    records: &[&Record],
    diagnostics: &mut Vec<Diagnostic>,
) -> String {
    let mut root = Module::default();
    if !config.ships_file {
        root.items.push(
            "/// Opens the pack, which is built into the program.\n\
             pub fn pack() -> ::core::result::Result<::scenebake::Pack, ::scenebake::Error> {\n    \
             ::scenebake::Pack::from_bytes(::core::include_bytes!(\"scenebake.pack\").as_slice())\n}"
                .to_owned(),
        );
    }
    for record in records {
        let location = sources
            .documents
            .binary_search_by(|source| source.name.cmp(&record.name))
            .ok()
            .map(|place| Location::of_file(&sources.documents[place].text.path));
        let declared = |name: &str| Declared {
            name: name.to_owned(),
            location: location.clone().unwrap_or_default(),
        };
        let (mut module, mut start) = (&mut root, 0);
        for (end, _) in record.name.match_indices('/') {
            let (identifier, folder) = (snake(&record.name[start..end]), &record.name[..=end]);
            let is_new = !module.folders.0.contains_key(&identifier);
            module
                .folders
                .claim(identifier.clone(), &declared(folder), diagnostics);
            (module, start) = (module.children.entry(identifier).or_default(), end + 1);
            module
                .about
                .extend(is_new.then(|| format!("The assets in {}.", quoted(folder))));
        }
        let file = &record.name[start..];
        // Names that differ only in letter case were reported when they were found.
        if module
            .constants
            .0
            .get(&shouting(file))
            .is_some_and(|it| it.name.to_lowercase() == record.name.to_lowercase())
        {
            continue;
        }
        let Some(constant) =
            module
                .constants
                .claim(shouting(file), &declared(&record.name), diagnostics)
        else {
            continue;
        };
        let (constant, items) = entry::generate(
            &config.name,
            record,
            types,
            &constant,
            &snake(file),
            diagnostics,
        );
        module.items.push(constant);
        if !items.is_empty() {
            let own = module.children.entry(snake(file)).or_default();
            own.about
                .push(format!("The types for spawning {}.", quoted(&record.name)));
            own.items.extend(items);
        }
    }
    let mut code = "// Generated by scenebake from the assets. Edits are lost.\n".to_owned();
    let used: BTreeSet<_> = records
        .iter()
        .flat_map(|record| &record.components)
        .collect();
    let crates = types
        .components
        .iter()
        .filter(|it| it.ty.as_ref().is_ok_and(|ty| used.contains(ty)))
        .filter_map(|it| it.from_crate.as_ref());
    for path in crates.collect::<BTreeSet<_>>() {
        code += &format!(
            "\n// A crate that nothing names is not linked, and then its components do not register.\n#[allow(unused_imports)]\nuse {path} as _;\n"
        );
    }
    root.render("", &mut code);
    code
}
