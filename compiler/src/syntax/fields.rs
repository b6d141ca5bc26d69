//! The fields that documents and their objects have.

/// The fields of an object or an override.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Id,
    Name,
    Key,
    Tag,
    Layer,
    Active,
    Persistent,
    Part,
    Position,
    Rotation,
    Scale,
    Components,
    Children,
    Prefab,
    Args,
    Overrides,
    AddComponents,
    RemoveComponents,
    Attach,
    At,
}

/// In the order of [`Field`].
pub const FIELDS: [&str; 20] = [
    "id",
    "name",
    "key",
    "tag",
    "layer",
    "active",
    "persistent",
    "part",
    "position",
    "rotation",
    "scale",
    "components",
    "children",
    "prefab",
    "args",
    "overrides",
    "add_components",
    "remove_components",
    "attach",
    "at",
];

/// The fields of `Scene(…)`. The last has its objects.
pub const SCENE_HEADER: [&str; 4] = ["id", "layers", "extern_keys", "objects"];

/// The fields of `Prefab(…)`. The last has its objects.
pub const PREFAB_HEADER: [&str; 4] = ["id", "params", "properties", "root"];

impl Field {
    /// As documents write it.
    pub fn name(self) -> &'static str {
        FIELDS[self as usize]
    }
}
