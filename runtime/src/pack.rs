//! An opened pack, with its components bound to the game's types.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use scenebake_core::codec::PrefabName;
use scenebake_core::format::{Entry, PackFile};
use scenebake_core::schema::{Schema, difference_in_layout};

use crate::registry::{self, Registration};
use crate::reload::Newest;
use crate::{Error, Limits, PrefabRef, TypeIndex};

/// Baked prefabs and scenes. Opening verifies the checksum; an entry is decoded when it is first
/// used.
///
/// Clones share the data, and can go to other threads.
#[derive(Clone)]
pub struct Pack(Arc<Shared>);

type Bindings = Vec<Option<&'static Registration>>;

/// Finds a reflected component by its full path.
type FindReflected<'a> = &'a dyn Fn(&str) -> Option<&'static Registration>;

struct Shared {
    file: PackFile,
    /// The game's type for each component in the schema.
    bindings: OnceLock<Bindings>,
    /// Set if it was baked by the running game, or built into one that bakes.
    newest: OnceLock<&'static Newest>,
}

impl Pack {
    /// Opens a pack in memory, such as an `include_bytes!` or a `Vec<u8>`.
    pub fn from_bytes(bytes: impl Into<Cow<'static, [u8]>>) -> Result<Self, Error> {
        Self::with_limits(bytes, Limits::default())
    }

    /// Reads a pack file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::from_bytes(std::fs::read(path).map_err(|cause| Error::io(path, cause))?)
    }

    /// Like [`from_bytes`](Self::from_bytes), with other limits than the default ones.
    pub fn with_limits(
        bytes: impl Into<Cow<'static, [u8]>>,
        limits: Limits,
    ) -> Result<Self, Error> {
        Ok(Self(Arc::new(Shared {
            file: PackFile::open(bytes, limits)?,
            bindings: OnceLock::new(),
            newest: OnceLock::new(),
        })))
    }

    /// The name it was baked with: by default that of the Cargo package.
    pub fn name(&self) -> &str {
        self.file().name()
    }

    /// The names of its prefabs and scenes, sorted.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = &str> {
        self.file()
            .listings()
            .iter()
            .map(|listing| listing.name.as_str())
    }

    /// The prefab or scene with an asset name, such as `"prefabs/turret"`.
    pub fn find(&self, name: &str) -> Option<PrefabRef> {
        self.file().find(name)
    }

    /// The asset name of one of its prefabs or scenes.
    pub fn name_of(&self, prefab: PrefabRef) -> Option<&str> {
        self.file().name_of(prefab)
    }

    /// Its contents, for an adapter of the same version.
    #[doc(hidden)]
    #[inline]
    pub fn file(&self) -> &PackFile {
        &self.0.file
    }

    /// The last good bake of its sources, if the game follows those.
    #[doc(hidden)]
    pub fn newest(&self) -> Option<Pack> {
        self.0.newest.get().map(|newest| newest.get())
    }

    #[cfg(feature = "dev")]
    pub(crate) fn be_followed_by(&self, newest: &'static Newest) {
        self.0.newest.get_or_init(|| newest);
    }

    #[inline]
    pub(crate) fn listed(&self, index: u32) -> Listed<'_> {
        Listed { pack: self, index }
    }

    /// Finds the game's type for each component. Fails if any was baked for another definition.
    pub(crate) fn bind(&self, find_reflected: FindReflected<'_>) -> Result<(), Error> {
        // A reflected type that one world knows, another may not.
        if self.is_bound() && !self.file().schema().has_reflected() {
            return Ok(());
        }
        let bindings = bind_all(self.file(), find_reflected)?;
        self.0.bindings.get_or_init(|| bindings);
        Ok(())
    }

    pub(crate) fn is_bound(&self) -> bool {
        self.0.bindings.get().is_some()
    }

    /// The game's component for each type in the schema that is one.
    #[inline]
    pub(crate) fn bindings(&self) -> &[Option<&'static Registration>] {
        self.0
            .bindings
            .get()
            .expect("a pack is bound before it is used")
    }
}

impl fmt::Debug for Pack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pack")
            .field("name", &self.name())
            .field("entries", &self.entries().len())
            .finish()
    }
}

/// Packs are equal when their bytes are.
impl PartialEq for Pack {
    fn eq(&self, other: &Self) -> bool {
        self.file().checksum() == other.file().checksum()
    }
}

/// One entry of a pack, which may not be decoded yet.
#[derive(Clone, Copy)]
pub(crate) struct Listed<'a> {
    pub pack: &'a Pack,
    pub index: u32,
}

