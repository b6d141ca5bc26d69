//! The head of a save. The live types say what each field means.

use super::Tables;
use super::block::Steps;
use crate::codec::{Bytes, ReadLinks, WriteLinks};
use crate::format::v1::{self, PrefabName, convert_all};
use crate::format::v2::{self, map_all};
use crate::{Error, Guid, ReadError, Reader, SceneValue, Writer, format as live};

/// A save's first block: that of version 2, and what that did not say.
#[derive(SceneValue)]
pub struct Head {
    /// Its objects are records, which rows share.
    older: v2::Head,
    /// For each row, the step from the number of the last row's record.
    record_numbers: Bytes,
    absent_layers: Vec<PrefabName>,
    /// Each one's scene, parent and frame.
    nested_scenes: Vec<(u32, Guid, v1::Transform)>,
    /// Each one's origin, base and identity.
    variants: Vec<(u32, PrefabName, Guid)>,
    variant_names: Vec<String>,
    dead_persistent: Vec<Guid>,
    awaited: Vec<Guid>,
    hook_spawns: Vec<HookSpawns>,
    relationships: Vec<(String, Vec<Guid>)>,
    /// Each one's file and scenes.
    remembered: Vec<(Bytes, Vec<u32>)>,
    /// Encoded [`Assets`].
    assets: Bytes,
    scene_resources: Vec<SavedResource>,
    mods: Vec<(String, String)>,
}

#[derive(SceneValue)]
struct SavedResource {
    scene: u32,
    ty: u32,
    base: Option<Bytes>,
    value: Option<Bytes>,
}

impl From<live::SavedResource> for SavedResource {
    fn from(live: live::SavedResource) -> Self {
        Self {
            scene: live.scene,
            ty: live.ty.0,
            base: live.base.map(Bytes),
            value: live.value.map(Bytes),
        }
    }
}

impl From<SavedResource> for live::SavedResource {
    fn from(stored: SavedResource) -> Self {
        Self {
            scene: stored.scene,
            ty: crate::TypeIndex(stored.ty),
            base: stored.base.map(|it| it.0),
            value: stored.value.map(|it| it.0),
        }
    }
}

#[derive(SceneValue)]
struct HookSpawns {
    maker: Guid,
    kind: Guid,
    objects: Vec<(u32, Guid)>,
}

/// Each one's source, type and content.
type Assets = Vec<(v1::Value, String, v1::Value)>;

/// The bytes of a save's assets, with references stored as `links` says.
pub fn write_assets(
    assets: Vec<live::SavedAsset>,
    links: &mut dyn WriteLinks,
) -> Result<Vec<u8>, Error> {
    let stored: Assets = map_all(assets, |asset| {
        (asset.source.into(), asset.type_path, asset.content.into())
    });
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, links);
    stored.write(&mut writer);
    writer.finish()?;
    Ok(bytes)
}

pub(in crate::format) fn read_assets(
    reader: &mut Reader<'_>,
) -> Result<Vec<live::SavedAsset>, ReadError> {
    Ok(map_all(
        Assets::read(reader)?,
        |(source, type_path, content)| live::SavedAsset {
            source: source.into(),
            type_path,
            content: content.into(),
        },
    ))
}

impl Head {
    /// The two blocks of a save.
    pub fn split(mut live: live::SnapshotParts) -> (Self, Tables) {
        let history = std::mem::take(&mut live.head.history);
        let assets = std::mem::take(&mut live.head.assets);
        let scene_resources = convert_all(std::mem::take(&mut live.head.scene_resources));
        let mut record_numbers = Vec::with_capacity(live.head.record_numbers.len());
        let mut steps = Steps::default();
        for &number in &live.head.record_numbers {
            steps.put(&mut record_numbers, number);
        }
        let (older, tables) = v2::Head::split(live);
        let head = Self {
            older,
            record_numbers: Bytes(record_numbers),
            absent_layers: convert_all(history.absent_layers.unwrap_or_default()),
            nested_scenes: map_all(history.nested_scenes, |nested| {
                (nested.scene, nested.parent, nested.frame.into())
            }),
            variants: map_all(history.variants, |variant| {
                (variant.origin, variant.base.into(), variant.identity)
            }),
            variant_names: history.variant_names,
            dead_persistent: history.dead_persistent,
            awaited: history.awaited,
            hook_spawns: map_all(
                history.hook_spawns,
                |live::HookSpawns {
                     maker,
                     kind,
                     objects,
                 }| HookSpawns {
                    maker,
                    kind,
                    objects,
                },
            ),
            relationships: history.relationships,
            remembered: map_all(history.remembered, |kept| (Bytes(kept.file), kept.scenes)),
            assets: Bytes(assets),
            scene_resources,
            mods: history.mods,
        };
        (head, tables)
    }

    /// The inverse of [`split`](Self::split).
    pub fn join(self, tables: Tables) -> Result<live::SnapshotParts, ReadError> {
        let mut live = self.older.join(tables);
        let mut reader = Reader::new(&self.record_numbers.0, ReadLinks::NONE);
        let mut steps = Steps::default();
        live.head.record_numbers = Vec::with_capacity(reader.rest.len());
        while !reader.rest.is_empty() {
            live.head.record_numbers.push(steps.read(&mut reader)?);
        }
        live.head.assets = self.assets.0;
        live.head.scene_resources = convert_all(self.scene_resources);
        live.head.history = live::History {
            mods: self.mods,
            absent_layers: Some(convert_all(self.absent_layers)),
            nested_scenes: map_all(self.nested_scenes, |(scene, parent, frame)| {
                live::NestedScene {
                    scene,
                    parent,
                    frame: frame.into(),
                }
            }),
            variants: map_all(self.variants, |(origin, base, identity)| {
                live::SavedVariant {
                    origin,
                    base: base.into(),
                    identity,
                }
            }),
            variant_names: self.variant_names,
            dead_persistent: self.dead_persistent,
            awaited: self.awaited,
            hook_spawns: map_all(
                self.hook_spawns,
                |HookSpawns {
                     maker,
                     kind,
                     objects,
                 }| live::HookSpawns {
                    maker,
                    kind,
                    objects,
                },
            ),
            relationships: self.relationships,
            remembered: map_all(self.remembered, |(file, scenes)| live::RememberedScenes {
                file: file.0,
                scenes,
            }),
        };
        Ok(live)
    }
}
