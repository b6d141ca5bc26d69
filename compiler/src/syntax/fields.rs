//! The fields that documents and their objects have.

use scenebake_core::format::OwnField;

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
    Mixins,
    Args,
    Overrides,
    AddComponents,
    RemoveComponents,
    Attach,
    At,
    Before,
    With,
}

/// In the order of [`Field`].
pub const FIELDS: [&str; 23] = [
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
    "mixins",
    "args",
    "overrides",
    "add_components",
    "remove_components",
    "attach",
    "at",
    "before",
    "with",
];

/// The fields of `Scene(…)`. The last has its objects.
pub const SCENE_HEADER: [&str; 5] = ["id", "layers", "extern_keys", "resources", "objects"];

/// The fields of `Prefab(…)`. The last has its objects.
pub const PREFAB_HEADER: [&str; 5] = ["id", "params", "properties", "mixin", "root"];

/// The fields of `Data(…)`.
pub const DATA_HEADER: [&str; 3] = ["id", "base", "value"];

/// The fields of the `Amend` of a scene.
pub const SCENE_AMEND: [&str; 7] = [
    "of",
    "when",
    "layers",
    "extern_keys",
    "resources",
    "objects",
    "overrides",
];

/// The fields of the `Amend` of data, or of a constant.
pub const VALUE_AMEND: [&str; 3] = ["of", "when", "value"];

/// The fields of the `Amend` of a prefab. They are those of an object, with `of` for `prefab` and `when` for `at`.
pub const PREFAB_AMEND: [&str; Field::At as usize + 1] = {
    let mut names = *FIELDS.first_chunk().expect("`at` is a field");
    (names[Field::Prefab as usize], names[Field::At as usize]) = ("of", "when");
    names
};

/// The fields of `Repeat(…)`.
pub const REPEAT_FIELDS: [&str; 6] = ["id", "count", "step", "seed", "jitter", "of"];

impl Field {
    /// Those that a patch replaces whole.
    pub const PLAIN: [Self; 11] = [
        Self::Name,
        Self::Key,
        Self::Tag,
        Self::Layer,
        Self::Active,
        Self::Persistent,
        Self::Part,
        Self::Position,
        Self::Rotation,
        Self::Scale,
        Self::Attach,
    ];

    /// As documents write it.
    pub fn name(self) -> &'static str {
        FIELDS[self as usize]
    }
}

impl From<OwnField> for Field {
    fn from(field: OwnField) -> Self {
        match field {
            OwnField::Key => Self::Key,
            OwnField::Tag => Self::Tag,
            OwnField::Layer => Self::Layer,
            OwnField::Active => Self::Active,
            OwnField::Position => Self::Position,
            OwnField::Rotation => Self::Rotation,
            OwnField::Scale => Self::Scale,
        }
    }
}
