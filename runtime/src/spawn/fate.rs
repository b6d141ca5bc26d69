//! Decides what becomes of each object when its source arrives: in the load of a scene or a save, and
//! in a hot reload.

use crate::ObjectHandle;

/// What becomes of the object of one row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Make,
    /// It exists, and gets what has arrived.
    Update(ObjectHandle),
    /// It exists, and stays just as it is.
    Leave(ObjectHandle),
    Remove(ObjectHandle),
    /// It does not exist, and is not made.
    Omit,
}

/// What is known of the object of one row.
pub(crate) struct Facts {
    /// The object, if it is alive.
    pub live: Option<ObjectHandle>,
    /// Whether that is out of reach, as it has left the scenes concerned or is kept out of saves.
    pub is_out_of_reach: bool,
    /// Whether it has a place in what arrives.
    pub belongs: bool,
    /// Whether it is made if it is missing. It is not if the game has despawned it.
    pub is_due: bool,
}

impl Facts {
    #[inline]
    pub fn fate(self) -> Fate {
        match self.live {
            Some(object) if self.is_out_of_reach => Fate::Leave(object),
            Some(object) if self.belongs => Fate::Update(object),
            Some(object) => Fate::Remove(object),
            None if self.belongs && self.is_due => Fate::Make,
            None => Fate::Omit,
        }
    }
}

impl Fate {
    /// Whether the object gets the values that arrive.
    #[inline]
    pub fn takes_values(self) -> bool {
        matches!(self, Self::Make | Self::Update(_))
    }
}
