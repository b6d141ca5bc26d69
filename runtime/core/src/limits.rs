//! The caps that keep bad input from taking all memory or time.

/// How deep a stored value may nest. It is part of the format, and keeps decoding within a small
/// stack.
pub const VALUE_DEPTH: u32 = 256;

/// Caps on what the compiler accepts and on what a pack or a save may expand to.
///
/// ```
/// # use scenebake_core as scenebake;
/// let mut limits = scenebake::Limits::default();
/// limits.decompressed_size = 16 << 20; // for packs from strangers
/// ```
#[derive(crate::SceneValue, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in one source file.
    pub file_size: u64,
    /// Brackets open at once in a document. Each level of children takes two.
    pub nesting: u64,
    /// Prefabs placed within each other.
    pub instance_depth: u64,
    /// Flattened objects: in a whole bake, and in one entry or save that is opened.
    pub objects: u64,
    /// Bytes that one entry or save expands to, with its shared strings and lists written out.
    pub decompressed_size: u64,
    /// Bytes that a bake may need, or the objects of one entry, by an estimate that is made before they are taken.
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_size: 512 << 20,
            nesting: 2048,
            instance_depth: 256,
            objects: 12_000_000,
            decompressed_size: 512 << 20,
            memory: 3 << 30,
        }
    }
}

impl Limits {
    /// The limit with that field name, for settings given as text.
    pub fn by_name(&mut self, name: &str) -> Option<&mut u64> {
        match name.replace('-', "_").as_str() {
            "file_size" => Some(&mut self.file_size),
            "nesting" => Some(&mut self.nesting),
            "instance_depth" => Some(&mut self.instance_depth),
            "objects" => Some(&mut self.objects),
            "decompressed_size" => Some(&mut self.decompressed_size),
            "memory" => Some(&mut self.memory),
            _ => None,
        }
    }
}
