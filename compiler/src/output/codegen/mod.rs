//! The Rust module that makes assets part of the type system.
//!
//! A folder becomes a module, and an entry a constant in it. An entry with labels or parameters
//! also gets a module of its own, for their types.

mod arguments;
mod claims;
mod entry;
mod identifiers;
mod namespace;
mod spelling;

use std::collections::BTreeMap;

pub use identifiers::snake;
use identifiers::{quoted, shouting};
use namespace::Namespace;

use scenebake_core::SceneValue;
use scenebake_core::codec::encode_with;

use crate::diagnostics::{Diagnostic, Location};
use crate::import::DocumentKind;
use crate::import::sources::Sources;
use crate::input::config::Config;
use crate::passes::record::{Declared, Interface, Record};
use crate::types::{Home, Instantiation, Types, escape};

/// The types as one of the package's crates sees them.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub types: &'a Types,
    /// Its place among the homes.
    pub home: usize,
}

impl<'a> View<'a> {
    fn home(self) -> &'a Home {
        &self.types.homes[self.home]
    }
}

/// The name under `OUT_DIR`, but for its extension, of the code or the pack of a crate other than
/// the game's.
pub fn file_stem(krate: &str) -> String {
    format!("scenebake.for.{krate}")
}

/// `pack()`, or for a game that ships a file the function that links its components.
fn pack_function(config: &Config, view: View<'_>, kept: &str) -> String {
    let built_in = |stem: &str| {
        (
            "Opens the pack, which is built into the program.",
            format!(
                "::scenebake::Pack::from_bytes(::core::include_bytes!(\"{stem}.pack\").as_slice())"
            ),
        )
    };
    let (docs, body) = if view.home > 0 && !config.ships_file {
        built_in(&file_stem(&view.home().name))
    } else if config.ships_file {
        let docs = "Has a C linker keep the components that the pack uses. Only a `staticlib` needs to call it.";
        return format!("/// {docs}\npub fn link_components() {{\n{kept}}}");
    } else if config.develops {
        (
            "Bakes the sources, and goes on doing so whenever one is saved. A release build has the pack built in.",
            "::scenebake::internal::pack_of_sources(::core::include_bytes!(\"scenebake.handover\"), \
             ::core::include_bytes!(\"scenebake.pack\"))".to_owned(),
        )
    } else {
        built_in("scenebake")
    };
    format!(
        "/// {docs}\npub fn pack() -> ::core::result::Result<::scenebake::Pack, ::scenebake::Error> {{\n{kept}    {body}\n}}"
    )
}

const MODS_FUNCTION: &str =
    "/// What bakes mods together with the game's documents. No mod is on yet.
