//! Custom properties, which glTF calls `extras`, as the RON text of fields.

use std::ops::Range;
use std::path::Path;

use scenebake_core::Limits;
use serde_json::Value;

use super::picks::{Picks, data_block, has_pick};
use crate::diagnostics::text::{Owner, Region, SourceText};
use crate::diagnostics::{Code, Diagnostic, Location, Problem, Problems};
use crate::syntax::{self, skip_space};

/// The fields whose loss would change a level most, and whose names other tools are unlikely to
/// come near.
pub(super) const TELLING: [&str; 8] = [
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

impl Property {
    /// Adds an empty list or map for plain properties to go into, if that `is_needed` and missing.
    pub fn ensure(properties: &mut Vec<Self>, name: &'static str, is_needed: bool) {
        if is_needed && properties.iter().all(|property| property.name != name) {
            let (open, close) = brackets(name);
            let text = String::new();
            properties.push(Self {
                name,
                open,
                text,
                close,
            });
        }
    }
}

/// The reader of one node's properties.
pub(super) struct PropertyReader<'p> {
    pub path: &'p Path,
    pub owner: &'p Owner,
    pub limits: &'p Limits,
    pub picks: &'p Picks<'p>,
    pub diagnostics: &'p mut Vec<Diagnostic>,
}

fn members(owner: &Value) -> impl Iterator<Item = (&String, &Value)> {
    owner["extras"].as_object().into_iter().flatten()
}

impl PropertyReader<'_> {
    /// Those that are named like one of `fields`. Others belong to other tools.
    pub fn read(mut self, owner: &Value, fields: &[&'static str]) -> Vec<Property> {
        let mut properties = Vec::new();
        for (name, value) in members(owner) {
            if let Some(field) = fields.iter().find(|field| **field == name) {
                let text = match data_block(value) {
                    Some((name, _)) if *field == "prefab" => format!("{name:?}"),
                    _ if has_pick(value) => self.picks.spell(value, self.owner.node()),
                    _ => spell(field, value),
                };
                properties.extend(self.checked(field, text));
            } else if TELLING.contains(&name.as_str()) {
                let other = if self.owner.is_scene {
                    "an object"
                } else {
                    "the scene"
                };
                let message = format!("the property `{name}` is ignored here");
                self.warn(message, &format!("it belongs on {other}"));
            } else if let Some(field) = fields.iter().find(|field| is_near(name, field)) {
                let message = format!("the property `{name}` is ignored");
                self.warn(message, &format!("did you mean `{field}`?"));
            }
        }
        properties
    }

    /// Blender has custom properties for an object and for its mesh, in tabs that look alike.
    pub fn warn_of_stray(mut self, mesh: &Value) {
        for (name, _) in members(mesh) {
            if TELLING.contains(&name.as_str()) {
                let message = format!("the property `{name}` is on the mesh, and is ignored");
                self.warn(message, "move it to the object");
            }
        }
    }

    fn warn(&mut self, message: String, hint: &str) {
        let location = Location {
            node: Some(self.owner.name.clone()),
            ..Location::of_file(self.path)
        };
        let warning = Diagnostic::new(Code::StrayProperty, message).at(Some(location));
        self.diagnostics.push(warning.hint(hint));
    }

    /// Parses a property by itself, so that a bracket that is missing in it cannot swallow what
    /// follows. `None` if it has a fault, which was then reported.
    fn checked(&mut self, name: &'static str, mut text: String) -> Option<Property> {
        let (open, close) = brackets(name);
        let first = skip_space(text.as_bytes(), 0);
        let has_brackets = !open.is_empty() && text[first..].starts_with(open);
        let (lacking_open, lacking_close) = if has_brackets {
            ("", "")
        } else {
            (open, close)
        };
        // Even without brackets the text stands inside one, where RON allows no `#![…]`.
        let before = format!("(a:{lacking_open}\n");
        let wrapped = format!("{before}{text}\n{lacking_close},)");

        let mut problems = Problems::default();
        let end = value_end(&wrapped, self.limits, &mut problems);
        if !problems.list.is_empty() {
            let authored = before.len()..before.len() + text.len();
            self.report(name, wrapped, authored, &problems.list);
            return None;
        }
        let last = end? - 1 - before.len();
        // The writer adds the brackets. Spaces in place of the author's keep the columns.
        if has_brackets {
            text.replace_range(first..=first, " ");
            text.replace_range(last..=last, " ");
        }
        Some(Property {
            name,
            open,
            text,
            close,
        })
    }

    /// Reports the faults of a property, whose own text is at `authored` in `wrapped`.
    fn report(
        &mut self,
        name: &'static str,
        wrapped: String,
        authored: Range<usize>,
        problems: &[Problem],
    ) {
        let authored_end = authored.end;
        let region = Region {
            start: 0,
            owner: self.owner.clone(),
            property: Some(name.to_owned()),
            authored,
        };
        let source = SourceText::generated(self.path, wrapped, vec![region]);
        for problem in problems {
            let (span, message) = match problem.notes.first() {
                // A closer of the wrapping did not match, and the note has the author's opener.
                Some(&(opener, _)) if problem.span.start as usize >= authored_end => {
                    (opener, "this bracket is not closed")
                }
                _ => (problem.span, problem.message.as_str()),
            };
            let range = span.start as usize..span.end as usize;
            self.diagnostics
                .push(source.diagnostic(problem.code, range, message));
        }
    }
}

