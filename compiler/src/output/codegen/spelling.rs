//! A schema type as Rust source, by paths that no name of the game's can hide.

use scenebake_core::TypeIndex;
use scenebake_core::schema::Type;

use super::View;
use crate::types::Spelling;

pub(super) const HANDLE: &str = "::scenebake::ObjectHandle";
pub(super) const OPTION: &str = "::core::option::Option";

/// Why generated code cannot write a type.
pub(super) enum Unspellable {
    /// It is or holds this type, which generated code cannot see.
    Private(TypeIndex),
    /// No Rust type is known for it, so any `Value` that fits will do.
    Unnamed,
    /// Its path is not known, so any reflected value that fits will do.
    Reflected,
}

/// A type in Rust.
pub(super) fn spell(view: View<'_>, ty: TypeIndex) -> Result<String, Unspellable> {
    match &view.types.spellings[ty.0 as usize] {
        Spelling::Private => Err(Unspellable::Private(ty)),
        Spelling::Path(path, arguments) => with_arguments(view, path, arguments),
        Spelling::Scanned(paths, arguments) => match &paths[view.home] {
            Some(path) => with_arguments(view, path, arguments),
            // Only the game itself has to see a type, and only one that it is built with.
            None if view.home > 0 || view.types.is_of_example(ty) => Err(Unspellable::Unnamed),
            None => Err(Unspellable::Private(ty)),
        },
        Spelling::Reflected => Err(Unspellable::Reflected),
        Spelling::Plain => spell_plain(view, ty),
    }
}

fn with_arguments(
    view: View<'_>,
    path: &str,
    arguments: &[TypeIndex],
) -> Result<String, Unspellable> {
    if arguments.is_empty() {
        return Ok(path.to_owned());
    }
    Ok(format!("{path}<{}>", spell_all(view, arguments)?))
}

fn spell_plain(view: View<'_>, ty: TypeIndex) -> Result<String, Unspellable> {
    Ok(match &view.types.schema[ty] {
        Type::Any | Type::Named(_) | Type::Data(_) | Type::Map(..) => {
            return Err(Unspellable::Unnamed);
        }
        Type::String => "::std::string::String".to_owned(),
        Type::Quat => "::scenebake::glam::Quat".to_owned(),
        Type::Object(_) => HANDLE.to_owned(),
        Type::Asset | Type::Prefab | Type::Opaque => {
            format!("::scenebake::{}", view.types.schema.spell(ty))
        }
        Type::Option(inner) => format!("{OPTION}<{}>", spell(view, *inner)?),
        Type::List(item) => format!("::std::vec::Vec<{}>", spell(view, *item)?),
        Type::Array(item, length) => format!("[{}; {length}]", spell(view, *item)?),
        Type::Tuple(items) if items.len() == 1 => format!("({},)", spell(view, items[0])?),
        Type::Tuple(items) => format!("({})", spell_all(view, items)?),
        _ => view.types.schema.spell(ty),
    })
}

/// Several types, with commas between them.
fn spell_all(view: View<'_>, parts: &[TypeIndex]) -> Result<String, Unspellable> {
    let spelled: Result<Vec<_>, _> = parts.iter().map(|&part| spell(view, part)).collect();
    Ok(spelled?.join(", "))
}
