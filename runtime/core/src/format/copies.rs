//! Copies of scenes. Each is an entry of its own, which shares all but its name and its GUIDs with the original,
//! so whatever works on a scene works on a copy.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use twox_hash::XxHash3_64;

use super::Listing;
use super::pack::Decoded;

/// What stands between a scene's name and the number of a copy. No file's name has it.
const SEPARATOR: &str = "//";

/// The scene and the number in the name of a copy.
pub fn split_copy(name: &str) -> Option<(&str, u32)> {
    let (scene, number) = name.rsplit_once(SEPARATOR)?;
    Some((scene, number.parse().ok()?))
}

pub(super) struct NumberedEntry {
    pub original: u32,
    pub number: u32,
    pub listing: Listing,
    pub identity: u64,
    pub entry: Decoded,
}

/// Those of one pack that have been asked for.
#[derive(Default)]
pub(super) struct Copies {
    all: boxcar::Vec<NumberedEntry>,
    /// By original and number.
    places: Mutex<HashMap<(u32, u32), usize>>,
}

impl Copies {
    pub fn len(&self) -> usize {
        self.all.count()
    }

    /// The place of a copy, which is added if it is new. `listing` and `identity` are the original's.
    pub fn add(&self, original: u32, number: u32, listing: &Listing, identity: u64) -> usize {
        let mut places = self.places.lock().unwrap_or_else(PoisonError::into_inner);
        *places.entry((original, number)).or_insert_with(|| {
            self.all.push(NumberedEntry {
                original,
                number,
                listing: Listing {
                    name: format!("{}{SEPARATOR}{number}", listing.name),
                    ..listing.clone()
                },
                identity: XxHash3_64::oneshot_with_seed(identity, &number.to_le_bytes()),
                entry: Decoded::new(),
            })
        })
    }
}

impl std::ops::Index<usize> for Copies {
    type Output = NumberedEntry;

    fn index(&self, place: usize) -> &NumberedEntry {
        &self.all[place]
    }
}
