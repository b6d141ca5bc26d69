//! Defaults that come out differently each time, such as a random look for each tree.
//!
//! A save and a reload decode a source again to see what has changed. A new roll would look like a
//! change, or hide one by chance. So they decode with one of two fixed rolls, which differ.

use std::any::TypeId;
use std::sync::OnceLock;

use super::field::Codec;
use super::{ReadLinks, Reader, encode_with};

/// A default that gives one value so many times in a row is taken to be constant.
const TRIALS: usize = 256;

/// What a default that is rolled gives to a reader.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Rolls {
    /// A new roll, as for an object that is being made.
    #[default]
    Fresh,
    /// The same value every time.
    First,
    /// Another value, which is also the same every time.
    Second,
}

/// What is known of one default in the game's code. The derive keeps one for each.
pub struct DefaultSite(OnceLock<Samples>);

struct Samples {
    /// A generic type has one site for all its instantiations.
    ty: TypeId,
    /// Two encoded values, unless the default is constant.
    rolls: Option<[Vec<u8>; 2]>,
}

impl DefaultSite {
    /// One that has not been tried.
    #[allow(clippy::new_without_default, reason = "it is made only for a static")]
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[cold]
    fn rolls(&self, ty: TypeId, roll: &dyn Fn() -> Vec<u8>) -> Option<&[Vec<u8>; 2]> {
        let samples = self.0.get_or_init(|| {
            let first = roll();
            let second = (0..TRIALS).map(|_| roll()).find(|other| *other != first);
            Samples {
                ty,
                rolls: second.map(|second| [first, second]),
            }
        });
        samples.rolls.as_ref().filter(|_| samples.ty == ty)
    }
}

impl Reader<'_> {
    /// The value of a default that `make` computes.
    #[doc(hidden)]
    #[inline(always)]
    pub fn computed_default<T: 'static>(
        &mut self,
        site: &DefaultSite,
        codec: impl Codec<T>,
        make: impl Fn() -> T,
    ) -> T {
        if self.rolls == Rolls::Fresh {
            return make();
        }
        let roll = || encode_with(|writer| codec.write(&make(), writer));
        let Some([first, second]) = site.rolls(TypeId::of::<T>(), &roll) else {
            return make();
        };
        self.has_rolled = true;
        let bytes = if self.rolls == Rolls::First {
            first
        } else {
            second
        };
        // A roll that holds a handle cannot be read without its world.
        let fixed = codec.read(&mut Reader::new(bytes, ReadLinks::NONE));
        fixed.unwrap_or_else(|_| make())
    }
}
