//! The schema file, through which the compiler learns of types that it cannot see in the source.

use super::{Body, Fields, Integer, Names, SchemaBuilder, Type, TypeIndex};

/// The schema file with all named types of a builder, of which some are components.
pub fn file_text(builder: &SchemaBuilder, components: &[TypeIndex]) -> String {
    let mut types: Vec<_> = builder
        .paths
        .iter()
        .map(|(&index, path)| (path, index))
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
