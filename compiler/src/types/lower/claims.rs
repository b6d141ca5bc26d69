//! What the scan takes each derived type to be, in the terms in which the derive describes it.

use scenebake_core::TypeIndex;
use scenebake_core::schema::{Body, Type};
use scenebake_core::witness::{self, Kind};

use super::Lowering;
use crate::input::crates::Role;
use crate::types::{Claim, Types};

/// Deeper than this, a type counts as unknown.
const MAX_DEPTH: u32 = 32;

impl Lowering<'_> {
    /// Notes where a type is defined, unless rustc may know it by another path.
    pub(super) fn claim(&mut self, item: usize, ty: TypeIndex, outline: u64) {
        let source = &self.modules.items[item];
        let krate = &self.modules.crate_of(source.module).description;
        if krate.role == Role::Loose {
            return;
        }
        let module = &self.modules.modules[source.module].path;
        let claim = Claim {
            path: format!("{module}::{}", source.name),
            name: source.name.clone(),
            site: witness::site(
                module,
                &source.name,
                Some(&krate.version),
                krate.is_executable,
            ),
            krate: self.modules.krate(item),
            outline,
        };
        self.types.claims.insert(ty, claim);
    }
}

impl Types {
    /// The kinds of a named type's fields, in all its variants.
    pub fn kinds_of_fields(&self, ty: TypeIndex) -> Vec<Kind> {
        let Type::Named(definition) = &self.schema[ty] else {
            return Vec::new();
        };
        let lists = match &definition.body {
            Body::Struct(fields) => vec![fields],
            Body::Enum(variants) => variants.iter().map(|variant| &variant.fields).collect(),
        };
        let fields = lists.into_iter().flat_map(|fields| &fields.list);
        fields.map(|field| self.kind(field.ty, 0)).collect()
    }

    fn kind(&self, ty: TypeIndex, depth: u32) -> Kind {
        let part = |ty: &TypeIndex| self.kind(*ty, depth + 1);
        match &self.schema[ty] {
            _ if depth > MAX_DEPTH => Kind::UNKNOWN,
            Type::Bool => Kind::named("bool"),
            Type::F32 => Kind::named("f32"),
            Type::F64 => Kind::named("f64"),
            Type::Char => Kind::named("char"),
            Type::String => Kind::STRING,
            Type::Integer(integer) => Kind::integer(integer.signed, integer.bits.into()),
            Type::Option(inner) => Kind::option(part(inner)),
            Type::List(item) => Kind::list(part(item)),
            Type::Array(item, length) => Kind::array(part(item), *length as usize),
            Type::Map(key, value) => Kind::map(part(key), part(value)),
            Type::Tuple(items) => Kind::tuple(&items.iter().map(part).collect::<Vec<_>>()),
            _ => self
                .claims
                .get(&ty)
                .map_or(Kind::UNKNOWN, |claim| Kind(claim.site)),
        }
    }
}
