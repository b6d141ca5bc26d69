//! A schema type as Rust source, by paths that no name of the game's can hide.

use scenebake_core::TypeIndex;
use scenebake_core::schema::Type;

use crate::types::{Spelling, Types};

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
pub(super) fn spell(types: &Types, ty: TypeIndex) -> Result<String, Unspellable> {
    match &types.spellings[ty.0 as usize] {
        Spelling::Private => Err(Unspellable::Private(ty)),
        Spelling::Path(path, arguments) if arguments.is_empty() => Ok(path.clone()),
        Spelling::Path(path, arguments) => Ok(format!("{path}<{}>", spell_all(types, arguments)?)),
        Spelling::Reflected => Err(Unspellable::Reflected),
        Spelling::Plain => spell_plain(types, ty),
    }
}

fn spell_plain(types: &Types, ty: TypeIndex) -> Result<String, Unspellable> {
    Ok(match &types.schema[ty] {
        Type::Any | Type::Named(_) | Type::Map(..) => return Err(Unspellable::Unnamed),
        Type::String => "::std::string::String".to_owned(),
        Type::Quat => "::scenebake::glam::Quat".to_owned(),
        Type::Object(_) => HANDLE.to_owned(),
        Type::Asset | Type::Prefab | Type::Opaque => {
            format!("::scenebake::{}", types.schema.spell(ty))
        }
        Type::Option(inner) => format!("{OPTION}<{}>", spell(types, *inner)?),
        Type::List(item) => format!("::std::vec::Vec<{}>", spell(types, *item)?),
        Type::Array(item, length) => format!("[{}; {length}]", spell(types, *item)?),
        Type::Tuple(items) if items.len() == 1 => format!("({},)", spell(types, items[0])?),
        Type::Tuple(items) => format!("({})", spell_all(types, items)?),
        _ => types.schema.spell(ty),
    })
}

/// Several types, with commas between them.
fn spell_all(types: &Types, parts: &[TypeIndex]) -> Result<String, Unspellable> {
    let spelled: Result<Vec<_>, _> = parts.iter().map(|&part| spell(types, part)).collect();
    Ok(spelled?.join(", "))
}
