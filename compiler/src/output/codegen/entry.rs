//! The code of one entry: its constant and its labelled objects.

use scenebake_core::format::{EntryKind, Listing};

use super::View;
use super::arguments;
use super::identifiers::{quoted, snake};
use super::namespace::Namespace;
use super::spelling::{HANDLE, spell};
use crate::diagnostics::Diagnostic;
use crate::passes::record::{Declared, Record};

/// The name of the struct of labelled objects, in an entry's own module.
const OBJECTS: &str = "Objects";

pub(super) struct EntryCode {
    /// The item for the module of its folder.
    pub constant: String,
    /// The items for its own module. Without any, it has no module.
    pub items: Vec<String>,
}

/// The code of an entry whose constant is named `constant`, and its own module `module`.
pub(super) fn generate(
    pack: &str,
    record: &Record,
    view: View<'_>,
    constant: &str,
    module: &str,
    diagnostics: &mut Vec<Diagnostic>,
) -> EntryCode {
    let mut items = Vec::new();
    // The type that a spawn returns.
    let objects = match &record.interface.labels {
        None => "::scenebake::Labels",
        Some(labels) if labels.is_empty() => "::scenebake::Spawned",
        Some(labels) => {
            items.push(objects_struct(labels, diagnostics));
            OBJECTS
        }
    };
    let asset = format!("::scenebake::Asset::new({pack:?}, {:?})", record.name);
    let parameters = &record.interface.parameters;
    let definition = if !parameters.is_empty() {
        items.push(format!(
            "const ASSET: ::scenebake::Asset<{objects}> = {asset};"
        ));
        items.extend(arguments::generate(parameters, view, objects, diagnostics));
        format!("{module}::Prefab = {module}::Prefab")
    } else if objects == OBJECTS {
        format!("::scenebake::Asset<{module}::{objects}> = {asset}")
    } else {
        format!("::scenebake::Asset<{objects}> = {asset}")
    };
    let kind = record.kind.noun();
    let name = quoted(&record.name);
    EntryCode {
        constant: format!("/// The {kind} {name}.\npub const {constant}: {definition};"),
        items,
    }
}

/// The constant of the data that is a pack's entry with an index.
pub(super) fn data_constant(
    pack: &str,
    index: usize,
    record: &Record,
    view: View<'_>,
    constant: &str,
) -> String {
    let (name, types) = (quoted(&record.name), view.types);
    let ty = record.data_type;
    let reflected = || types.reflected_paths.get(&ty?)?[view.home].clone();
    let Some((ty, path)) = ty.zip(ty.and_then(|ty| spell(view, ty).ok()).or_else(reflected)) else {
        let note = "generated code cannot name the type of this data: make it visible there, or find the entry by its name";
        return format!(
            "/// The data {name}.\n#[deprecated(note = {note:?})]\npub const {constant}: () = ();"
        );
    };
    let listing = Listing {
        name: record.name.clone(),
        id: record.id,
        kind: EntryKind::Data,
        ..Listing::default()
    };
    let identity = listing.identity(pack, Some(types.name(ty)));
    format!(
        "/// The data {name}.\npub const {constant}: ::scenebake::DataRef<{path}> = ::scenebake::DataRef::new({index}, {identity:#x});"
    )
}

/// A struct with a handle for each label.
fn objects_struct(labels: &[Declared], diagnostics: &mut Vec<Diagnostic>) -> String {
    let mut namespace = Namespace::default();
    let mut fields = String::new();
    let mut values = String::new();
    for label in labels {
        let Some(field) = namespace.claim(snake(&label.name), label, diagnostics) else {
            continue;
        };
        fields += &format!("    /// The object with the id {}.\n", quoted(&label.name));
        fields += &format!("    pub {field}: {HANDLE},\n");
        values += &format!("            {field}: found.labelled({:?}),\n", label.name);
    }
    let names: Vec<_> = labels.iter().map(|label| &label.name).collect();
    format!(
        "/// What a spawn returns: its labelled objects. It dereferences to `Spawned`, which has the root and the scene.
#[derive(Clone, Copy, Debug)]
pub struct Objects {{
    __spawned: ::scenebake::Spawned,
{fields}}}

impl ::scenebake::Labelled for Objects {{
    const LABELS: &'static [&'static ::core::primitive::str] = &{names:?};

    fn collect(found: &::scenebake::internal::Found<'_>) -> Self {{
        Self {{
            __spawned: found.spawned(),
{values}        }}
    }}
}}

impl ::core::ops::Deref for Objects {{
    type Target = ::scenebake::Spawned;

    fn deref(&self) -> &Self::Target {{
        &self.__spawned
    }}
}}

::scenebake::__root_conversions!(Objects);"
    )
}
