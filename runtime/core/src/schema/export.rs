//! The schema file, through which the compiler learns of types that it cannot see in the source.

use super::reflected::{Held, Shorthand, Traits};
use super::{Body, Field, Fields, Integer, Names, SchemaBuilder, Type, TypeIndex};
use crate::sorting;

/// The schema file with all named types of a builder, of which some are components.
pub fn file_text(builder: &SchemaBuilder, components: &[TypeIndex]) -> String {
    let mut types: Vec<_> = builder
        .paths
        .keys()
        .map(|&ty| (builder.key(ty), ty))
        .collect();
    sorting::ascending(&mut types);
    // A file keeps the oldest version that can hold it.
    let has_reflected = types
        .iter()
        .any(|&(_, ty)| builder.schema.reflected_path(ty).is_some());
    let is_newer = |traits: &Traits| {
        traits.makes.is_some() || traits.is_exclusive || traits.is_ui || traits.is_resource
    };
    let has_newer = builder
        .schema
        .types
        .iter()
        .any(|ty| matches!(ty, Type::Data(_)))
        || !builder.shorthands.is_empty()
        || builder.traits.values().any(is_newer);
    let version = 1 + u8::from(has_reflected) + u8::from(has_newer);
    let mut text =
        format!("// Written by `scenebake::export_schema`.\nSchema(version: {version}, types: [\n");
    for (path, index) in types {
        let Type::Named(definition) = &builder.schema[index] else {
            continue;
        };
        let names = names(&definition.names);
        let component = components.contains(&index);
        let traits = builder.traits.get(&index).map_or(String::new(), traits);
        let body = builder.body(&definition.body);
        text += &format!(
            "    (path: {path:?}, {names}, component: {component}{traits}, body: {body}),\n"
        );
    }
    let mut lines: Vec<_> = builder
        .shorthands
        .iter()
        .map(|it| builder.shorthand(it))
        .collect();
    sorting::ascending(&mut lines);
    if !lines.is_empty() {
        text += "], shorthands: [\n";
    }
    text + &lines.concat() + "])\n"
}

fn traits(traits: &Traits) -> String {
    let mut text = String::new();
    let flags = [
        ("opaque", traits.is_opaque),
        ("computed", traits.is_computed),
        ("asset", traits.is_asset),
        ("exclusive", traits.is_exclusive),
        ("ui", traits.is_ui),
        ("resource", traits.is_resource),
    ];
    for (flag, is_set) in flags {
        if is_set {
            text += &format!(", {flag}: true");
        }
    }
    if let Some(asset) = &traits.makes {
        text += &format!(", makes: Some({asset:?})");
    }
    if let Some(default) = &traits.default {
        text += &format!(", default: Some({})", held(default));
    }
    text
}

fn held(value: &Held) -> String {
    let mut stated = Vec::new();
    if !value.variant.is_empty() {
        stated.push(format!("variant: {:?}", value.variant));
    }
    if !value.parts.is_empty() {
        let parts: Vec<_> = value
            .parts
            .iter()
            .map(|(name, part)| format!("{name:?}: {}", held(part)))
            .collect();
        stated.push(format!("parts: {{{}}}", parts.join(", ")));
    }
    format!("({})", stated.join(", "))
}

fn names(Names { name, aliases }: &Names) -> String {
    if aliases.is_empty() {
        format!("name: {name:?}")
    } else {
        format!("name: {name:?}, aliases: {aliases:?}")
    }
}

impl SchemaBuilder {
    /// What the file calls a type. One that is stored both by its derive and by reflection is there twice.
    fn key(&self, ty: TypeIndex) -> String {
        let path = &self.paths[&ty];
        let is_twin =
            |(&other, other_path): (&TypeIndex, &String)| other != ty && other_path == path;
        if self.schema.reflected_path(ty).is_some() && self.paths.iter().any(is_twin) {
            format!("{path} (reflected)")
        } else {
            path.clone()
        }
    }

    fn shorthand(
        &self,
        Shorthand {
            of,
            name,
            takes,
            text,
        }: &Shorthand,
    ) -> String {
        let takes: Vec<_> = takes.iter().map(|&ty| self.expression(ty)).collect();
        format!(
            "    (of: {:?}, name: {name:?}, takes: [{}], text: {text:?}),\n",
            self.key(*of),
            takes.join(", ")
        )
    }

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
            Type::Named(_) => format!("Named({:?})", self.key(ty)),
            plain => format!("{plain:?}"),
        }
    }
}
