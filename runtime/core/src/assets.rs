//! An engine's handle to an asset, as documents, packs and saves hold it.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::schema::{Definition, Type};
use crate::{Guid, SceneValue, SchemaBuilder, TypeIndex, Value};

/// What the path of each handle's type starts with.
pub const HANDLE_PATH: &str = "bevy_asset::handle::Handle<";

/// Where an asset comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum AssetSource {
    /// A file, perhaps with a `source://` and a `#label`.
    Path(String),
    /// One that the engine knows by a constant.
    Uuid(Guid),
    /// One that a document writes out.
    Inline {
        /// The type of the value: the asset's own, or one that it is made from.
        type_path: String,
        /// What is written.
        value: Value,
    },
    /// One that the game made. A save holds its content under this token, if reflection can see that.
    Made(Guid),
}

impl AssetSource {
    /// The variants of a handle's type.
    pub fn definition(name: &str, schema: &mut SchemaBuilder) -> Definition {
        let text = String::describe(schema);
        let guid = Guid::describe(schema);
        let any = schema.intern(Type::Any);
        Self::definition_with(name, text, guid, any)
    }

    /// Like [`definition`](Self::definition), from the types of its parts.
    pub fn definition_with(
        name: &str,
        text: TypeIndex,
        guid: TypeIndex,
        any: TypeIndex,
    ) -> Definition {
        Definition::choice(
            name,
            &[
                ("Path", &[text]),
                ("Uuid", &[guid]),
                ("Inline", &[text, any]),
                ("Made", &[guid]),
            ],
        )
    }

    /// As a value of a handle's type.
    pub fn to_value(&self) -> Value {
        let (variant, content) = match self {
            Self::Path(path) => ("Path", path.as_str().into()),
            Self::Uuid(uuid) => ("Uuid", uuid.to_string().into()),
            Self::Inline { type_path, value } => (
                "Inline",
                Value::List(vec![type_path.as_str().into(), value.clone()]),
            ),
            Self::Made(token) => ("Made", token.to_string().into()),
        };
        Value::Variant(variant.to_owned(), Box::new(content))
    }

    /// The inverse of [`to_value`](Self::to_value).
    pub fn from_value(value: &Value) -> Option<Self> {
        let Value::Variant(variant, content) = value else {
            return None;
        };
        match (variant.as_str(), &**content) {
            ("Path", Value::String(path)) => Some(Self::Path(path.clone())),
            ("Uuid", Value::String(uuid)) => Guid::parse(uuid).map(Self::Uuid),
            ("Made", Value::String(token)) => Guid::parse(token).map(Self::Made),
            ("Inline", Value::List(parts)) => match &parts[..] {
                [Value::String(type_path), value] => Some(Self::Inline {
                    type_path: type_path.clone(),
                    value: value.clone(),
                }),
                _ => None,
            },
            _ => None,
        }
    }

    /// Visits the token of each asset in a value that the game made.
    pub fn each_token_in(value: &Value, visit: &mut dyn FnMut(Guid)) {
        match value {
            Value::Variant(name, _)
                if name == "Made"
                    && let Some(Self::Made(token)) = Self::from_value(value) =>
            {
                visit(token);
            }
            Value::Some(inner) | Value::Variant(_, inner) => Self::each_token_in(inner, visit),
            Value::List(items) => items
                .iter()
                .for_each(|item| Self::each_token_in(item, visit)),
            Value::Map(pairs) => pairs
                .iter()
                .for_each(|(_, item)| Self::each_token_in(item, visit)),
            Value::Struct(fields) => fields
                .iter()
                .for_each(|(_, field)| Self::each_token_in(field, visit)),
            _ => {}
        }
    }

    /// As a field loads it: a data texture is linear unless it says otherwise.
    pub fn in_field(self, field: &str) -> Self {
        // A model's own textures are loaded as its materials use them, and these formats are linear anyway.
        let has_settings = |path: &str| {
            split_label(path).1.is_none()
                && !path.contains("://")
                && !path.ends_with(".hdr")
                && !path.ends_with(".exr")
        };
        let mut fields = match &self {
            _ if !DATA_TEXTURES.contains(&field) => return self,
            Self::Path(path) if has_settings(path) => {
                vec![("path".to_owned(), path.as_str().into())]
            }
            Self::Inline {
                type_path,
                value: value @ Value::Struct(fields),
            } if type_path == IMAGE_PATH && value.field("srgb").is_none() => fields.clone(),
            _ => return self,
        };
        fields.push(("srgb".to_owned(), Value::Some(Value::Bool(false).into())));
        Self::Inline {
            type_path: IMAGE_PATH.to_owned(),
            value: Value::Struct(fields),
        }
    }

    /// Whether it names an asset that the game made, and that no longer exists.
    pub fn is_gone(&self) -> bool {
        matches!(self, Self::Made(token) if made_asset(*token).is_none())
    }
}

/// The path of the type that names an image's file together with how to load it.
pub const IMAGE_PATH: &str = "scenebake_bevy::images::Image";

/// The fields of Bevy's materials and decals whose images hold numbers, and no colours.
const DATA_TEXTURES: [&str; 12] = [
    "anisotropy_texture",
    "clearcoat_normal_texture",
    "clearcoat_roughness_texture",
    "clearcoat_texture",
    "depth_map",
    "diffuse_transmission_texture",
    "metallic_roughness_texture",
    "normal_map_texture",
    "occlusion_texture",
    "specular_texture",
    "specular_transmission_texture",
    "thickness_texture",
];

