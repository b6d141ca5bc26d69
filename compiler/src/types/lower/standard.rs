//! The containers, times, ranges and matrices of `std` and glam, and Bevy's own of those.

use scenebake_core::TypeIndex;
use scenebake_core::schema::{Definition, Type};

use super::builtin::scalar;
use super::{Lowered, Lowering, Scope};
use crate::types::{Form, Spelling};

fn spelled(path: &str, arguments: &[TypeIndex]) -> Spelling {
    Spelling::Path(path.to_owned(), arguments.to_vec())
}

impl Lowering<'_> {
    /// `None` if none of them has this name and these arguments. `is_bevys` says whose maps and sets
    /// are meant.
    pub(super) fn standard(
        &mut self,
        name: &str,
        is_bevys: bool,
        arguments: &[&syn::Type],
        scope: &Scope,
    ) -> Lowered<Option<TypeIndex>> {
        let collection = match name {
            "HashMap" | "HashSet" if is_bevys => format!("::scenebake::internal::bevy::{name}"),
            _ => format!("::std::collections::{name}"),
        };
        let (ty, spelling) = match (name, arguments) {
            ("HashMap" | "BTreeMap", [key, value, ..]) => {
                let parts = [self.ty(key, scope)?, self.ty(value, scope)?];
                (Type::Map(parts[0], parts[1]), spelled(&collection, &parts))
            }
            ("HashSet" | "BTreeSet", [item, ..]) => {
                let item = self.ty(item, scope)?;
                let list = self.types.intern(Type::List(item), Spelling::Plain);
                return Ok(Some(self.types.standard(
                    Definition::set(list),
                    Form::Set,
                    spelled(&collection, &[item]),
                )));
            }
            ("VecDeque", [item]) => {
                let item = self.ty(item, scope)?;
                (Type::List(item), spelled(&collection, &[item]))
            }
            ("SmallVec", [syn::Type::Array(array)]) => {
                (Type::List(self.ty(&array.elem, scope)?), Spelling::Plain)
            }
            ("Box" | "Arc", [syn::Type::Slice(slice)]) => {
                (Type::List(self.ty(&slice.elem, scope)?), Spelling::Plain)
            }
            ("Box" | "Arc" | "Cow", [syn::Type::Path(inner)]) if inner.path.is_ident("str") => {
                (Type::String, Spelling::Plain)
            }
            ("Box" | "Arc", [inner]) => return self.ty(inner, scope).map(Some),
            ("PathBuf", []) => (Type::String, spelled("::std::path::PathBuf", &[])),
            _ => return self.standard_struct(name, arguments, scope),
        };
        Ok(Some(self.types.intern(ty, spelling)))
    }

    fn standard_struct(
        &mut self,
        name: &str,
        arguments: &[&syn::Type],
        scope: &Scope,
    ) -> Lowered<Option<TypeIndex>> {
        let (definition, form, spelling) = match (name, arguments) {
            ("Duration", []) => {
                let [seconds, nanoseconds] = ["u64", "u32"]
                    .map(|name| self.scalar_or_vector(name).expect("it is an integer"));
                (
                    Definition::duration(seconds, nanoseconds),
                    Form::Seconds,
                    spelled("::core::time::Duration", &[]),
                )
            }
            ("Range" | "RangeInclusive", [bound]) => {
                let bound = self.ty(bound, scope)?;
                let is_inclusive = name == "RangeInclusive";
                (
                    Definition::range(is_inclusive, bound),
                    Form::Range { is_inclusive },
                    spelled(&format!("::core::ops::{name}"), &[bound]),
                )
            }
            _ => {
                let integer = match (
                    name.strip_prefix("NonZero").map(str::to_lowercase),
                    arguments,
                ) {
                    (Some(suffix), [integer]) if suffix.is_empty() => {
                        Some(self.ty(integer, scope)?)
                    }
                    (Some(suffix), []) if matches!(scalar(&suffix), Some(Type::Integer(_))) => {
                        self.scalar_or_vector(&suffix)
                    }
                    (None, []) => return Ok(self.matrix(name)),
                    _ => None,
                };
                let Some(integer) = integer else {
                    return Ok(None);
                };
                (
                    Definition::non_zero(integer),
                    Form::NonZero,
                    spelled("::core::num::NonZero", &[integer]),
                )
            }
        };
        Ok(Some(self.types.standard(definition, form, spelling)))
    }

    fn matrix(&mut self, name: &str) -> Option<TypeIndex> {
        let (size, column) = matrix_column(name)?;
        let column = self.scalar_or_vector(column)?;
        let ty = Type::Named(Box::new(Definition::matrix(name, size, column)));
        Some(
            self.types
                .intern(ty, spelled(&format!("::scenebake::glam::{name}"), &[])),
        )
    }
}

/// How many columns one of glam's matrices has, and their type.
pub(super) fn matrix_column(name: &str) -> Option<(usize, &'static str)> {
    Some(match name {
        "Mat2" => (2, "Vec2"),
        "Mat3" | "Mat3A" => (3, "Vec3"),
        "Mat4" => (4, "Vec4"),
        "DMat2" => (2, "DVec2"),
        "DMat3" => (3, "DVec3"),
        "DMat4" => (4, "DVec4"),
        _ => return None,
    })
}
