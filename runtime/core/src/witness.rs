//! Has rustc confirm what the compiler has read from Rust source, so that a type which it has
//! misread fails the build.
//!
//! Each derived type that is not generic implements [`Witness`] for its [`Site`]. Generated code
//! leaves the marker to inference, and so reaches a type that it has no path to.

use std::marker::PhantomData;

use crate::SceneValue;

/// Where a type is defined: [`hash`] of its name, and [`site`]. The first is a literal, which spares
/// rustc a look at every other type.
pub struct Site<const NAME: u64, const SITE: u64>;

/// What the derive has seen of the type at a site. `Marker` is a type of its crate, as the orphan
/// rule asks.
#[diagnostic::on_unimplemented(
    message = "scenebake has baked a type that this crate is not built with",
    label = "the scan found this type",
    note = "if it is in a dependency's dependency, add that to this package's own"
)]
pub trait Witness<Marker> {
    /// A hash of its names and attributes.
    const OUTLINE: u64;
    /// Those of its stored fields.
    const KINDS: &'static [Kind];

    /// Refers to something beside its registration.
    fn keep();
}

/// Whether the type at a site is as the scan has read it.
pub const fn confirms<S: Witness<Marker>, Marker>(outline: u64, kinds: &[u64]) -> bool {
    if S::OUTLINE != outline || S::KINDS.len() != kinds.len() {
        return false;
    }
    let mut place = 0;
    while place < kinds.len() {
        let (derived, scanned) = (S::KINDS[place].0, kinds[place]);
        if derived != scanned && derived != Kind::UNKNOWN.0 && scanned != Kind::UNKNOWN.0 {
            return false;
        }
        place += 1;
    }
    true
}

/// A C linker drops each object file of a `staticlib` that nothing refers to, and with it the
/// registration of its components.
pub fn keep<S: Witness<Marker>, Marker>() {
    S::keep();
}

const fn mix(state: u64, value: u64) -> u64 {
    (state.rotate_left(23) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// A hash that rustc can work out. It passes over each `r#`.
pub const fn hash(text: &str) -> u64 {
    let mut state = 1;
    let mut rest = text.as_bytes();
    loop {
        rest = match rest {
            [] => return state,
            [b'r', b'#', rest @ ..] => rest,
            [byte, rest @ ..] => {
                state = mix(state, *byte as u64);
                rest
            }
        };
    }
}

/// Tells a type from all others. A package's library and binary may have one name.
pub const fn site(module: &str, name: &str, version: Option<&str>, is_executable: bool) -> u64 {
    let version = match version {
        Some(version) => hash(version),
        None => 0,
    };
    mix(
        mix(mix(hash(module), hash(name)), version),
        is_executable as u64,
    )
}

/// A hash of how a type is stored, down to the derived types in it.
#[derive(Clone, Copy)]
pub struct Kind(pub u64);

#[allow(missing_docs, reason = "they are named after the types of a schema")]
impl Kind {
    /// It matches any other.
    pub const UNKNOWN: Self = Self(0);
    pub const STRING: Self = Self::named("String");

    pub const fn named(name: &str) -> Self {
        Self(hash(name))
    }

    const fn with(self, part: Self) -> Self {
        if self.0 == Self::UNKNOWN.0 || part.0 == Self::UNKNOWN.0 {
            return Self::UNKNOWN;
        }
        Self(mix(self.0, part.0))
    }

    pub const fn integer(is_signed: bool, bits: u32) -> Self {
        Self(mix(hash(if is_signed { "i" } else { "u" }), bits as u64))
    }

    pub const fn option(inner: Self) -> Self {
        Self::named("Option").with(inner)
    }

    pub const fn list(item: Self) -> Self {
        Self::named("List").with(item)
    }

    pub const fn array(item: Self, length: usize) -> Self {
        Self(mix(hash("Array"), length as u64)).with(item)
    }

    pub const fn map(key: Self, value: Self) -> Self {
        Self::named("Map").with(key).with(value)
    }

    pub const fn tuple(items: &[Self]) -> Self {
        match items {
            [] => Self::named("Tuple"),
            [rest @ .., last] => Self::tuple(rest).with(*last),
        }
    }
}

/// `KindOf::<T>::KIND` is that of a `SceneValue`, and unknown for a type that is only reflected.
pub struct KindOf<T>(PhantomData<T>);

impl<T: SceneValue> KindOf<T> {
    /// The first choice.
    pub const KIND: Kind = T::KIND;
}

/// The second choice.
pub trait HasNoKind {
    /// Unknown.
    const KIND: Kind = Kind::UNKNOWN;
}

impl<T> HasNoKind for KindOf<T> {}
