//! Reads the text of a schema file.

use scenebake_core::schema::reflected::{Held, Traits};
use scenebake_core::schema::{Integer, NameRule, Names, Style, Type};

use super::layout::{Body, Contents, Exported, ExportedShorthand, Expression, Field, Fields};
use crate::diagnostics::text::SourceText;
use crate::diagnostics::{Code, Diagnostic, DocumentId, Problems};
use crate::syntax::reading::{expected, list_items, named_values};
use crate::syntax::{Kind, Node, Number, parse_on_this_thread};

/// That of `scenebake::export_schema`. Each has only added to the one before.
const NEWEST_VERSION: u32 = 3;
/// Reading a type, and importing it, go as deep as its brackets do.
const NESTING: u64 = 256;

pub(super) fn parse(source: SourceText) -> Result<Contents, Box<Diagnostic>> {
    // Bevy's is read under a lock.
    let tree = parse_on_this_thread(&source.text, NESTING);
    let mut reader = Reader(tree.problems_in(DocumentId::FIRST));
    let syntax = tree.syntax(&source.text, DocumentId::FIRST);
    let contents = syntax
        .as_ref()
        .and_then(|syntax| reader.contents(syntax.node(0)));
    let Some(fault) = reader.0.list.first() else {
        return Ok(contents.expect("what cannot be read is reported"));
    };
    let message = format!("the schema file cannot be read: {}", fault.message);
    let bytes = fault.span.start as usize..fault.span.end as usize;
    Err(source
        .diagnostic(Code::Settings, bytes, message)
        .hint("export the schema again")
        .into())
}

/// Each step reports why it returns `None`.
struct Reader(Problems);

impl Reader {
    fn contents(&mut self, node: Node<'_>) -> Option<Contents> {
        // A newer file may have anything else.
        if let Some(stated) = node.field("version") {
            let version: u32 = self.number(stated)?;
            if !(1..=NEWEST_VERSION).contains(&version) {
                let message = format!("it has version {version}, from a newer scenebake");
                self.0.add(Code::Settings, stated.span(), message);
                return None;
            }
        }
        let [_, types, shorthands] =
            self.values(node, "Schema", &["version", "types", "shorthands"], 2)?;
        Some(Contents {
            types: self.list(types, Self::exported)?,
            shorthands: self.list(shorthands, Self::shorthand)?,
        })
    }

    fn shorthand(&mut self, node: Node<'_>) -> Option<ExportedShorthand> {
        let [of, name, takes, text] = self.values(
            node,
            "ExportedShorthand",
            &["of", "name", "takes", "text"],
            4,
        )?;
        Some(ExportedShorthand {
            of: self.text(of?)?,
            name: self.text(name?)?,
            takes: self.list(takes, Self::expression)?,
            text: self.text(text?)?,
        })
    }

    fn exported(&mut self, node: Node<'_>) -> Option<Exported> {
        const NAMES: [&str; 13] = [
            "path",
            "name",
            "component",
            "body",
            "aliases",
            "default",
            "makes",
            "opaque",
            "computed",
            "asset",
            "exclusive",
            "ui",
            "resource",
        ];
        let [
            path,
            name,
            component,
            body,
            aliases,
            default,
            makes,
            flags @ ..,
        ] = self.values(node, "Exported", &NAMES, 4)?;
        let [
            is_opaque,
            is_computed,
            is_asset,
            is_exclusive,
            is_ui,
            is_resource,
        ] = flags.map(|flag| self.flag(flag));
        Some(Exported {
            path: self.text(path?)?,
            names: self.names(name, aliases)?,
            component: self.flag(component),
            traits: Traits {
                default: self.option(default, Self::held)?,
                makes: self.option(makes, Self::text)?,
                is_opaque,
                is_computed,
                is_asset,
                is_exclusive,
                is_ui,
                is_resource,
            },
            body: self.body(body?)?,
        })
    }

    fn held(&mut self, node: Node<'_>) -> Option<Held> {
        let [variant, parts] = self.values(node, "StatedHeld", &["variant", "parts"], 0)?;
        let mut held = Held::default();
        if let Some(variant) = variant {
            held.variant = self.text(variant)?;
        }
        if let Some(parts) = parts.filter(|parts| parts.kind() != Kind::Map) {
            return self.mismatch(parts, "a map");
        }
        for (name, part) in parts.into_iter().flat_map(Node::pairs) {
            held.parts.push((self.text(name)?, self.held(part)?));
        }
        Some(held)
    }

    fn body(&mut self, node: Node<'_>) -> Option<Body> {
        match (node.name(), node.only_item()) {
            ("Struct", Some(fields)) => Some(Body::Struct(self.fields(fields)?)),
            ("Enum", variants @ Some(_)) => Some(Body::Enum(self.list(variants, Self::variant)?)),
            _ => self.mismatch(node, "`Struct(…)` or `Enum(…)`"),
        }
    }

    fn variant(&mut self, node: Node<'_>) -> Option<(Names, Fields)> {
        let [name, fields, aliases] =
            self.values(node, "Variant", &["name", "fields", "aliases"], 2)?;
        Some((self.names(name, aliases)?, self.fields(fields?)?))
    }

