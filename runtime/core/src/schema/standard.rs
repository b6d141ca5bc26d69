//! The definitions of types from `std` and glam, which the derive and the scanner must agree on.
//!
//! Each is an ordinary struct to a pack. The compiler knows it by its path, and gives it a short
//! form in documents.

use super::{Body, Definition, Field, Fields, NameRule, Names, Style, TypeIndex, Variant};

/// The path of `Duration`, which is written in seconds.
pub const DURATION_PATH: &str = "core::time::Duration";
/// What the path of a `Range` starts with.
pub const RANGE_PATH: &str = "core::ops::Range<";
/// What the path of a `RangeInclusive` starts with.
pub const RANGE_INCLUSIVE_PATH: &str = "core::ops::RangeInclusive<";
/// What the path of a `NonZero` starts with.
pub const NON_ZERO_PATH: &str = "core::num::NonZero<";
/// What the path of a set of any kind starts with.
pub const SET_PATH: &str = "std::collections::Set<";

/// The columns of a matrix, of which it has as many as it needs.
pub const AXES: [&str; 4] = ["x_axis", "y_axis", "z_axis", "w_axis"];

impl Field {
    /// A field that must be given.
    pub fn new(name: &str, ty: TypeIndex) -> Self {
        Self {
            names: Names::new(name, &[]),
            ty,
            has_default: false,
            rule: NameRule::default(),
        }
    }
}

impl Fields {
    fn by_position(types: &[TypeIndex]) -> Self {
        let mut list = Vec::new();
        for (position, &ty) in types.iter().enumerate() {
            list.push(Field::new(&position.to_string(), ty));
        }
        Self {
            style: Style::Tuple,
            list,
        }
    }
}

impl Definition {
    /// A struct with named fields.
    pub fn record(name: &str, fields: &[(&str, TypeIndex)]) -> Self {
        let list = fields
            .iter()
            .map(|&(name, ty)| Field::new(name, ty))
            .collect();
        Self {
            names: Names::new(name, &[]),
            body: Body::Struct(Fields {
                style: Style::Named,
                list,
            }),
        }
    }

    /// A struct with one field by position.
    pub fn newtype(name: &str, content: TypeIndex) -> Self {
        Self {
            names: Names::new(name, &[]),
            body: Body::Struct(Fields::by_position(&[content])),
        }
    }

    /// An enum whose variants have fields by position.
    pub fn choice(name: &str, variants: &[(&str, &[TypeIndex])]) -> Self {
        let mut list = Vec::new();
        for &(variant, types) in variants {
            list.push(Variant {
                names: Names::new(variant, &[]),
                fields: Fields::by_position(types),
            });
        }
        Self {
            names: Names::new(name, &[]),
            body: Body::Enum(list),
        }
    }

    /// `Duration`, from `u64` and `u32`.
    pub fn duration(seconds: TypeIndex, nanoseconds: TypeIndex) -> Self {
        Self::record("Duration", &[("secs", seconds), ("nanos", nanoseconds)])
    }

    /// `Range` or `RangeInclusive`.
    pub fn range(is_inclusive: bool, bound: TypeIndex) -> Self {
        let name = if is_inclusive {
            "RangeInclusive"
        } else {
            "Range"
        };
        Self::record(name, &[("start", bound), ("end", bound)])
    }

    /// A set, from the list of its items.
    pub fn set(list: TypeIndex) -> Self {
        Self::newtype("Set", list)
    }

    /// Whether it is what [`set`](Self::set) makes.
    pub(super) fn is_set(&self) -> bool {
        let Body::Struct(fields) = &self.body else {
            return false;
        };
        self.names.name == "Set" && fields.newtype().is_some()
    }

    /// `NonZero`.
    pub fn non_zero(integer: TypeIndex) -> Self {
        Self::newtype("NonZero", integer)
    }

    /// A square matrix, from the type of its columns.
    pub fn matrix(name: &str, size: usize, column: TypeIndex) -> Self {
        let columns: Vec<_> = AXES[..size].iter().map(|&axis| (axis, column)).collect();
        Self::record(name, &columns)
    }
}
