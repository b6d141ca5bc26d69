//! The schema file, through which the compiler learns of types that it cannot see in the source.

use std::path::Path;

use super::{Body, Fields, Integer, Names, SchemaBuilder, Type, TypeIndex};
use crate::file::{Durability, Replacement};
use crate::{Error, registry};

/// Writes every registered component, and the types it holds, to a RON file. An unchanged file is left alone.
///
/// The compiler reads `scenebake.schema.ron` beside `Cargo.toml` for the types that scanning cannot see: those made by
/// macros, under `cfg`, or with a hand-written [`SceneValue`](crate::SceneValue) impl. Commit the file.
pub fn export_schema(path: impl AsRef<Path>) -> Result<(), Error> {
    let (path, text) = (path.as_ref(), schema_text());
    if std::fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    let staged = Replacement::stage(path, text.as_bytes(), Durability::Synced);
    staged
        .and_then(Replacement::commit)
        .map_err(|cause| Error::io(path, cause))
}

/// What [`export_schema`] writes, for a test that the committed file is current.
pub fn schema_text() -> String {
    text_of(SchemaBuilder::default(), registry::all())
}

/// The schema file of this crate's own types, which the compiler does not scan.
pub fn builtin_schema_text() -> String {
    let mut builder = SchemaBuilder::default();
    <crate::Transform as crate::SceneValue>::describe(&mut builder);
    text_of(
        builder,
        &[<crate::GltfMesh as crate::SceneComponent>::registration()],
    )
}

fn text_of(mut builder: SchemaBuilder, components: &[&registry::Registration]) -> String {
    let components: Vec<_> = components
        .iter()
        .map(|component| (component.describe)(&mut builder))
        .collect();
    let mut types: Vec<_> = builder
        .paths
        .iter()
        .map(|(&index, &path)| (path, index))
        .collect();
    types.sort();
    let mut text =
        "// Written by `scenebake::export_schema`.\nSchema(version: 1, types: [\n".to_owned();
    for (path, index) in types {
        let Type::Named(definition) = &builder.schema[index] else {
            continue;
        };
        let body = match &definition.body {
            Body::Struct(fields) => format!("Struct({})", builder.fields(fields, "    ")),
            Body::Enum(variants) => {
                let lines = variants.iter().map(|variant| {
                    format!(
                        "        ({}, fields: {}),\n",
                        names(&variant.names),
                        builder.fields(&variant.fields, "        ")
                    )
                });
                format!("Enum([\n{}    ])", lines.collect::<String>())
            }
        };
        let (names, component) = (names(&definition.names), components.contains(&index));
        text += &format!("    (path: {path:?}, {names}, component: {component}, body: {body}),\n");
    }
    text + "])\n"
}

fn names(Names { name, aliases }: &Names) -> String {
    if aliases.is_empty() {
        format!("name: {name:?}")
    } else {
        format!("name: {name:?}, aliases: {aliases:?}")
    }
}

impl SchemaBuilder {
    fn fields(&self, fields: &Fields, indent: &str) -> String {
        if fields.list.is_empty() {
            return format!("{:?}([])", fields.style);
        }
        let lines = fields.list.iter().map(|field| {
            let flags = [
                ("default", field.has_default),
                ("skip_owner", field.rule.skip_owner),
                ("inside_only", field.rule.inside_only),
                ("nearest", field.rule.nearest),
            ];
            let flags: String = flags
                .iter()
                .filter(|(_, set)| *set)
                .map(|(flag, _)| format!(", {flag}: true"))
                .collect();
            format!(
                "{indent}    ({}, type: {}{flags}),\n",
                names(&field.names),
                self.expression(field.ty)
            )
        });
        format!(
            "{:?}([\n{}{indent}])",
            fields.style,
            lines.collect::<String>()
        )
    }

    fn expression(&self, ty: TypeIndex) -> String {
        match &self.schema[ty] {
            Type::Integer(Integer { signed, bits }) => {
                format!("{}({bits})", if *signed { "Signed" } else { "Unsigned" })
            }
            Type::Option(inner) => format!("Option({})", self.expression(*inner)),
            Type::List(item) => format!("List({})", self.expression(*item)),
            Type::Array(item, length) => format!("Array({}, {length})", self.expression(*item)),
            Type::Tuple(items) => {
                format!(
                    "Tuple([{}])",
                    items
                        .iter()
                        .map(|item| self.expression(*item))
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            Type::Map(key, value) => format!(
                "Map({}, {})",
                self.expression(*key),
                self.expression(*value)
            ),
            Type::Named(_) => format!("Named({:?})", self.paths[&ty]),
            plain => format!("{plain:?}"),
        }
    }
}
