//! What packs and saves have in common: a preamble, a checksum and compressed blocks.

use twox_hash::XxHash3_64;

use crate::codec::{ReadLinks, put_varint};
use crate::{Error, Limits, Reader};

/// The newest format that this release reads.
pub const FORMAT_VERSION: u32 = 3;
/// Magic, version, checksum and length.
const PREAMBLE_SIZE: usize = 28;
/// Where the checksum starts, after the magic and the version.
const CHECKSUM_AT: usize = 12;
/// Where the checksummed bytes start.
const CHECKED_FROM: usize = 20;

/// Which of the two a file is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// A pack.
    Pack,
    /// A save.
    Save,
}

/// A file that has been verified.
pub(super) struct Unsealed<'a> {
    pub version: u32,
    pub checksum: u64,
    /// At its first block.
    pub reader: Reader<'a>,
}

impl FileKind {
    /// What the first bytes say.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        [Self::Pack, Self::Save]
            .into_iter()
            .find(|kind| bytes.starts_with(kind.magic()))
    }

    fn magic(self) -> &'static [u8; 8] {
        match self {
            Self::Pack => b"SCNBPACK",
            Self::Save => b"SCNBSAVE",
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Pack => "pack",
            Self::Save => "save",
        }
    }

    /// A whole file: the preamble, then the blocks.
    pub(super) fn seal<'a>(
        self,
        version: u32,
        blocks: impl IntoIterator<Item = &'a [u8]> + Clone,
    ) -> Vec<u8> {
        let mut file = [self.magic().as_slice(), &version.to_le_bytes(), &[0; 16]].concat();
        file.reserve(blocks.clone().into_iter().map(<[u8]>::len).sum());
        for block in blocks {
            file.extend_from_slice(block);
        }
        let length = file.len() as u64;
        file[CHECKED_FROM..PREAMBLE_SIZE].copy_from_slice(&length.to_le_bytes());
        let checksum = checksum_of(version, &file);
        file[CHECKSUM_AT..CHECKED_FROM].copy_from_slice(&checksum.to_le_bytes());
        file
    }

    /// Verifies a file.
    pub(super) fn unseal(self, file: &[u8]) -> Result<Unsealed<'_>, Error> {
        let noun = self.noun();
        match Self::of(file) {
            None => {
                return Err(Error::damaged(format_args!(
                    "this is not a scenebake {noun}"
                )));
            }
            Some(other) if other != self => {
                return Err(Error::damaged(format_args!(
                    "this is a {}, not a {noun}",
                    other.noun()
                )));
            }
            Some(_) => {}
        }
        let mut reader = Reader::new(&file[8..], ReadLinks::NONE);
        let version = u32::from_le_bytes(reader.read_array()?);
        if version > FORMAT_VERSION {
            return Err(Error::NewerFormat {
                found: version,
                supported: FORMAT_VERSION,
            });
        }
        let checksum = u64::from_le_bytes(reader.read_array()?);
        let length = u64::from_le_bytes(reader.read_array()?);
        if length != file.len() as u64 {
            return Err(Error::damaged(format_args!(
                "the {noun} should have {length} bytes, and has {}",
                file.len()
            )));
        }
        if version == 0 || checksum != checksum_of(version, file) {
            return Err(Error::damaged(format_args!(
                "the {noun}'s checksum does not match"
            )));
        }
        Ok(Unsealed {
            version,
            checksum,
            reader,
        })
    }
}

/// The version is not among the checked bytes, so it is the seed.
fn checksum_of(version: u32, file: &[u8]) -> u64 {
    XxHash3_64::oneshot_with_seed(u64::from(version - 1), &file[CHECKED_FROM..])
}

/// A block: its size, its compressed size, and an LZ4 block.
pub fn compress(bytes: &[u8]) -> Vec<u8> {
    let compressed = lz4_flex::block::compress(bytes);
    let mut block = Vec::with_capacity(compressed.len() + 10);
    put_varint(&mut block, bytes.len() as u64);
    put_varint(&mut block, compressed.len() as u64);
    block.extend(compressed);
    block
}

/// Steps over a block, and returns its size and its compressed bytes.
pub(super) fn next_block<'a>(reader: &mut Reader<'a>) -> Result<(u64, &'a [u8]), Error> {
    let size = reader.read_varint()?;
    let stored = reader.read_count()?;
    Ok((size, reader.read_bytes(stored)?))
}

/// Reads a block.
pub(super) fn decompress(reader: &mut Reader<'_>, limits: &Limits) -> Result<Vec<u8>, Error> {
    let (size, compressed) = next_block(reader)?;
    let size = match usize::try_from(size) {
        Ok(fitting) if size <= limits.decompressed_size => fitting,
        _ => return Err(Error::limit("decompressed_size", limits.decompressed_size)),
    };
    // LZ4 cannot expand more than this, so a forged size allocates nothing.
    if size / 255 > compressed.len() {
        return Err(Error::damaged("a block claims more bytes than it can hold"));
    }
    let mut bytes = vec![0; size];
    match lz4_flex::block::decompress_into(compressed, &mut bytes) {
        Ok(written) if written == size => Ok(bytes),
        _ => Err(Error::damaged("a block does not decompress")),
    }
}
