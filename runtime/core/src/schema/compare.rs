//! Whether bytes written for one type can be read as another, and if not, why.

use foldhash::HashSet;

use super::{Body, Fields, Names, Schema, Type, TypeIndex};

/// The first thing that differs between a type in a pack and one in the game, or `None` if they are
/// the same.
pub fn difference(
    pack: &Schema,
    packed: TypeIndex,
    game: &Schema,
    current: TypeIndex,
) -> Option<String> {
    compare(pack, packed, game, current, false)
}

/// Like [`difference`], but two reflected types with one path are the same, as their fields are
/// read by name.
pub fn difference_in_layout(
    pack: &Schema,
    packed: TypeIndex,
    game: &Schema,
    current: TypeIndex,
) -> Option<String> {
    compare(pack, packed, game, current, true)
}

fn compare(
    pack: &Schema,
    packed: TypeIndex,
    game: &Schema,
    current: TypeIndex,
    trusts_paths: bool,
) -> Option<String> {
    let mut seen = HashSet::default();
    let mut pending = vec![Pair {
        packed,
        current,
        place: "the type".to_owned(),
    }];
    while let Some(Pair {
        packed,
        current,
        place,
    }) = pending.pop()
    {
        // A type may hold itself.
        if !seen.insert((packed, current)) {
            continue;
        }
        let path = game.reflected_path(current);
        if trusts_paths && path.is_some() && path == pack.reflected_path(packed) {
            continue;
        }
        let mut also = |&packed: &TypeIndex, &current: &TypeIndex| {
            pending.push(Pair {
                packed,
                current,
                place: place.clone(),
            });
        };
        match (&pack[packed], &game[current]) {
            (Type::Option(a), Type::Option(b)) | (Type::List(a), Type::List(b)) => also(a, b),
            (Type::Array(a, length_a), Type::Array(b, length_b)) if length_a == length_b => {
                also(a, b);
            }
            (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => {
                for (a, b) in a.iter().zip(b) {
                    also(a, b);
                }
            }
            (Type::Map(key_a, value_a), Type::Map(key_b, value_b)) => {
                also(key_a, key_b);
                also(value_a, value_b);
            }
            (Type::Named(a), Type::Named(b)) => {
                if let Err(found) = compare_bodies(&b.names.name, &a.body, &b.body, &mut pending) {
                    return Some(found);
                }
            }
            (a, b) if a == b => {}
            _ => {
                let packed = pack.spell(packed);
                let current = game.spell(current);
                return Some(format!(
                    "{place} has `{packed}` in the pack and `{current}` in the game"
                ));
            }
        }
    }
    None
}

/// Two types to compare.
struct Pair {
    packed: TypeIndex,
    current: TypeIndex,
    /// Where they stand, for the message.
    place: String,
}

fn compare_bodies(
    owner: &str,
    packed: &Body,
    current: &Body,
    pending: &mut Vec<Pair>,
) -> Result<(), String> {
    match (packed, current) {
        (Body::Struct(a), Body::Struct(b)) => compare_fields(owner, a, b, pending),
        (Body::Enum(a), Body::Enum(b)) => {
            compare_names(
                "variant",
                owner,
                a.iter().map(|variant| &variant.names),
                b.iter().map(|variant| &variant.names),
            )?;
            for (a, b) in a.iter().zip(b) {
                let variant = format!("{owner}::{}", b.names.name);
                compare_fields(&variant, &a.fields, &b.fields, pending)?;
            }
            Ok(())
        }
        _ => Err(format!(
            "`{owner}` is a struct in one and an enum in the other"
        )),
    }
}

fn compare_fields(
    owner: &str,
    packed: &Fields,
    current: &Fields,
    pending: &mut Vec<Pair>,
) -> Result<(), String> {
    compare_names(
        "field",
        owner,
        packed.list.iter().map(|field| &field.names),
        current.list.iter().map(|field| &field.names),
    )?;
    for (a, b) in packed.list.iter().zip(&current.list) {
        let place = format!("the field `{owner}.{}`", b.names.name);
        if a.has_default != b.has_default {
            let side = if a.has_default { "pack" } else { "game" };
            return Err(format!("{place} has a default only in the {side}"));
        }
        if a.rule != b.rule {
            return Err(format!(
                "{place} differs in `skip_owner`, `inside_only` or `nearest`"
            ));
        }
        pending.push(Pair {
            packed: a.ty,
            current: b.ty,
            place,
        });
    }
    Ok(())
}

fn compare_names<'a>(
    noun: &str,
    owner: &str,
    packed: impl Iterator<Item = &'a Names>,
    current: impl Iterator<Item = &'a Names>,
) -> Result<(), String> {
    let packed: Vec<_> = packed.map(|names| &names.name).collect();
    let current: Vec<_> = current.map(|names| &names.name).collect();
    if packed == current {
        Ok(())
    } else if let Some(name) = packed.iter().find(|name| !current.contains(name)) {
        Err(format!("the {noun} `{owner}.{name}` is only in the pack"))
    } else if let Some(name) = current.iter().find(|name| !packed.contains(name)) {
        Err(format!("the {noun} `{owner}.{name}` is only in the game"))
    } else {
        Err(format!("the {noun}s of `{owner}` are in another order"))
    }
}
