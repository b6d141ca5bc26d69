//! Index types, so that a number for one table cannot be used in another.

/// Defines a 32-bit index whose `Option` takes no more room than it does.
///
/// The methods are always inlined, because a `build.rs` runs the compiler unoptimised.
#[macro_export]
macro_rules! index_type {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident;) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(::core::num::NonZeroU32);

        #[allow(dead_code, reason = "not every index type needs every method")]
        impl $name {
            /// The index 0.
            pub const FIRST: Self = Self(::core::num::NonZeroU32::MIN);

            /// The index with a number, which must be below `u32::MAX`.
            #[inline(always)]
            pub const fn new(number: u32) -> Self {
                match ::core::num::NonZeroU32::new(number.wrapping_add(1)) {
                    Some(stored) => Self(stored),
                    None => panic!("an index is below `u32::MAX`"),
                }
            }

            /// The index of a place in a table, whose length the limits keep below `u32::MAX`.
            #[inline(always)]
            pub const fn at(place: usize) -> Self {
                debug_assert!(place < u32::MAX as usize);
                Self::new(place as u32)
            }

            /// Its number.
            #[inline(always)]
            pub const fn get(self) -> u32 {
                self.0.get() - 1
            }

            /// Its number, for indexing a slice.
            #[inline(always)]
            pub const fn place(self) -> usize {
                self.get() as usize
            }

            /// The indices of a table with `count` items, in order.
            #[inline(always)]
            pub fn all(count: usize) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
                (0..count as u32).map(Self::new)
            }
        }

        impl ::core::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                self.get().fmt(f)
            }
        }
    };
}

index_type! {
    /// An object's place in a flattened prefab or scene, which is in scene order.
    pub struct Row;
}

index_type! {
    /// An instance's place among those of a flattened prefab or scene.
    pub struct InstanceIndex;
}

index_type! {
    /// A text's place among an entry's strings.
    pub struct StringIndex;
}
