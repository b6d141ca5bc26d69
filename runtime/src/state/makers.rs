//! What the game's hooks spawn. Such an object gets the same GUID each time that its maker is made,
//! so a load can give it its saved state in place of making a second one.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;

use crate::{Guid, ObjectHandle};

/// Says which object's hooks are running. Its clones say the same, so an adapter can keep one at hand.
#[derive(Clone, Default)]
pub struct Maker(Arc<AtomicU64>);

impl Maker {
    /// The object, which is dead if no hooks are running.
    #[inline]
    pub fn get(&self) -> ObjectHandle {
        // The bits are inverted so that 0 stands for the dead handle.
        let bits = !self.0.load(Ordering::Relaxed);
        ObjectHandle {
            index: (bits >> 32) as u32,
            generation: bits as u32,
        }
    }

    /// Names another object. Whoever does that sets the earlier one again afterwards.
    #[inline]
    pub fn set(&self, object: ObjectHandle) {
        let bits = u64::from(object.index) << 32 | u64::from(object.generation);
        self.0.store(!bits, Ordering::Relaxed);
    }

    /// Names an object until the result is dropped.
    #[must_use = "dropping it names the earlier object again"]
    pub fn enter(&self, object: ObjectHandle) -> impl Sized + use<> {
        let outer = self.get();
        self.set(object);
        scopeguard::guard(self.clone(), move |maker| maker.set(outer))
    }
}

/// What the hooks of one object have spawned of one prefab.
pub(crate) struct Brood {
    /// The prefab's identity, or the default GUID for objects without one.
    pub kind: Guid,
    /// How many there have been.
    pub count: u32,
    /// Each with how many came before it. Some may be gone.
    pub objects: Vec<(u32, Guid)>,
}

#[derive(Default)]
pub(crate) struct Makers {
    pub current: Maker,
    broods: HashMap<ObjectHandle, Vec<Brood>>,
    /// While a save is loaded: the GUIDs that it has, by maker, kind and number.
    pub expected: HashMap<(Guid, Guid, u32), Guid>,
}

impl Makers {
    pub fn of(&self, maker: ObjectHandle) -> &[Brood] {
        self.broods.get(&maker).map_or(&[], Vec::as_slice)
    }

    /// The objects whose hooks have spawned something.
    pub fn all(&self) -> impl Iterator<Item = ObjectHandle> {
        self.broods.keys().copied()
    }

    /// It is empty if there was none.
    pub fn brood_mut(&mut self, maker: ObjectHandle, kind: Guid) -> &mut Brood {
        let broods = self.broods.entry(maker).or_default();
        let known = broods.iter().position(|brood| brood.kind == kind);
        let place = known.unwrap_or_else(|| {
            broods.push(Brood {
                kind,
                count: 0,
                objects: Vec::new(),
            });
            broods.len() - 1
        });
        &mut broods[place]
    }

    /// The GUID that an object is due, if the hooks of `maker` spawn it after `number` of its kind.
    pub fn guid_for(&self, maker: Guid, kind: Guid, number: u32) -> Guid {
        let derived = || maker.join(kind).join(Guid::of_name("", number));
        self.expected
            .get(&(maker, kind, number))
            .copied()
            .unwrap_or_else(derived)
    }

    #[inline]
    pub(super) fn forget(&mut self, maker: ObjectHandle) {
        if !self.broods.is_empty() {
            self.broods.remove(&maker);
        }
    }
}