pub fn mods() -> ::scenebake::Mods {
    ::scenebake::internal::mods_of_build(::core::include_bytes!(\"scenebake.kit\"))
}";

/// What follows this line changes with the components that documents use, which is nothing to the
/// game's own code.
pub const END_OF_INTERFACE: &str = "\n// The pack, and the types that it holds.\n";

/// Goes on each outermost item, because an included file cannot have inner attributes.
const ALLOW: &str =
    "#[allow(dead_code, private_interfaces, unreachable_pub, clippy::all, clippy::pedantic)]\n";

/// The text of the file that `include_assets!` includes. What stands in its way is reported.
pub fn generate(
    config: &Config,
    sources: &Sources,
    view: View<'_>,
    records: &[&Record],
    diagnostics: &mut Vec<Diagnostic>,
) -> String {
    let mut root = GeneratedModule::default();
    // Rust gets a `With` from the field that holds it, and has no use for a mixin.
    for (index, record) in records
        .iter()
        .enumerate()
        .filter(|(_, record)| !matches!(record.kind, DocumentKind::With | DocumentKind::Mixin))
    {
        let location = locate_document(sources, &record.name);
        let (module, file) = root.folder_of(&record.name, &location, diagnostics);
        let declared = Declared {
            name: record.name.clone(),
            location,
        };
        if let Some(constant) = module.claim_constant(file, &declared, diagnostics) {
            if record.kind == DocumentKind::Data {
                module.items.push(entry::data_constant(
                    &config.name,
                    index,
                    record,
                    view,
                    &constant,
                ));
                continue;
            }
            let own_module = snake(file);
            let code = entry::generate(
                &config.name,
                record,
                view,
                &constant,
                &own_module,
                diagnostics,
            );
            module.add_entry(&record.name, own_module, code);
        }
    }

    let mut code = registrations(view);
    root.render("", &mut code);

    let (checks, kept) = claims::generate(view, records);
    let mut linking = GeneratedModule::default();
    linking.items.push(pack_function(config, view, &kept));
    if config.takes_mods {
        linking.items.push(MODS_FUNCTION.to_owned());
    }
    code += END_OF_INTERFACE;
    linking.render("", &mut code);
    code + &checks
}

/// The start of the code, which registers the types that no derive does.
fn registrations(view: View<'_>) -> String {
    let mut code = "// Generated by scenebake from the assets. Edits are lost.\n".to_owned();
    for Instantiation { name, paths } in &view.types.instantiations {
        if let Some(path) = &paths[view.home] {
            code += &format!(
                "\n::scenebake::register_component!({} = {path});\n",
                escape(name)
            );
        }
    }
    for path in view
        .types
        .maybe_reflected
        .iter()
        .filter_map(|paths| paths[view.home].as_ref())
    {
        code += &format!("\n::scenebake::register_if_reflected!({path});\n");
    }
    code
}

/// The file of the document with a name.
fn locate_document(sources: &Sources, name: &str) -> Location {
    let documents = &sources.documents;
    match documents.binary_search_by(|source| source.name.as_str().cmp(name)) {
        Ok(index) => Location::of_file(&documents[index].text.path),
        Err(_) => Location::default(),
    }
}

/// A folder, the types of an entry, or both if they have one name.
#[derive(Default)]
struct GeneratedModule {
    /// The sentences of its doc comment.
    about: Vec<String>,
    /// Each is the code of an item, with its doc comment and without indentation.
    items: Vec<String>,
    constants: Namespace,
    folders: Namespace,
    children: BTreeMap<String, GeneratedModule>,
}

impl GeneratedModule {
    /// The module of the folder that an asset is in, made as needed, and the rest of its name.
    fn folder_of<'n>(
        &mut self,
        asset: &'n str,
        location: &Location,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> (&mut Self, &'n str) {
        let mut module = self;
        let mut start = 0;
        for (slash, _) in asset.match_indices('/') {
            let identifier = snake(&asset[start..slash]);
            let folder = Declared {
                name: asset[..=slash].to_owned(),
                location: location.clone(),
            };
            let is_new = module.folders.owner(&identifier).is_none();
            // Folders that clash share a module, so that the faults in both are found.
            module
                .folders
                .claim(identifier.clone(), &folder, diagnostics);
            module = module.children.entry(identifier).or_default();
            if is_new {
                module
                    .about
                    .push(format!("The assets in {}.", quoted(&folder.name)));
            }
            start = slash + 1;
        }
        (module, &asset[start..])
    }

    /// The name of an asset's constant. `None` if another asset has it.
    fn claim_constant(
        &mut self,
        file: &str,
        asset: &Declared,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<String> {
        let constant = shouting(file);
        // Names that differ only in letter case were reported when they were found.
        if let Some(owner) = self.constants.owner(&constant)
            && owner.to_lowercase() == asset.name.to_lowercase()
        {
            return None;
        }
        self.constants.claim(constant, asset, diagnostics)
    }

    fn add_entry(&mut self, asset: &str, own_module: String, code: entry::EntryCode) {
        self.items.push(code.constant);
        if !code.items.is_empty() {
            let own = self.children.entry(own_module).or_default();
            own.about
                .push(format!("The types for spawning {}.", quoted(asset)));
            own.items.extend(code.items);
        }
    }

    fn render(&self, indent: &str, out: &mut String) {
        let allow = if indent.is_empty() { ALLOW } else { "" };
        for item in &self.items {
            out.push('\n');
            let (docs, code) = split_docs(item);
            for line in format!("{docs}{allow}{code}").lines() {
                if !line.is_empty() {
                    out.push_str(indent);
                    out.push_str(line);
                }
                out.push('\n');
            }
        }
        for (name, child) in &self.children {
            let about = child.about.join(" ");
            *out += &format!("\n{indent}/// {about}\n{allow}{indent}pub mod {name} {{");
            child.render(&format!("{indent}    "), out);
            *out += &format!("{indent}}}\n");
        }
    }
}

/// An item's doc comment, and the rest of it.
fn split_docs(item: &str) -> (&str, &str) {
    let docs = item.lines().take_while(|line| line.starts_with("///"));
    item.split_at(docs.map(|line| line.len() + 1).sum())
}

/// All of the entries that their code depends on. Most edits leave it as it is.
pub fn shown_of(records: &[&Record]) -> Vec<u8> {
    encode_with(|out| {
        for record in records {
            record.name.write(out);
            record.kind.write(out);
            record
                .id
                .filter(|_| record.kind == DocumentKind::Data)
                .write(out);
            record.types.write(out);
            record.data_type.write(out);
            record.components.write(out);
            let Interface { parameters, labels } = &record.interface;
            (parameters.len(), labels.as_ref().map(Vec::len)).write(out);
            for parameter in parameters {
                parameter.declared.name.write(out);
                (parameter.ty, parameter.is_required).write(out);
            }
            for label in labels.iter().flatten() {
                label.name.write(out);
            }
        }
    })
}
