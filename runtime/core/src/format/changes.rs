//! What a save knows of the sources of its objects, and of how the game has changed those.

use std::ops::{BitOr, BitOrAssign};

use crate::codec::PrefabName;
use crate::{Guid, Transform, Value};

/// Some of the things about an object, beside its components, that can change on their own. The
/// bits are part of the save format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aspects(pub(super) u16);

#[allow(missing_docs, reason = "each is named after the field")]
impl Aspects {
    pub const NONE: Self = Self(0);
    pub const POSITION: Self = Self(1);
    pub const ROTATION: Self = Self(1 << 1);
    pub const SCALE: Self = Self(1 << 2);
    pub const PARENT: Self = Self(1 << 3);
    /// Its place among its siblings.
    pub const ORDER: Self = Self(1 << 4);
    pub const SCENE: Self = Self(1 << 5);
    pub const NAME: Self = Self(1 << 6);
    pub const KEY: Self = Self(1 << 7);
    pub const TAG: Self = Self(1 << 8);
    pub const LAYER: Self = Self(1 << 9);
    pub const ACTIVE: Self = Self(1 << 10);
    pub const PERSISTENT: Self = Self(1 << 11);
    pub const PART: Self = Self(1 << 12);

    /// The position, the rotation and the scale.
    pub const TRANSFORM: Self = Self(0b111);
    /// The key, the tag, the layer and the flags.
    pub const FIELDS: Self = Self(0b11_1111 << 7);
    pub const ALL: Self = Self((1 << 13) - 1);

    /// Whether it has any of `others`.
    pub fn has(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }

    /// Those that `others` has too.
    pub fn shared_with(self, others: Self) -> Self {
        Self(self.0 & others.0)
    }

    /// Those that `others` lacks.
    pub const fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    /// These, or none unless `condition` holds.
    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Aspects {
    type Output = Self;

    fn bitor(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }
}

impl BitOrAssign for Aspects {
    fn bitor_assign(&mut self, others: Self) {
        self.0 |= others.0;
    }
}

/// A scene that was loaded, or a prefab that the game spawned, of which a save has objects.
#[derive(Clone)]
pub struct SavedOrigin {
    /// The scene or the prefab.
    pub source: PrefabName,
    /// The GUID of a spawned prefab's root.
    pub root: Option<Guid>,
    /// Of a scene that was still loaded: one of the head's scenes.
    pub scene: Option<u32>,
    /// Whether the save speaks for all its objects, rather than for some that have outlived it.
    pub is_whole: bool,
    /// Its objects that the game had despawned, or taken out of the saved scenes.
    pub despawned: Vec<Guid>,
    /// The topmost of those that have no `id`.
    pub unpinned: Vec<Unpinned>,
}

/// What a save knows of the game's past, beside its origins and their objects. The first two
/// formats have none of it.
#[derive(Default)]
pub struct History {
    /// The name and the version of each mod that was on.
    pub mods: Vec<(String, String)>,
    /// The layers that its scenes listed, and that were not loaded. Any other is new. `None` if the
    /// save does not say.
    pub absent_layers: Option<Vec<PrefabName>>,
    /// The scenes that were loaded under an object.
    pub nested_scenes: Vec<NestedScene>,
    /// The origins that are spawns of a `With`.
    pub variants: Vec<SavedVariant>,
    /// The name of each `With` that their prefabs had.
    pub variant_names: Vec<String>,
    /// In a save of scenes: their persistent objects that no longer existed.
    pub dead_persistent: Vec<Guid>,
    /// The targets of references that are in other scenes, and so are waited for if they are missing.
    pub awaited: Vec<Guid>,
    /// What hooks have spawned for the saved objects.
    pub hook_spawns: Vec<HookSpawns>,
    /// An engine's relationships whose lists were not in scene order: the name of the members'
    /// component, and the members.
    pub relationships: Vec<(String, Vec<Guid>)>,
    /// The scenes that were unloaded and remembered.
    pub remembered: Vec<RememberedScenes>,
}

/// What the hooks of one object have spawned of one prefab.
pub struct HookSpawns {
    /// That object.
    pub maker: Guid,
    /// The prefab's identity. Objects that come from no prefab have the default GUID.
    pub kind: Guid,
    /// Those that still existed, each with how many had been spawned before it.
    pub objects: Vec<(u32, Guid)>,
}

/// A save of scenes, inside the save of a whole world.
pub struct RememberedScenes {
    /// Its file.
    pub file: Vec<u8>,
    /// The numbers of those of its scenes that have not come back.
    pub scenes: Vec<u32>,
}

/// An asset that the game has made or changed.
pub struct SavedAsset {
    /// What handles call it: an [`AssetSource`](crate::assets::AssetSource) as data.
    pub source: Value,
    /// The path of its type.
    pub type_path: String,
    /// Its fields.
    pub content: Value,
}

/// A scene that was loaded under an object.
#[derive(Clone, Copy)]
pub struct NestedScene {
    /// One of the head's scenes.
    pub scene: u32,
    /// That object.
    pub parent: Guid,
    /// Where the scene was, as seen from it.
    pub frame: Transform,
}

/// A spawn of a `With`, which comes from that one's prefab if the `With` is gone.
pub struct SavedVariant {
    /// One of the head's origins.
    pub origin: u32,
    /// The prefab.
    pub base: PrefabName,
    /// What the `With` joined to the GUIDs that its members have in the prefab.
    pub identity: Guid,
}

/// A despawned object whose GUID comes from its name and its place.
#[derive(Clone)]
pub struct Unpinned {
    /// Its GUID.
    pub guid: Guid,
    /// Its name.
    pub name: String,
    /// How it stood among its namesakes.
    pub likeness: Likeness,
}

/// What tells whether a GUID that comes from a name still means the same object.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Likeness {
    /// How many children of its parent have its name in the source.
    pub namesakes: u32,
    /// A hash of its transform in the source. A save may have 0 if it holds that very transform.
    pub mark: u32,
}

/// What the game did to an object that has an origin. The rest follows the source.
#[derive(Default)]
pub struct Changes {
    /// One of the head's origins. The first format does not say.
    pub origin: Option<u32>,
    /// What it changed, beside the components.
    pub aspects: Aspects,
    /// The types of which the object has fewer than its source gave it.
    pub removed: Vec<String>,
    /// In a save of changes: what the values of its row are, in order.
    pub components: Vec<ChangedComponent>,
    /// The first format does not say.
    pub likeness: Option<Likeness>,
}

impl Changes {
    /// Whether the object is as its source had it.
    pub fn is_empty(&self) -> bool {
        self.aspects == Aspects::NONE && self.removed.is_empty() && self.components.is_empty()
    }
}

/// A component that the game has changed or added.
#[derive(Clone, Copy)]
pub struct ChangedComponent {
    /// Which of the object's components of its type it is.
    pub nth: u32,
    /// Whether the source's value goes before the game's. An added one has none.
    pub has_base: bool,
}
