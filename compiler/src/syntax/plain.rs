//! The words by which an importer marks a value that is not written for its type, such as a custom
//! property of Blender's. They mean nothing in a file that an author has written.

use super::{Kind, Node};

/// Stands around a value, or around a component's name and value.
pub const PLAIN: &str = "__Plain";
/// The same for one that may be another tool's. If it names no component or parameter, it is left out
/// with a warning.
pub const LOOSE: &str = "__Loose";
/// Stands around a key in `args` that need not be a parameter's name.
pub const MAYBE: &str = "__Maybe";
/// Starts an id that names a node of the imported file, and ends in `#` and that node's number.
pub const PICKED: &str = "(picked) ";

impl Node<'_> {
    /// Whether it is a [`PLAIN`] or a [`LOOSE`].
    pub fn is_plain(self) -> bool {
        self.kind() == Kind::Tuple && matches!(self.name(), PLAIN | LOOSE)
    }
}
