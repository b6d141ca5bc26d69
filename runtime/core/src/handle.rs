//! The types through which a component refers to objects, prefabs and files.

use std::fmt;
use std::sync::Arc;

/// Names one object for as long as it lives. After that it finds nothing, and never the slot's next
/// user.
///
/// The default handle is [dead](Self::DEAD).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    reflect(opaque, Clone, Debug, PartialEq, Hash)
)]
pub struct ObjectHandle {
    /// The object's slot.
    #[doc(hidden)]
    pub index: u32,
    /// Tells apart the objects that have had the slot.
    #[doc(hidden)]
    pub generation: u32,
}

impl ObjectHandle {
    /// A handle that never finds an object.
    pub const DEAD: Self = Self {
        index: u32::MAX,
        generation: u32::MAX,
    };
    /// Stands for a stored reference whose target cannot be found, until the loss is reported.
    #[doc(hidden)]
    pub const LOST: Self = Self {
        index: u32::MAX,
        generation: 1,
    };

    /// Stands for the n-th object of an entry, which is gone. No world has so many slots, and it
    /// differs from the others so that the keys of a map stay apart.
    #[doc(hidden)]
    pub const fn gone(number: u32) -> Self {
        Self {
            index: (u32::MAX - 1).saturating_sub(number),
            generation: u32::MAX - 2,
        }
    }

    /// The n-th of the handles that stand for objects of scenes which are not loaded. It is like one
    /// that is [gone](Self::gone), with a number that no entry has.
    #[doc(hidden)]
    pub const fn awaited(number: u32) -> Self {
        Self::gone(u32::MAX / 8 * 5 + number % (1 << 28))
    }

    /// Stands for the n-th object of a spawn until that object has a handle.
    #[doc(hidden)]
    pub const fn placeholder(number: u32) -> Self {
        Self {
            index: number,
            generation: u32::MAX,
        }
    }

    /// The inverse of [`placeholder`](Self::placeholder); `None` for any other handle.
    #[doc(hidden)]
    pub const fn placeholder_number(self) -> Option<usize> {
        if self.generation == u32::MAX && self.index != u32::MAX {
            Some(self.index as usize)
        } else {
            None
        }
    }
}

impl Default for ObjectHandle {
    fn default() -> Self {
        Self::DEAD
    }
}

impl fmt::Debug for ObjectHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index {
            u32::MAX => f.write_str("dead"),
            index => write!(f, "{index}v{}", self.generation),
        }
    }
}

/// A prefab or a scene of a pack. The default one names nothing.
///
/// Two are equal if their packs have one name and their documents one `id`, or else one name. So a
/// reference stays equal to itself, also as a map's key, when its pack is baked again.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    reflect(opaque, Clone, Debug, PartialEq, Hash)
)]
pub struct PrefabRef {
    /// Which pack it is in.
    #[doc(hidden)]
    pub pack: u64,
    /// Its place among the entries of that pack.
    #[doc(hidden)]
    pub index: u32,
    /// What it has in common with the same entry of another bake.
    #[doc(hidden)]
    pub identity: u64,
}

impl PrefabRef {
    /// Names no prefab.
    #[doc(hidden)]
    pub const NONE: Self = Self {
        pack: 0,
        index: u32::MAX,
        identity: 0,
    };
    /// Stands for a stored prefab that no pack has, until the loss is reported.
    #[doc(hidden)]
    pub const LOST: Self = Self {
        pack: 1,
        index: u32::MAX,
        identity: 1,
    };

    /// What a reference to data has in place of a pack. It is found by its identity alone, so that generated code
    /// can have it as a constant.
    const ANY_PACK: u64 = 2;
    /// The bits of the identity of data that stand for its type.
    const TYPE_BITS: u64 = 0xffff;

    /// Tells it from the same entry of any other bake. Data is the same in all.
    #[doc(hidden)]
    #[inline]
    pub const fn place(self) -> (u64, u32) {
        if self.is_data() {
            (self.identity, u32::MAX)
        } else {
            (self.pack, self.index)
        }
    }

    /// A reference to data, which is likely to have this index in its pack.
    #[doc(hidden)]
    #[inline]
    pub const fn of_data(index: u32, identity: u64) -> Self {
        Self {
            pack: Self::ANY_PACK,
            index,
            identity,
        }
    }

    #[doc(hidden)]
    #[inline]
    pub const fn is_data(self) -> bool {
        self.pack == Self::ANY_PACK
    }

    /// The same as one that a `DataRef` holds.
    pub(crate) fn as_data(self) -> Self {
        if self == Self::NONE || self == Self::LOST {
            return self;
        }
        Self::of_data(self.index, self.identity)
    }

    /// The identity of data with a type, so that an entry is another one once that changes.
    pub(crate) fn typed_identity(identity: u64, type_name: &str) -> u64 {
        let of_type = twox_hash::XxHash3_64::oneshot(type_name.as_bytes());
        identity & !Self::TYPE_BITS | of_type & Self::TYPE_BITS
    }

    pub(crate) fn is_data_of(self, type_name: &str) -> bool {
        self.identity == Self::typed_identity(self.identity, type_name)
    }
}

impl PartialEq for PrefabRef {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

impl Eq for PrefabRef {}

impl PartialOrd for PrefabRef {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for PrefabRef {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.identity.cmp(&other.identity)
    }
}

impl std::hash::Hash for PrefabRef {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.identity.hash(state);
    }
}

impl Default for PrefabRef {
    fn default() -> Self {
        Self::NONE
    }
}

/// A file under the asset root, written with `/`. The compiler checks that it exists, in that
/// letter case.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "bevy",
    derive(bevy_reflect::Reflect),
    reflect(opaque, Clone, Debug, PartialEq, Hash)
)]
pub struct AssetPath(pub(crate) Arc<str>);

impl AssetPath {
    /// The path, or `None` if it is absolute, has a `..` or could otherwise leave the asset root.
    pub fn new(path: &str) -> Option<Self> {
        Self::stays_inside(path).then(|| Self(path.into()))
    }

    /// The path relative to the asset root.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether a path cannot leave the asset root, on any platform.
    #[doc(hidden)]
    pub fn stays_inside(path: &str) -> bool {
        !path.starts_with('/')
            && !path.contains(['\\', ':', '\0'])
            && path.split('/').all(|piece| piece != "..")
    }
}

impl fmt::Display for AssetPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl AsRef<std::path::Path> for AssetPath {
    fn as_ref(&self) -> &std::path::Path {
        self.as_str().as_ref()
    }
}
