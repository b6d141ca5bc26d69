//! The types that the compiler knows by name: Rust's, glam's, the engines' and scenebake's own.

use scenebake_core::TypeIndex;
use scenebake_core::schema::{Integer, Type};

use super::{Lowered, Lowering, Scope};
use crate::types::Spelling;
use crate::types::resolve::{Meaning, segments};

/// Through how many aliases the `T` of an `ObjectRef<T>` is followed.
const ALIAS_BUDGET: u32 = 16;

impl Lowering<'_> {
    /// `None` if no built-in type has this name and this many arguments.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        is_bevys: bool,
        arguments: &[&syn::Type],
        scope: &Scope,
    ) -> Lowered<Option<TypeIndex>> {
        let ty = match (name, arguments) {
            ("String", []) => Type::String,
            ("Option", [inner]) => Type::Option(self.ty(inner, scope)?),
            ("Vec", [item]) => Type::List(self.ty(item, scope)?),
            ("ObjectHandle" | "Entity", []) => Type::Object(None),
            ("ObjectRef", [syn::Type::Path(component)]) => {
                let name = self.component_name(&component.path, scope.item, ALIAS_BUDGET);
                Type::Object(Some(name))
            }
            ("DataRef", [written @ syn::Type::Path(path)]) => {
                let value = self.ty(written, scope)?;
                // A type that holds a reference to its like has no definition yet.
                let name = match self.types.name(value) {
                    "" => self.component_name(&path.path, scope.item, ALIAS_BUDGET),
                    name => name.to_owned(),
                };
                let spelling = Spelling::Path("::scenebake::DataRef".to_owned(), vec![value]);
                return Ok(Some(self.types.intern(Type::Data(name), spelling)));
            }
            ("PrefabRef", []) => Type::Prefab,
            ("AssetPath", []) => Type::Asset,
            ("Guid", []) => Type::Opaque,
            ("Quat", []) => Type::Quat,
            (_, []) if let Some(ty) = self.scalar_or_vector(name) => return Ok(Some(ty)),
            _ => return self.standard(name, is_bevys, arguments, scope),
        };
        Ok(Some(self.types.intern(ty, Spelling::Plain)))
    }

    pub(super) fn scalar_or_vector(&mut self, name: &str) -> Option<TypeIndex> {
        if let Some(ty) = scalar(name) {
            // The schema has these as 64 bits, which Rust would not take for them.
            let spelling = match name {
                "usize" | "isize" => Spelling::Path(name.to_owned(), Vec::new()),
                _ => Spelling::Plain,
            };
            return Some(self.types.intern(ty, spelling));
        }
        let (item, length) = vector(name)?;
        let item = self.types.intern(item, Spelling::Plain);
        let spelling = Spelling::Path(format!("::scenebake::glam::{name}"), Vec::new());
        Some(self.types.intern(Type::Array(item, length), spelling))
    }

    /// What documents call the `T` of an `ObjectRef<T>`, which is written in the item `within`.
    fn component_name(&self, path: &syn::Path, within: usize, budget: u32) -> String {
        let written = segments(path);
        let item = match self.meaning(within, &written) {
            _ if written == ["Self"] => within,
            Meaning::Item(item) => item,
            Meaning::External(path) => {
                let ident = path.last().expect("a path has a segment");
                return self.exported.current_name(ident);
            }
            Meaning::Module(_) | Meaning::Undecided => return written.join("::"),
        };
        if let Some(derived) = self.derived.get(&item)
            && let Ok(shape) = &derived.shape
        {
            return shape.names.name.clone();
        }
        if budget > 0
            && let Ok(alias) = syn::parse_str::<syn::ItemType>(self.modules.text(item))
            && let syn::Type::Path(aliased) = &*alias.ty
        {
            // An instantiation goes by the name of its `type` item.
            if !super::type_arguments(&aliased.path).is_empty() && alias.generics.params.is_empty()
            {
                return alias.ident.to_string();
            }
            return self.component_name(&aliased.path, item, budget - 1);
        }
        self.exported.current_name(&self.modules.items[item].name)
    }
}

/// Whether built-in types come from a crate.
pub(super) fn is_known_crate(name: &str) -> bool {
    ["std", "core", "alloc", "glam", "hecs", "smallvec"].contains(&name) || name.starts_with("bevy")
}

pub(super) fn is_glam_type(name: &str) -> bool {
    name == "Quat" || vector(name).is_some() || super::standard::matrix_column(name).is_some()
}

pub(super) fn scalar(name: &str) -> Option<Type> {
    let bits = match name {
        "bool" => return Some(Type::Bool),
        "f32" => return Some(Type::F32),
        "f64" => return Some(Type::F64),
        "char" => return Some(Type::Char),
        "usize" | "isize" => 64,
        _ => name.strip_prefix(['u', 'i'])?.parse().ok()?,
    };
    if ![8, 16, 32, 64, 128].contains(&bits) {
        return None;
    }
    let signed = name.starts_with('i');
    Some(Type::Integer(Integer { signed, bits }))
}

/// The item type and the length of one of glam's vectors.
fn vector(name: &str) -> Option<(Type, u32)> {
    if name == "Vec3A" {
        return Some((Type::F32, 3));
    }
    let (prefix, length) = name.split_once("Vec")?;
    let item = match prefix {
        "" => Type::F32,
        "D" => Type::F64,
        "B" => Type::Bool,
        "I" => scalar("i32")?,
        "U" => scalar("u32")?,
        // As in `I16Vec2`.
        _ => scalar(&prefix.to_lowercase())?,
    };
    let length = length.parse().ok()?;
    (2..=4).contains(&length).then_some((item, length))
}
