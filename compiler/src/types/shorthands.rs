//! Which of a type's shorthands a value is written in, such as `All(8)` or `WHITE`.

use scenebake_core::TypeIndex;
use scenebake_core::schema::reflected::Shorthand;
use scenebake_core::schema::{Body, Type};

use super::{Form, Types};
use crate::syntax::Kind;

/// How many conversions may follow each other, as from a number to a `Val` and on to a `UiRect`.
const LONGEST_CHAIN: u32 = 4;

impl Types {
    pub(super) fn add_shorthand(&mut self, shorthand: Shorthand) {
        let place = shorthand.of.0 as usize;
        if self.shorthands.len() <= place {
            self.shorthands.resize(place + 1, Vec::new());
        }
        self.shorthands[place].push(shorthand);
    }

    /// All that a type has.
    #[inline(always)]
    pub fn shorthands(&self, ty: TypeIndex) -> &[Shorthand] {
        let place = ty.0 as usize;
        if place < self.shorthands.len() {
            &self.shorthands[place]
        } else {
            &[]
        }
    }

    /// The one that a value with some name and kind is written in. What the type itself has comes first.
    pub fn shorthand(&self, ty: TypeIndex, name: &str, kind: Kind) -> Option<&Shorthand> {
        self.shorthand_within(ty, name, kind, LONGEST_CHAIN)
    }

    fn shorthand_within(
        &self,
        ty: TypeIndex,
        name: &str,
        kind: Kind,
        steps: u32,
    ) -> Option<&Shorthand> {
        let all = self.shorthands(ty);
        if all.is_empty() || steps == 0 || self.is_own_form(ty, name, kind) {
            return None;
        }
        let converts = |it: &&Shorthand| match it.takes[..] {
            [source] if it.name.is_empty() => {
                self.is_own_form(source, name, kind)
                    || self
                        .shorthand_within(source, name, kind, steps - 1)
                        .is_some()
            }
            _ => it.name.is_empty() && name.is_empty() && kind == Kind::Tuple,
        };
        let named = all.iter().find(|it| !name.is_empty() && it.name == name);
        named.or_else(|| all.iter().find(converts))
    }

    /// Whether a value starts as one of a type does.
    fn is_own_form(&self, ty: TypeIndex, name: &str, kind: Kind) -> bool {
        let is_string = matches!(kind, Kind::String | Kind::PlainString);
        let definition = match &self.schema[ty] {
            Type::Integer(_) | Type::F32 | Type::F64 => return kind == Kind::Number,
            Type::String => return is_string,
            Type::List(_) => return kind == Kind::List,
            Type::Array(..) | Type::Tuple(_) => return kind == Kind::Tuple && name.is_empty(),
            Type::Named(definition) => definition,
            _ => return false,
        };
        match (self.form(ty), &definition.body) {
            (Some(Form::Handle { inline, .. }), _) => {
                is_string || inline.iter().any(|&asset| self.answers_to(asset, name))
            }
            (Some(Form::Color | Form::Srgba | Form::LinearRgba), _) if is_string => true,
            (_, Body::Enum(variants)) => variants
                .iter()
                .any(|variant| variant.names.answers_to(name)),
            (_, Body::Struct(_)) => {
                definition.names.answers_to(name) || (name.is_empty() && kind == Kind::Struct)
            }
        }
    }
}
