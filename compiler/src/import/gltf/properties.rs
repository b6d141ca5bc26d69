//! Custom properties, which glTF calls `extras`, as the RON text of fields.

use std::path::Path;

use gltf::json::Extras;
use scenebake_core::Limits;
use serde_json::{Map, Value};

use crate::diagnostics::text::{Owner, Region, SourceText};
use crate::diagnostics::{Code, Diagnostic, Problems};
use crate::syntax::{self, skip_space};

/// The fields whose loss would change a level most, and whose names other tools are unlikely to come near.
const TELLING: [&str; 8] = [
    "prefab",
    "components",
    "args",
    "overrides",
    "add_components",
    "remove_components",
    "extern_keys",
    "params",
];

/// A field's value, which is `text` between `open` and `close`.
pub(super) struct Property {
    pub name: &'static str,
    pub open: &'static str,
    pub text: String,
    pub close: &'static str,
}

/// The reader of one node's properties.
pub(super) struct Properties<'p> {
    pub path: &'p Path,
    pub owner: &'p Owner,
    pub limits: &'p Limits,
    pub diagnostics: &'p mut Vec<Diagnostic>,
}

fn entries(extras: &Extras) -> Map<String, Value> {
    let mut value: Value = extras
        .as_ref()
        .and_then(|raw| serde_json::from_str(raw.get()).ok())
        .unwrap_or_default();
    // The order would otherwise depend on the features that other crates give `serde_json`.
    value.sort_all_objects();
    if let Value::Object(entries) = value {
        entries
    } else {
        Map::new()
    }
}

impl Properties<'_> {
    /// Those that are named like one of `fields`. Others belong to other tools.
    pub fn read(mut self, extras: &Extras, fields: &[&'static str]) -> Vec<Property> {
        let mut properties = Vec::new();
        for (name, value) in entries(extras) {
            let is_near = |field: &&&str| {
                name.trim().eq_ignore_ascii_case(field)
                    || TELLING.contains(field) && strsim::osa_distance(&name, field) == 1
            };
            if let Some(field) = fields.iter().find(|field| **field == name) {
                properties.extend(self.checked(field, spell(field, &value)));
            } else if TELLING.contains(&name.as_str()) {
                let other = if self.owner.is_scene {
                    "an object"
                } else {
                    "the scene"
                };
                self.warn(
                    format!("the property `{name}` is ignored here"),
                    format!("it belongs on {other}"),
                );
            } else if let Some(field) = fields.iter().find(is_near) {
                self.warn(
                    format!("the property `{name}` is ignored"),
                    format!("did you mean `{field}`?"),
                );
            }
        }
        properties
    }

    /// Blender has custom properties for an object and for its mesh, in tabs that look alike.
    pub fn warn_of_stray(mut self, mesh_extras: &Extras) {
        for name in entries(mesh_extras)
            .keys()
            .filter(|name| TELLING.contains(&name.as_str()))
        {
            self.warn(
                format!("the property `{name}` is on the mesh, and is ignored"),
                "move it to the object".to_owned(),
            );
        }
    }

    fn warn(&mut self, message: String, hint: String) {
        let mut warning = Diagnostic::in_file(Code::StrayProperty, self.path, message).hint(hint);
        warning
            .location
            .iter_mut()
            .for_each(|location| location.node = Some(self.owner.name.clone()));
        self.diagnostics.push(warning);
    }

    /// Parses a property by itself, so that a bracket that is missing in it cannot swallow what follows.
    fn checked(&mut self, name: &'static str, mut text: String) -> Option<Property> {
        let (open, close) = match name {
            "args" | "params" | "properties" => ("{", "}"),
            "components" | "add_components" | "remove_components" | "children" | "overrides"
            | "layers" | "extern_keys" => ("[", "]"),
            _ => ("", ""),
        };
        let first = skip_space(text.as_bytes(), 0);
        let has_brackets = !open.is_empty() && text[first..].starts_with(open);
        // Even without brackets the text stands inside one, where RON allows no header.
        let (before, after) = if has_brackets || open.is_empty() {
            ("(a:\n", "\n,)")
        } else {
            (&*format!("(a:{open}\n"), &*format!("\n{close},)"))
        };
        let (alone, mut problems) = (format!("{before}{text}{after}"), Problems::default());
        let value =
            syntax::parse(&alone, 0, self.limits.nesting, &mut problems).and_then(|syntax| {
                let mut pairs = syntax.node(0).pairs();
                let value = pairs.next()?.1.span();
                pairs.next().map_or(Some(value), |(key, _)| {
                    problems.add(Code::Syntax, key.span(), "expected the end of the property");
                    None
                })
            });
        let region = Region {
            start: 0,
            owner: self.owner.clone(),
            property: Some(name),
            authored: before.len()..before.len() + text.len(),
        };
        let source = SourceText::generated(self.path, alone, vec![region]);
        for problem in &problems.list {
            let span = problem
                .notes
                .first()
                .filter(|_| problem.span.start as usize >= before.len() + text.len())
                .map_or(problem.span, |note| note.0);
            let message = if span == problem.span {
                &problem.message
            } else {
                "this bracket is not closed"
            };
            self.diagnostics.push(source.diagnostic(
                problem.code,
                span.start as usize..span.end as usize,
                message,
            ));
        }
        let last = value.filter(|_| problems.list.is_empty())?.end as usize - 1 - before.len();
        if has_brackets {
            [first, last]
                .into_iter()
                .for_each(|bracket| text.replace_range(bracket..=bracket, " "));
        }
        Some(Property {
            name,
            open,
            text,
            close,
        })
    }
}

/// Names need no quotes, and a flag may be 0 or 1, as older Blenders have no other kind. What is no string is JSON, which
/// RON can read.
fn spell(field: &str, value: &Value) -> String {
    let text = value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned);
    match (field, text.trim()) {
        ("active" | "persistent" | "part", "0" | "0.0") => "false".to_owned(),
        ("active" | "persistent" | "part", "1" | "1.0") => "true".to_owned(),
        ("prefab" | "id" | "name" | "key" | "tag", bare)
            if !(bare.starts_with('"') || field == "prefab" && bare.starts_with("Id(")) =>
        {
            format!("{bare:?}")
        }
        ("layers" | "extern_keys" | "remove_components", bare) if !bare.contains(['"', '[']) => {
            let names = bare.split(',').map(str::trim).filter(|it| !it.is_empty());
            names
                .map(|it| format!("{it:?}"))
                .collect::<Vec<_>>()
                .join(", ")
        }
        ("layer", number) if value.is_f64() => {
            number.strip_suffix(".0").unwrap_or(number).to_owned()
        }
        _ => text,
    }
}
