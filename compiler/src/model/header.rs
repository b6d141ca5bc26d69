//! An object's own fields and its components.
//!
//! Most placements state little more than a name and a position. They share the rest with their prefab.

use std::ops::{Deref, DerefMut};
use std::ptr::from_ref;

use bumpalo::Bump;
use scenebake_core::Transform;
use scenebake_core::glam::{Quat, Vec3};

use super::value::{Component, OpenField};
use crate::diagnostics::Span;
use crate::types::Types;

/// Copies of an object that no patch touches share it.
#[derive(Clone, Copy)]
pub struct Header<'a> {
    /// The start of the outermost statement that has had a say in it.
    pub span: Span,
    pub name: &'a str,
    pub position: Vec3,
    rotation_and_scale: &'a (Quat, Vec3),
    contents: &'a Contents<'a>,
}

/// A header that is being changed.
#[derive(Clone, Copy)]
pub struct Draft<'a> {
    pub span: Span,
    pub name: &'a str,
    pub transform: Transform,
    contents: Contents<'a>,
}

/// All of a header but for its name and its transform.
#[derive(Clone, Copy, Default)]
pub struct Contents<'a> {
    pub key: &'a str,
    pub key_span: Span,
    pub tag: &'a str,
    pub layer: i32,
    pub inactive: bool,
    pub persistent: bool,
    pub part: bool,
    /// Whether an error may have cost it components.
    pub lacks_components: bool,
    /// Whether an error may have cost it its name or descendants.
    pub is_opaque: bool,
    pub components: &'a [Component<'a>],
    /// The fields that parameters stand for. The others have what the arguments or the defaults
    /// give. Their fills come after those of the components.
    pub open: &'a [OpenField<'a>],
    /// The sum over its components and open fields, as is `size`.
    pub holes: u32,
    pub size: u64,
}

impl<'a> Header<'a> {
    #[inline(always)]
    pub fn transform(&self) -> Transform {
        let &(rotation, scale) = self.rotation_and_scale;
        Transform {
            position: self.position,
            rotation,
            scale,
        }
    }

    #[inline(always)]
    pub fn draft(&self) -> Draft<'a> {
        Draft {
            span: self.span,
            name: self.name,
            transform: self.transform(),
            contents: *self.contents,
        }
    }
}

impl<'a> Draft<'a> {
    /// That of an object which states nothing.
    pub fn blank(span: Span) -> Self {
        Self {
            span,
            name: "",
            transform: Transform::IDENTITY,
            contents: Contents::default(),
        }
    }

    /// It shares with its `base` what it has not changed.
    pub fn keep(&self, base: Option<&Header<'a>>, arena: &'a Bump) -> &'a Header<'a> {
        let Transform {
            position,
            rotation,
            scale,
        } = self.transform;
        arena.alloc(Header {
            span: self.span,
            name: self.name,
            position,
            rotation_and_scale: match base {
                Some(base) if bits_of(*base.rotation_and_scale) == bits_of((rotation, scale)) => {
                    base.rotation_and_scale
                }
                _ => arena.alloc((rotation, scale)),
            },
            contents: match base {
                Some(base) if base.contents.is_same(&self.contents) => base.contents,
                _ => arena.alloc(self.contents),
            },
        })
    }
}

/// A zero keeps its sign in a pack.
fn bits_of((rotation, scale): (Quat, Vec3)) -> [u32; 7] {
    let [x, y, z, w] = rotation.to_array();
    [
        x.to_bits(),
        y.to_bits(),
        z.to_bits(),
        w.to_bits(),
        scale.x.to_bits(),
        scale.y.to_bits(),
        scale.z.to_bits(),
    ]
}

impl<'a> Deref for Header<'a> {
    type Target = Contents<'a>;

    #[inline(always)]
    fn deref(&self) -> &Contents<'a> {
        self.contents
    }
}

impl<'a> Deref for Draft<'a> {
    type Target = Contents<'a>;

    #[inline(always)]
    fn deref(&self) -> &Contents<'a> {
        &self.contents
    }
}

impl DerefMut for Draft<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.contents
    }
}

impl<'a> Contents<'a> {
    /// Texts and values count as the same only if they are in the same place.
    fn is_same(&self, other: &Self) -> bool {
        let own_fields = |it: &Self| {
            (
                from_ref(it.key),
                it.key_span,
                from_ref(it.tag),
                it.layer,
                it.inactive,
                it.persistent,
                it.part,
            )
        };
        std::ptr::eq(self.components, other.components)
            && (std::ptr::eq(self.open, other.open) || self.open.len() + other.open.len() == 0)
            && (self.lacks_components, self.is_opaque) == (other.lacks_components, other.is_opaque)
            && own_fields(self) == own_fields(other)
    }

    /// Completes it, once it has its components.
    pub fn set_open_fields(&mut self, open: &'a [OpenField<'a>]) {
        self.open = open;
        self.holes = 0;
        self.size = 0;
        for component in self.components {
            self.holes += component.value.holes;
            self.size += component.value.size;
        }
        for field in open {
            self.holes += field.value.holes;
        }
    }

    /// Its open fields, each with its part of the object's `fills`.
    pub fn open_fields<'f, T>(
        &self,
        fills: &'f [T],
    ) -> impl Iterator<Item = (OpenField<'a>, &'f [T])> + use<'a, 'f, T> {
        let holes: u32 = self.open.iter().map(|open| open.value.holes).sum();
        let mut fills = &fills[fills.len() - holes as usize..];
        self.open
            .iter()
            .map(move |open| (*open, open.value.take_fills(&mut fills)))
    }

    /// Whether the object has a component, if one is named, or may have had it but for an error.
    pub fn has(&self, types: &Types, component: Option<&str>) -> bool {
        let Some(name) = component else { return true };
        self.lacks_components
            || self
                .components
                .iter()
                .any(|component| types.name(component.ty) == name)
    }
}
