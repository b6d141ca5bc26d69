//! Spares the entities that share a name an allocation and a hash each.

use std::sync::Arc;

use bevy_ecs::intern::Interner;
use bevy_ecs::name::Name;

/// How many names are remembered.
const SLOTS: usize = 512;

/// The names that were seen lately, by the address of their text.
#[derive(Default)]
pub(super) struct SharedNames(Vec<Slot>);

#[derive(Clone, Default)]
struct Slot {
    /// The address of a text that came once.
    seen: usize,
    /// One that came again. It is kept, so that no other has its address.
    shared: Option<(Arc<str>, Name)>,
}

impl SharedNames {
    /// A `Name` shares only a text that lives for ever. So this is for the names in packs, of which
    /// a game has only so many, and only for those that come twice.
    #[inline]
    pub fn get(&mut self, text: &Arc<str>) -> Name {
        static TEXTS: Interner<str> = Interner::new();

        if self.0.is_empty() {
            self.0.resize(SLOTS, Slot::default());
        }
        let address = text.as_ptr().addr();
        let slot = &mut self.0[address / 16 % SLOTS];
        if let Some((known, name)) = &slot.shared
            && Arc::ptr_eq(known, text)
        {
            return name.clone();
        }
        if std::mem::replace(&mut slot.seen, address) != address {
            return Name::new(String::from(&**text));
        }
        let name = Name::new(TEXTS.intern(text).0);
        slot.shared = Some((text.clone(), name.clone()));
        name
    }
}