    fn fields(&mut self, node: Node<'_>) -> Option<Fields> {
        let list = node.only_item();
        let style = match (node.name(), list) {
            ("Named", Some(_)) => Style::Named,
            ("Tuple", Some(_)) => Style::Tuple,
            ("Unit", Some(_)) => Style::Unit,
            _ => return self.mismatch(node, "`Named(…)`, `Tuple(…)` or `Unit(…)`"),
        };
        Some((style, self.list(list, Self::field)?))
    }

    fn field(&mut self, node: Node<'_>) -> Option<Field> {
        const NAMES: [&str; 7] = [
            "name",
            "type",
            "aliases",
            "default",
            "skip_owner",
            "inside_only",
            "nearest",
        ];
        let [name, ty, aliases, default, skip_owner, inside_only, nearest] =
            self.values(node, "Field", &NAMES, 2)?;
        Some(Field {
            names: self.names(name, aliases)?,
            ty: self.expression(ty?)?,
            has_default: self.flag(default),
            rule: NameRule {
                skip_owner: self.flag(skip_owner),
                inside_only: self.flag(inside_only),
                nearest: self.flag(nearest),
            },
        })
    }

    fn expression(&mut self, node: Node<'_>) -> Option<Expression> {
        let mut items = node.items();
        let mut part = |node| self.expression(node).map(Box::new);
        Some(
            match (node.name(), items.next(), items.next(), items.next()) {
                _ if node.kind() == Kind::Struct => return self.mismatch(node, "a type"),
                ("Option", Some(inner), None, _) => Expression::Option(part(inner)?),
                ("List", Some(item), None, _) => Expression::List(part(item)?),
                ("Array", Some(item), Some(length), None) => {
                    Expression::Array(part(item)?, self.number(length)?)
                }
                ("Map", Some(key), Some(value), None) => Expression::Map(part(key)?, part(value)?),
                ("Tuple", list @ Some(_), None, _) => {
                    Expression::Tuple(self.list(list, Self::expression)?)
                }
                ("Named", Some(path), None, _) => Expression::Named(self.text(path)?),
                (_, only, None, _) => Expression::Plain(self.plain_type(node, only)?),
                _ => return self.mismatch(node, "a type"),
            },
        )
    }

    fn plain_type(&mut self, node: Node<'_>, argument: Option<Node<'_>>) -> Option<Type> {
        Some(match (node.name(), argument) {
            ("Bool", None) => Type::Bool,
            ("F32", None) => Type::F32,
            ("F64", None) => Type::F64,
            ("Char", None) => Type::Char,
            ("String", None) => Type::String,
            ("Quat", None) => Type::Quat,
            ("Asset", None) => Type::Asset,
            ("Prefab", None) => Type::Prefab,
            ("Any", None) => Type::Any,
            ("Opaque", None) => Type::Opaque,
            (name @ ("Signed" | "Unsigned"), Some(bits)) => Type::Integer(Integer {
                signed: name == "Signed",
                bits: self.number(bits)?,
            }),
            ("Data", Some(name)) => Type::Data(self.text(name)?),
            ("Object", Some(_)) => Type::Object(self.option(argument, Self::text)?),
            _ => return self.mismatch(node, "a type"),
        })
    }

    /// The values of a struct's fields, of which the first so many are `required`.
    fn values<'a, const N: usize>(
        &mut self,
        node: Node<'a>,
        kind: &str,
        names: &[&str; N],
        required: usize,
    ) -> Option<[Option<Node<'a>>; N]> {
        let values = named_values(node, kind, names, &mut self.0)?;
        if let Some(missing) = values[..required].iter().position(Option::is_none) {
            self.0.add(
                Code::MissingField,
                node.head(),
                format!("this lacks the field `{}`", names[missing]),
            );
            return None;
        }
        Some(values)
    }

    fn list<T>(
        &mut self,
        list: Option<Node<'_>>,
        item: fn(&mut Self, Node<'_>) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut all = Vec::new();
        for node in list_items(&mut self.0, list) {
            all.push(item(self, node)?);
        }
        Some(all)
    }

    fn option<T>(
        &mut self,
        node: Option<Node<'_>>,
        content: fn(&mut Self, Node<'_>) -> Option<T>,
    ) -> Option<Option<T>> {
        match node.filter(|node| !node.is_word("None")) {
            Some(node) => content(self, node.argument_of("Some").unwrap_or(node)).map(Some),
            None => Some(None),
        }
    }

    fn names(&mut self, name: Option<Node<'_>>, aliases: Option<Node<'_>>) -> Option<Names> {
        Some(Names {
            name: self.text(name?)?,
            aliases: self.list(aliases, Self::text)?,
        })
    }

    fn text(&mut self, node: Node<'_>) -> Option<String> {
        node.string()
            .map(String::from)
            .or_else(|| self.mismatch(node, "a string"))
    }

    fn number<T: TryFrom<u128>>(&mut self, node: Node<'_>) -> Option<T> {
        match node.number() {
            Some(Number::Integer {
                negative: false,
                magnitude,
            }) if let Ok(number) = magnitude.try_into() => Some(number),
            _ => self.mismatch(node, "a small whole number"),
        }
    }

    fn flag(&mut self, node: Option<Node<'_>>) -> bool {
        node.and_then(|node| {
            node.bool()
                .or_else(|| self.mismatch(node, "`true` or `false`"))
        }) == Some(true)
    }

    fn mismatch<T>(&mut self, node: Node<'_>, what: &str) -> Option<T> {
        expected(&mut self.0, node, what);
        None
    }
}
