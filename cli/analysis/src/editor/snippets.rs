//! Text that is inserted where a value is wanted.

use scenebake_compiler::types::{Form, Types};
use scenebake_core::TypeIndex;
use scenebake_core::schema::{Body, Fields, Style, Type};

use super::expect::Expect;

/// Text as a snippet has it.
pub fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('$', "\\$")
        .replace('}', "\\}")
}

/// A snippet as an editor without them would insert it.
pub fn plain(snippet: &str) -> String {
    let mut text = String::new();
    let mut letters = snippet.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => text.extend(letters.next()),
            '$' => while letters.next_if(char::is_ascii_digit).is_some() {},
            _ => text.push(letter),
        }
    }
    text
}

/// The brackets or quotes that a value must have, around a tab stop.
pub fn blank(types: &Types, expect: &Expect, stop: usize) -> String {
    let (before, after) = match expect {
        Expect::List(_) => ("[", "]"),
        Expect::Map(_) | Expect::Params | Expect::Args => ("{", "}"),
        Expect::Prefab | Expect::Member(_) => ("\"", "\""),
        Expect::Object => ("Object(", ")"),
        Expect::Value(ty, _) => match &types.schema[*ty] {
            Type::String | Type::Asset | Type::Prefab | Type::Data(_) | Type::Object(_) => {
                ("\"", "\"")
            }
            Type::Array(..) | Type::Tuple(_) => ("(", ")"),
            Type::List(_) => ("[", "]"),
            Type::Map(..) => ("{", "}"),
            _ => ("", ""),
        },
        _ => ("", ""),
    };
    format!("{before}${stop}{after}")
}

/// A value of a type, for the author to change.
pub fn example(types: &Types, ty: TypeIndex, depth: u32) -> String {
    let part = |ty: &TypeIndex| example(types, *ty, depth + 1);
    let text = match (&types.schema[ty], types.form(ty)) {
        _ if depth > 4 => "()",
        (_, Some(Form::Color | Form::Srgba | Form::LinearRgba)) => "\"#ffffff\"",
        (_, Some(Form::Timer)) => "Once(1)",
        (_, Some(Form::Seconds | Form::Stopwatch | Form::NonZero)) => "1",
        (_, Some(Form::Range { is_inclusive: true })) => "0..=1",
        (_, Some(Form::Range { .. })) => "0..1",
        (Type::List(_), _) | (_, Some(Form::Set | Form::Layers)) => "[]",
        (Type::Bool, _) => "false",
        (Type::Integer(_), _) => "0",
        (Type::F32 | Type::F64, _) => "0.0",
        (Type::Char, _) => "'a'",
        (Type::Quat, _) => "Euler(0, 0, 0)",
        (Type::Option(_) | Type::Any, _) => "None",
        (Type::Map(..), _) => "{}",
        (Type::Array(item, length), _) => {
            return format!(
                "({})",
                vec![part(item); (*length).min(16) as usize].join(", ")
            );
        }
        (Type::Tuple(items), _) => {
            return format!(
                "({})",
                items.iter().map(part).collect::<Vec<_>>().join(", ")
            );
        }
        (Type::Named(definition), None) => match &definition.body {
            Body::Struct(fields) => return needed_fields(types, fields, depth),
            Body::Enum(variants) => match variants.first() {
                Some(first) if first.fields.list.is_empty() => &first.names.name,
                Some(first) => {
                    return first.names.name.clone() + &needed_fields(types, &first.fields, depth);
                }
                None => "()",
            },
        },
        _ => "\"\"",
    };
    text.to_owned()
}

fn needed_fields(types: &Types, fields: &Fields, depth: u32) -> String {
    let mut items = Vec::new();
    for field in &fields.list {
        let value = || example(types, field.ty, depth + 1);
        if fields.style != Style::Named {
            items.push(value());
        } else if !types.schema.may_omit(field) {
            items.push(format!("{}: {}", field.names.name, value()));
        }
    }
    format!("({})", items.join(", "))
}