impl<'a> Listed<'a> {
    #[inline]
    pub fn reference(self) -> PrefabRef {
        self.pack.file().reference(self.index)
    }

    pub fn name(self) -> &'a str {
        &self.pack.file().listing(self.index).name
    }

    #[inline]
    pub fn is_scene(self) -> bool {
        self.pack.file().listing(self.index).is_scene()
    }

    pub fn lasting_name(self) -> PrefabName {
        self.pack.file().lasting_name(self.index)
    }

    #[inline]
    pub fn entry(self) -> Result<&'a Arc<Entry>, Error> {
        self.pack.file().entry(self.index)
    }

    pub fn expect_scene(self) -> Result<(), Error> {
        if self.is_scene() {
            return Ok(());
        }
        let name = self.name();
        Err(Error::UnknownAsset(format!(
            "a scene `{name}`: it is a prefab"
        )))
    }

    /// Fails if it lacks a label that the caller's code expects.
    pub fn expect_labels(self, labels: &[&str]) -> Result<(), Error> {
        let entry = self.entry()?;
        for &label in labels {
            // In the edit loop the code is often behind, and the game has been told so.
            if entry.labelled(label).is_none() && self.pack.newest().is_none() {
                return Err(Error::unknown_label(entry.name.clone(), label.to_owned()));
            }
        }
        Ok(())
    }
}

/// How a prefab or a scene is named.
#[derive(Clone, Copy)]
pub enum AssetId<'a> {
    /// By its place in one pack.
    Reference(PrefabRef),
    /// By its asset name, in any pack.
    Name(&'a str),
    /// By a pack's name and its asset name.
    InPack(&'a str, &'a str),
}

impl AssetId<'_> {
    pub(crate) fn find_in(self, pack: &Pack) -> Option<Listed<'_>> {
        let prefab = match self {
            Self::Reference(prefab) if pack.name_of(prefab).is_some() => prefab,
            Self::Name(name) => pack.find(name)?,
            Self::InPack(pack_name, name) if pack.name() == pack_name => pack.find(name)?,
            Self::Reference(_) | Self::InPack(..) => return None,
        };
        Some(pack.listed(prefab.index))
    }

    pub(crate) fn unknown(self) -> Error {
        Error::UnknownAsset(match self {
            Self::Reference(_) => "the prefab that this `PrefabRef` names".to_owned(),
            Self::Name(name) => format!("`{name}`"),
            Self::InPack(pack, name) => format!("`{name}` of the pack `{pack}`"),
        })
    }
}

fn bind_all(file: &PackFile, find_reflected: FindReflected<'_>) -> Result<Bindings, Error> {
    let schema = file.schema();
    let mut bindings = vec![None; schema.types.len()];
    for &ty in file.components() {
        let component = match schema.reflected_path(ty) {
            Some(path) => find_reflected(path).ok_or_else(|| unregistered(path))?,
            None => bind(schema, ty)?,
        };
        bindings[ty.0 as usize] = Some(component);
    }
    Ok(bindings)
}

/// The error for a reflected type that a world does not know.
pub fn unregistered(path: &str) -> Error {
    let home = path.split("::").next().unwrap_or(path);
    let problem = format!(
        "this world has not registered that reflected type; register it with `app.register_type::<…>()`, or in \
         a Bevy world have the Cargo feature or dependency `{home}` turned on and its plugin added"
    );
    Error::type_mismatch(path.to_owned(), problem)
}

/// The one component of the game that has a baked type's name and definition.
fn bind(schema: &Schema, ty: TypeIndex) -> Result<&'static Registration, Error> {
    let name = schema.spell(ty);
    let differs = |component: &Registration| {
        let (game, current) = component.schema();
        difference_in_layout(schema, ty, game, current)
    };
    let candidates = registry::named(&name);
    let mut same = candidates
        .iter()
        .filter(|component| differs(component).is_none());
    let difference = match (same.next(), same.next()) {
        (Some(only), None) => return Ok(only),
        (Some(a), Some(b)) => {
            format!(
                "it could be `{}` or `{}`; give one a `#[bake(name = \"…\")]`",
                a.path(),
                b.path()
            )
        }
        (None, _) => {
            let closest = candidates.first().and_then(|component| differs(component));
            closest.unwrap_or_else(|| "the game has no component of that name".to_owned())
        }
    };
    Err(Error::type_mismatch(name, difference))
}