/// The value of such a field with its image loaded as linear. `None` if that changes nothing.
pub fn linear_texture(field: &str, value: &Value) -> Option<Value> {
    match value {
        Value::Some(handle) if DATA_TEXTURES.contains(&field) => Some(Value::Some(
            AssetSource::from_value(handle)?
                .in_field(field)
                .to_value()
                .into(),
        )),
        _ => None,
    }
}

/// What an engine's handles to one asset share.
pub type SharedAsset = Arc<dyn Any + Send + Sync>;

/// The world that values are decoded for, which loads and makes their assets.
pub trait AssetLinks {
    /// The asset of a type that a [`Path`](AssetSource::Path) or an
    /// [`Inline`](AssetSource::Inline) stands for, or why there is none.
    fn asset(&self, asset_type: TypeId, source: &AssetSource) -> Result<SharedAsset, String>;
}

/// For values that are decoded with no world at hand.
pub struct NoAssets;

impl AssetLinks for NoAssets {
    fn asset(&self, _: TypeId, _: &AssetSource) -> Result<SharedAsset, String> {
        Err("an asset's handle can be made only for a Bevy world".to_owned())
    }
}

/// What is known of an asset that has no path.
struct Note {
    /// It also keeps the address from being used again while the note is there.
    asset: Weak<dyn Any + Send + Sync>,
    /// Tells it from an earlier asset at its address, and from one in another process.
    check: u64,
    inline: Option<AssetSource>,
    /// The number of the world that has it, once a save has held it.
    owner: Option<usize>,
}

/// By address. A value is written with no world at hand, so the handle alone has to lead to its
/// source, and an engine's handle has no room for that.
struct Notes {
    by_address: BTreeMap<usize, Note>,
    /// The assets that a load has made again, by the tokens that its save has for them.
    remade: BTreeMap<Guid, Weak<dyn Any + Send + Sync>>,
    /// With more notes than this, those of dead assets are dropped.
    sweep_at: usize,
}

static NOTES: Mutex<Notes> = Mutex::new(Notes {
    by_address: BTreeMap::new(),
    remade: BTreeMap::new(),
    sweep_at: 0,
});

fn with_note<T>(asset: &SharedAsset, use_it: impl FnOnce(usize, &mut Note) -> T) -> T {
    let mut notes = NOTES.lock().unwrap_or_else(PoisonError::into_inner);
    if notes.by_address.len() > notes.sweep_at {
        notes
            .by_address
            .retain(|_, note| note.asset.strong_count() > 0);
        notes.remade.retain(|_, asset| asset.strong_count() > 0);
        notes.sweep_at = notes.by_address.len() * 2 + 64;
    }
    let address = Arc::as_ptr(asset).addr();
    let note = notes.by_address.entry(address).or_insert_with(|| Note {
        asset: Arc::downgrade(asset),
        check: RandomState::new().hash_one(address),
        inline: None,
        owner: None,
    });
    use_it(address, note)
}

/// Notes what an asset is made from, where its handle does not say, so that a save can make it again.
pub fn note_source(asset: &SharedAsset, source: AssetSource) {
    with_note(asset, |_, note| note.inline = Some(source));
}

/// What was [noted](note_source).
pub fn noted_source(asset: &SharedAsset) -> Option<AssetSource> {
    let notes = NOTES.lock().unwrap_or_else(PoisonError::into_inner);
    notes
        .by_address
        .get(&Arc::as_ptr(asset).addr())?
        .inline
        .clone()
}

/// Where an asset that has no path comes from.
pub fn source_of(asset: &SharedAsset) -> AssetSource {
    let inline = with_note(asset, |_, note| note.inline.clone());
    inline.unwrap_or_else(|| token_for(asset))
}

/// Names an asset in a way that needs no world to find it again.
pub fn token_for(asset: &SharedAsset) -> AssetSource {
    let bits = with_note(asset, |address, note| {
        (address as u128) << 64 | u128::from(note.check)
    });
    AssetSource::Made(Guid::from_bytes(bits.to_be_bytes()))
}

/// Notes which world has an asset, as its handle does not say.
pub fn note_owner(asset: &SharedAsset, world: usize) {
    with_note(asset, |_, note| note.owner = Some(world));
}

/// What was [noted](note_owner).
pub fn owner_of(asset: &SharedAsset) -> Option<usize> {
    with_note(asset, |_, note| note.owner)
}

/// Has a token name an asset that was made in place of its own.
pub fn note_remade(token: Guid, asset: &SharedAsset) {
    let mut notes = NOTES.lock().unwrap_or_else(PoisonError::into_inner);
    notes.remade.insert(token, Arc::downgrade(asset));
}

/// The asset that a [`Made`](AssetSource::Made) names, if it still exists.
pub fn made_asset(token: Guid) -> Option<SharedAsset> {
    let bits = u128::from_be_bytes(token.to_bytes());
    let notes = NOTES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(remade) = notes.remade.get(&token).and_then(Weak::upgrade) {
        return Some(remade);
    }
    let note = notes.by_address.get(&usize::try_from(bits >> 64).ok()?)?;
    if note.check == bits as u64 {
        note.asset.upgrade()
    } else {
        None
    }
}

/// A path's file, and the label in it if it has one.
///
/// A `#` starts a label if a file's extension stands before it and none after it, so that
/// `level#2.png` is a file. A `#` at the very end says that all before it is the file.
pub fn split_label(path: &str) -> (&str, Option<&str>) {
    let Some((file, label)) = path.rsplit_once('#') else {
        return (path, None);
    };
    let name = file.rsplit('/').next().unwrap_or(file);
    if label.is_empty() {
        (file, None)
    } else if name.contains('.') && !label.contains('.') {
        (file, Some(label))
    } else {
        (path, None)
    }
}
