//! Custom properties, which glTF calls `extras`, whose texts are the RON of fields.

use std::ops::Range;
use std::path::Path;

use scenebake_core::Limits;
use serde_json::Value;

use super::picks::{Picks, data_block, has_pick};
use crate::diagnostics::text::{Owner, Region, SourceText};
use crate::diagnostics::{Code, Diagnostic, DocumentId, Location, Problem};
use crate::syntax::{self, Builder, Kind, Tree, skip_space};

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

/// A field's value, as its author has written it.
pub(super) struct Property {
    pub name: &'static str,
    /// The text that was parsed: a struct with one field, whose value it is.
    pub wrapped: String,
    /// The part of that which is the author's.
    pub authored: Range<usize>,
    pub tree: Tree,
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
                    _ if has_pick(value) => {
                        let mut spelled = Builder::default();
                        self.picks.build(&mut spelled, value, self.owner.node());
                        spelled.finish().0
                    }
                    _ => spell(field, value),
                };
                properties.extend(self.checked(field, &text));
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
    fn checked(&mut self, name: &'static str, text: &str) -> Option<Property> {
        let (open, close) = match bracket_kind(name) {
            Some(Kind::Map) => ("{", "}"),
            Some(_) => ("[", "]"),
            None => ("", ""),
        };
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

        let authored = before.len()..before.len() + text.len();
        let tree = syntax::parse(&wrapped, self.limits.nesting);
        let mut problems = tree.problems_in(DocumentId::FIRST);
        if let Some(syntax) = tree.syntax(&wrapped, DocumentId::FIRST)
            && let Some((extra, _)) = syntax.node(0).pairs().nth(1)
        {
            problems.add(
                Code::Syntax,
                extra.span(),
                "expected the end of the property",
            );
        }
        if !problems.list.is_empty() {
            self.report(name, wrapped, authored, &problems.list);
            return None;
        }
        Some(Property {
            name,
            wrapped,
            authored,
            tree,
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
pub(super) fn bracket_kind(field: &str) -> Option<Kind> {
    match field {
        "args" | "params" | "properties" => Some(Kind::Map),
        "components" | "add_components" | "remove_components" | "children" | "overrides"
        | "layers" | "extern_keys" => Some(Kind::List),
        _ => None,
    }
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