/// Whether a property's name seems to be a slip for a field's.
fn is_near(name: &str, field: &str) -> bool {
    name.trim().eq_ignore_ascii_case(field)
        || TELLING.contains(&field) && strsim::osa_distance(name, field) == 1
}

/// The brackets of a field's value, which an author may leave out.
fn brackets(field: &str) -> (&'static str, &'static str) {
    match field {
        "args" | "params" | "properties" => ("{", "}"),
        "components" | "add_components" | "remove_components" | "children" | "overrides"
        | "layers" | "extern_keys" => ("[", "]"),
        _ => ("", ""),
    }
}

/// Parses a struct that should have one field, and gives the end of that field's value.
fn value_end(text: &str, limits: &Limits, problems: &mut Problems) -> Option<usize> {
    let syntax = syntax::parse(text, 0, limits.nesting, problems)?;
    let mut fields = syntax.node(0).pairs();
    let (_, value) = fields.next()?;
    if let Some((extra, _)) = fields.next() {
        problems.add(
            Code::Syntax,
            extra.span(),
            "expected the end of the property",
        );
        return None;
    }
    Some(value.span().end as usize)
}

/// A property's value as the author sees it: a string without its quotes, and all else as JSON.
pub(super) fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A property's value as RON. Names need no quotes, and a flag may be 0 or 1, as older Blenders
/// have no other kind. What is no string is JSON, which RON can read.
fn spell(field: &str, value: &Value) -> String {
    let text = as_text(value);
    match (field, text.trim()) {
        ("active" | "persistent" | "part", "0" | "0.0") => "false".to_owned(),
        ("active" | "persistent" | "part", "1" | "1.0") => "true".to_owned(),
        ("prefab" | "id" | "name" | "key" | "tag" | "before", bare) if !is_ron(field, bare) => {
            format!("{bare:?}")
        }
        ("layers" | "extern_keys" | "remove_components", bare) if !bare.contains(['"', '[']) => {
            let names = bare
                .split(',')
                .map(str::trim)
                .filter(|name| !name.is_empty());
            let quoted: Vec<_> = names.map(|name| format!("{name:?}")).collect();
            quoted.join(", ")
        }
        ("layer", number) if value.is_f64() => {
            number.strip_suffix(".0").unwrap_or(number).to_owned()
        }
        _ => text,
    }
}

/// Whether the text of a field that takes a string is more than that string without its quotes.
fn is_ron(field: &str, text: &str) -> bool {
    let starts: &[&str] = match field {
        "prefab" => &["Id("],
        "before" => &["Id(", "Name(", "Path("],
        "key" | "tag" => &["Param(\"", "Const(\""],
        _ => &[],
    };
    text.starts_with('"') || starts.iter().any(|start| text.starts_with(start))
}
