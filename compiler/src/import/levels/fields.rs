//! Writes the fields of a level's objects as plain values, which the checker fits to their types.

use std::collections::BTreeMap;

use scenebake_core::rules::path::link_key;

use super::level::{Field, Outline, Shape, Value};
use super::writer::Writer;
use crate::syntax::Kind;
use crate::syntax::plain::{FIELD, LOOSE, OFFERED};

/// Dots beyond so many stay in the last name.
const MOST_DOTS: usize = 32;

/// The fields that make up one component, or one part of it.
#[derive(Default)]
struct Part<'f> {
    value: Option<&'f Field>,
    below: BTreeMap<String, Part<'f>>,
    /// Whether its name may as well be an argument's.
    is_offered: bool,
}

impl Field {
    /// The component that it may state, and the way into that. LDtk's names cannot have dots, and so have `__`.
    fn component_path(&self, is_on_plain: bool) -> Option<Vec<String>> {
        let mut path: Vec<_> = self
            .name
            .replace("__", ".")
            .splitn(MOST_DOTS, '.')
            .map(str::to_owned)
            .collect();
        if path.len() == 1 && !self.class.is_empty() {
            // Tiled's classes may be named by their Rust paths.
            path[0] = self.class.rsplit("::").next()?.to_owned();
        } else if !path[0].starts_with(char::is_uppercase) || (path.len() == 1 && !is_on_plain) {
            return None;
        }
        let is_word =
            |name: &String| !name.is_empty() && name.chars().all(unicode_ident::is_xid_continue);
        path.iter().all(is_word).then_some(path)
    }
}

impl Writer<'_, '_, '_> {
    /// For something that takes no arguments, which messages call `what`.
    pub fn components_of_plain(&mut self, fields: &[Field], what: &str, warns: bool) {
        for field in fields.iter().filter(|field| {
            warns && field.component_path(true).is_none() && !matches!(field.value, Value::Null)
        }) {
            if !self.settings.ignore.contains(&field.name) {
                let message = format!(
                    "the field `{}` of {what} reaches nothing: name it like `Component.field`, or add it to `ignore`",
                    field.name
                );
                self.reading.warn(&self.place, message);
            }
        }
        let is_wanted = |field: &&Field| warns || field.component_path(false).is_some();
        self.components(
            &Vec::from_iter(fields.iter().filter(is_wanted).cloned()),
            true,
        );
    }

    pub fn components(&mut self, fields: &[Field], is_on_plain: bool) {
        let mut all = Part::default();
        for field in fields.iter().filter(|field| {
            !self.settings.ignore.contains(&field.name) && !matches!(field.value, Value::Null)
        }) {
            let Some(path) = field.component_path(is_on_plain) else {
                continue;
            };
            let is_offered = path.len() == 1 && !is_on_plain;
            let part = path
                .into_iter()
                .fold(&mut all, |part, name| part.below.entry(name).or_default());
            (part.value, part.is_offered) = (Some(field), is_offered);
        }
        for (name, part) in &all.below {
            self.out
                .open(Kind::Tuple, if part.is_offered { OFFERED } else { LOOSE });
            self.piece(name, |writer| _ = writer.out.string(name));
            self.part(part);
            self.out.close();
        }
    }

    /// One with others below it is a map, in which its own value has the empty name.
    fn part(&mut self, part: &Part<'_>) {
        let has_members = !part.below.is_empty();
        if has_members {
            self.out.open(Kind::Map, "");
        }
        if let Some(field) = part.value {
            if has_members {
                self.out.string("");
            }
            self.piece(&field.name, |writer| {
                writer.value(&field.value, &field.name);
            });
        }
        for (name, inner) in &part.below {
            self.out.string(name);
            self.part(inner);
        }
        if has_members {
            self.out.close();
        }
    }

    /// The fields, and then what the shape has for parameters that those leave open.
    pub fn arguments(&mut self, fields: &[Field], outline: &Outline) {
        let is_argument = |field: &&Field| {
            field
                .component_path(false)
                .is_none_or(|path| path.len() == 1)
        };
        for field in fields.iter().filter(is_argument) {
            let class = field.class.rsplit("::").next().unwrap_or_default();
            let marker = if self.settings.ignore.contains(&field.name) {
                OFFERED
            } else {
                LOOSE
            };
            self.out.open(Kind::Tuple, FIELD);
            self.piece(&field.name, |writer| _ = writer.out.string(&field.name));
            self.out.string(class).close().open(Kind::Tuple, marker);
            self.piece(&field.name, |writer| {
                writer.value(&field.value, &field.name);
            });
            self.out.close();
        }
        self.offer("size", |writer| writer.size(outline.size));
        match &outline.shape {
            Shape::Polygon(points) | Shape::Polyline(points) => {
                self.offer("points", |writer| writer.points(points));
            }
            Shape::Text(text) => self.offer("text", |writer| _ = writer.out.string(text)),
            _ => {}
        }
    }

    fn offer(&mut self, parameter: &str, value: impl FnOnce(&mut Self)) {
        self.out
            .open(Kind::Tuple, FIELD)
            .string(parameter)
            .close()
            .open(Kind::Tuple, OFFERED);
        value(self);
        self.out.close();
    }

    /// Adds nodes that stand for a field, on a line of their own.
    fn piece(&mut self, field: &str, add: impl FnOnce(&mut Self)) {
        let start = self.out.start_line();
        add(self);
        self.add_region(start, Some(field));
        self.out.end_line();
        self.add_region(self.out.position(), None);
    }

    fn value(&mut self, value: &Value, field: &str) {
        match (value, self.links.target_of(value)) {
            (_, Some(Ok(target))) if self.links.is_in(target, &self.level.name) => {
                _ = self.out.string(&format!("Id(\"{target}\")"));
            }
            (_, Some(Ok(target))) => _ = self.out.string(&format!("G:{}", link_key(target))),
            (_, Some(Err(why))) => {
                self.reading
                    .error(&self.place, format!("the field `{field}` {why}"));
                self.out.word("null");
            }
            (Value::Null | Value::Reference(_), _) => _ = self.out.word("null"),
            (Value::Bool(flag), _) => _ = self.out.bool(*flag),
            (Value::Number(digits), _) => _ = self.out.digits(digits),
            (Value::Text(text), _) => _ = self.out.string(text),
            (Value::Colour(channels), _) => {
                _ = self
                    .out
                    .string(&format!("#{:08x}", u32::from_be_bytes(*channels)));
            }
            (Value::Point(pixels), _) => self.point(*pixels),
            (Value::List(items), _) => {
                self.out.open(Kind::List, "");
                for item in items {
                    self.value(item, field);
                }
                self.out.close();
            }
            (Value::Members(members), _) => {
                self.out.open(Kind::Map, "");
                for member in members {
                    self.out.string(&member.name);
                    self.value(&member.value, field);
                }
                self.out.close();
            }
        }
    }
}
