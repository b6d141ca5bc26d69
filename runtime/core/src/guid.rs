//! Identities that are the same on every machine. The hashes here are part of the pack format.

use std::fmt;

use twox_hash::XxHash3_128;

/// The identity of an object, which outlives the process: saves and hot reloads match objects by
/// it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Guid(pub(crate) [u8; 16]);

impl Guid {
    /// Reads a UUID with hyphens, in any letter case, with or without braces.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text
            .strip_prefix('{')
            .and_then(|inner| inner.strip_suffix('}'))
            .unwrap_or(text);
        if text.len() != 36 {
            return None;
        }
        // A `build.rs` runs this unoptimised, for each object that an editor has written.
        let (bytes, mut number, mut position) = (text.as_bytes(), 0u128, 0);
        while position < bytes.len() {
            match (position, bytes[position]) {
                (8 | 13 | 18 | 23, b'-') => {}
                (8 | 13 | 18 | 23, _) => return None,
                (_, digit @ b'0'..=b'9') => number = number << 4 | (digit - b'0') as u128,
                (_, letter @ (b'a'..=b'f' | b'A'..=b'F')) => {
                    number = number << 4 | ((letter | 0x20) - b'a' + 10) as u128;
                }
                _ => return None,
            }
            position += 1;
        }
        Some(Self(number.to_be_bytes()))
    }

    /// The GUID with these bytes, in the order in which it is written.
    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// Its bytes, in the order in which it is written.
    pub const fn to_bytes(self) -> [u8; 16] {
        self.0
    }

    /// Mixes `inner` into this one. The order matters.
    #[doc(hidden)]
    pub fn join(self, inner: Guid) -> Guid {
        let mut both = [0; 32];
        both[..16].copy_from_slice(&self.0);
        both[16..].copy_from_slice(&inner.0);
        Self::hash(0, &both)
    }

    /// A GUID that differs for any other bytes.
    #[doc(hidden)]
    pub fn of_bytes(bytes: &[u8]) -> Guid {
        Self::hash(0, bytes)
    }

    /// The GUID that a document's name stands for.
    #[doc(hidden)]
    pub fn of_document(name: &str) -> Guid {
        Self::hash(1, name.as_bytes())
    }

    /// What a label adds to a GUID.
    #[doc(hidden)]
    pub fn of_label(label: &str) -> Guid {
        Self::hash(2, label.as_bytes())
    }

    /// What an object's name adds to a GUID. `rank` tells apart siblings of one name.
    #[doc(hidden)]
    pub fn of_name(name: &str, rank: u32) -> Guid {
        Self::hash(3 + u64::from(rank), name.as_bytes())
    }

    /// `kind` keeps equal bytes with different meanings apart.
    fn hash(kind: u64, bytes: &[u8]) -> Guid {
        Self(XxHash3_128::oneshot_with_seed(kind, bytes).to_be_bytes())
    }
}

impl fmt::Display for Guid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, byte) in self.0.iter().enumerate() {
            if matches!(position, 4 | 6 | 8 | 10) {
                f.write_str("-")?;
            }
            write!(f, "{byte:02x}")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Guid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
