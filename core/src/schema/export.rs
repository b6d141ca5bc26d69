//! The schema file, through which the compiler learns of types that it cannot see in the source.

use super::{Body, Field, Fields, Integer, Names, SchemaBuilder, Type, TypeIndex};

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
        let names = names(&definition.names);
        let component = components.contains(&index);
        let body = builder.body(&definition.body);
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
    fn body(&self, body: &Body) -> String {
        let variants = match body {
            Body::Struct(fields) => return format!("Struct({})", self.fields(fields, "    ")),
            Body::Enum(variants) => variants,
        };
        let mut text = "Enum([\n".to_owned();
        for variant in variants {
            let names = names(&variant.names);
            let fields = self.fields(&variant.fields, "        ");
            text += &format!("        ({names}, fields: {fields}),\n");
        }
        text + "    ])"
    }

    fn fields(&self, fields: &Fields, indent: &str) -> String {
        let style = fields.style;
        if fields.list.is_empty() {
            return format!("{style:?}([])");
        }
        let mut text = format!("{style:?}([\n");
        for field in &fields.list {
            text += &format!("{indent}    ({}),\n", self.field(field));
        }
        text + indent + "])"
    }

    fn field(&self, field: &Field) -> String {
        let mut text = format!(
            "{}, type: {}",
            names(&field.names),
            self.expression(field.ty)
        );
        let flags = [
            ("default", field.has_default),
            ("skip_owner", field.rule.skip_owner),
            ("inside_only", field.rule.inside_only),
            ("nearest", field.rule.nearest),
        ];
        for (flag, is_set) in flags {
            if is_set {
                text += &format!(", {flag}: true");
            }
        }
        text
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
                let items: Vec<_> = items.iter().map(|item| self.expression(*item)).collect();
                format!("Tuple([{}])", items.join(", "))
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
