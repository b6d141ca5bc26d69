//! The words by which an importer marks a value that is not written for its type, such as a custom
//! property of Blender's. They mean nothing in a file that an author has written.

use super::{Kind, Node};

/// Stands around a value, or around a component's name and value.
pub const PLAIN: &str = "__Plain";
/// The same for one that may be another tool's. If it names no component or parameter, it is left out
/// with a warning.
pub const LOOSE: &str = "__Loose";
/// The same for an argument or a component that is left out in silence if nothing has its name.
pub const OFFERED: &str = "__Offered";
/// Stands around a key in `args` that is the name of a level's field, and the class of its value. It finds a parameter
/// without regard to case and underscores.
pub const FIELD: &str = "__Field";
/// Stands around a key in `args` that need not be a parameter's name.
pub const MAYBE: &str = "__Maybe";
/// Starts an id that names a node of the imported file, and ends in `#` and that node's number.
pub const PICKED: &str = "(picked) ";

impl Node<'_> {
    /// Whether it is a [`PLAIN`], a [`LOOSE`] or an [`OFFERED`].
    pub fn is_plain(self) -> bool {
        self.kind() == Kind::Tuple && matches!(self.name(), PLAIN | LOOSE | OFFERED)
    }
}

/// What counts of a name from a level editor.
pub fn letters_of(name: &str) -> impl Iterator<Item = char> {
    name.chars()
        .filter(|&letter| letter != '_')
        .flat_map(char::to_lowercase)
}
