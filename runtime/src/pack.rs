//! An opened pack, with its components bound to the game's types.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use scenebake_core::codec::PrefabName;
use scenebake_core::format::{Entry, EntryKind, PackFile};
use scenebake_core::schema::{Schema, difference_in_layout};

use crate::registry::{self, Registration};
use crate::reload::Newest;
use crate::value_types::{self, ValueType};
use crate::{Error, Limits, PrefabRef, TypeIndex};

/// Baked prefabs, scenes and data. Opening verifies the checksum; an entry is decoded when it is first
/// used.
///
/// Clones share the data, and can go to other threads.
#[derive(Clone)]
pub struct Pack(Arc<Shared>);

/// The game's type for each in a schema that is a component, and for each that is a resource.
struct Bindings {
    components: Vec<Option<&'static Registration>>,
    resources: Vec<(TypeIndex, &'static Registration)>,
}

/// Finds a reflected component by its full path.
type FindReflected<'a> = &'a dyn Fn(&str) -> Option<&'static Registration>;

struct Shared {
    file: PackFile,
    bindings: OnceLock<Bindings>,
    /// Set if it was baked by the running game, or built into one that bakes.
    newest: OnceLock<&'static Newest>,
    /// Set if the running game has baked it with mods.
    rebake: OnceLock<Rebake>,
}

/// Bakes a pack again, from the sources as they are by then.
pub(crate) type Rebake = Arc<dyn Fn() -> Result<Pack, Error> + Send + Sync>;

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
            rebake: OnceLock::new(),
        })))
    }

    /// The name it was baked with: by default that of the Cargo package.
    pub fn name(&self) -> &str {
        self.file().name()
    }

    /// The name and the version of each mod that it was baked with, in the order in which they apply.
    pub fn mods(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.file()
            .mods()
            .iter()
            .map(|(name, version)| (name.as_str(), version.as_str()))
    }

    /// The names of its prefabs, scenes and data, sorted.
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

    pub(crate) fn rebake(&self) -> &OnceLock<Rebake> {
        &self.0.rebake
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
        &self.bound().components
    }

    /// The game's type for one of the schema's that scenes set as a resource.
    pub(crate) fn resource_type(&self, ty: TypeIndex) -> Option<&'static Registration> {
        Some(
            self.bound()
                .resources
                .iter()
                .find(|&&(baked, _)| baked == ty)?
                .1,
        )
    }

    #[inline]
    fn bound(&self) -> &Bindings {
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

    /// What an entry must still be in another bake to stand for this one: its kind, and for data its type.
    pub fn sort(self) -> (EntryKind, Option<String>) {
        let (file, listing) = (self.pack.file(), self.pack.file().listing(self.index));
        let kind = if listing.kind == EntryKind::With {
            EntryKind::Prefab
        } else {
            listing.kind
        };
        (kind, listing.data_type().map(|ty| file.schema().spell(ty)))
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

    /// Fails unless it has objects that can be made.
    #[inline]
    pub fn expect_objects(self) -> Result<(), Error> {
        let what = match self.pack.file().listing(self.index).kind {
            EntryKind::Data => "data",
            EntryKind::Mixin => "a mixin",
            _ => return Ok(()),
        };
        Err(Error::UnknownAsset(format!(
            "a prefab or a scene `{}`: it is {what}",
            self.name()
        )))
    }

    /// Fails if it lacks a label that the caller's code expects.
    pub fn expect_labels(self, labels: &[&str]) -> Result<(), Error> {
        let entry = self.entry()?;
        for &label in labels {
            // In the edit loop the code is often behind, and the game has been told so. A mod can remove only what the
            // game's own code does not name.
            if entry.labelled(label).is_none()
                && self.pack.newest().is_none()
                && self.pack.mods().len() == 0
            {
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
    /// As the copy of a scene that has a number.
    Copy(&'a dyn Named, u32),
}

/// What has an [`AssetId`].
pub trait Named {
    fn id(&self) -> AssetId<'_>;
}

impl<S: crate::Spawnable> Named for S {
    fn id(&self) -> AssetId<'_> {
        self.asset()
    }
}

impl AssetId<'_> {
    pub(crate) fn find_in(self, pack: &Pack) -> Option<Listed<'_>> {
        let index = match self {
            Self::Reference(prefab) => pack.file().index_of(prefab)?,
            Self::Name(name) => pack.find(name)?.index,
            Self::InPack(pack_name, name) if pack.name() == pack_name => pack.find(name)?.index,
            Self::InPack(..) => return None,
            Self::Copy(scene, number) => {
                pack.file().copy(scene.id().find_in(pack)?.index, number)?
            }
        };
        Some(pack.listed(index))
    }

    pub(crate) fn unknown(self) -> Error {
        Error::UnknownAsset(self.describe())
    }

    fn describe(self) -> String {
        match self {
            Self::Copy(scene, _) => format!("{} as a scene to copy", scene.id().describe()),
            Self::Reference(_) => "the prefab that this `PrefabRef` names".to_owned(),
            Self::Name(name) => format!("`{name}`"),
            Self::InPack(pack, name) => format!("`{name}` of the pack `{pack}`"),
        }
    }
}

fn bind_all(file: &PackFile, find_reflected: FindReflected<'_>) -> Result<Bindings, Error> {
    let schema = file.schema();
    let reflected = |path| find_reflected(path).ok_or_else(|| unregistered(path));
    let mut bindings = Bindings {
        components: vec![None; schema.types.len()],
        resources: Vec::new(),
    };
    for &ty in file.components() {
        let component = match schema.reflected_path(ty) {
            Some(path) => reflected(path)?,
            None => bind(
                schema,
                ty,
                registry::named(&schema.spell(ty)),
                |&component| component,
                "component",
            )?,
        };
        bindings.components[ty.0 as usize] = Some(component);
    }
    for &ty in file.resources() {
        let resource = match schema.reflected_path(ty) {
            Some(path) => reflected(path)?,
            None => &bind_value(schema, ty)?.registration,
        };
        bindings.resources.push((ty, resource));
    }
    Ok(bindings)
}

/// The game's type for that of a resource or of data, which is not reflected.
pub(crate) fn bind_value(schema: &Schema, ty: TypeIndex) -> Result<&'static ValueType, Error> {
    bind(
        schema,
        ty,
        value_types::named(&schema.spell(ty)),
        |value| &value.registration,
        "derived type",
    )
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

/// The one of the game's types with a baked type's name that has its definition too.
fn bind<T>(
    schema: &Schema,
    ty: TypeIndex,
    namesakes: &'static [T],
    registration: impl Fn(&T) -> &Registration,
    noun: &str,
) -> Result<&'static T, Error> {
    let differs = |candidate: &T| {
        let (game, current) = registration(candidate).schema();
        difference_in_layout(schema, ty, game, current)
    };
    let mut same = namesakes
        .iter()
        .filter(|candidate| differs(candidate).is_none());
    let difference = match (same.next(), same.next()) {
        (Some(only), None) => return Ok(only),
        (Some(a), Some(b)) => {
            format!(
                "it could be `{}` or `{}`; give one a `#[bake(name = \"…\")]`",
                registration(a).path(),
                registration(b).path()
            )
        }
        (None, _) => namesakes
            .first()
            .and_then(differs)
            .unwrap_or_else(|| format!("the game has no {noun} of that name")),
    };
    Err(Error::type_mismatch(schema.spell(ty), difference))
}
