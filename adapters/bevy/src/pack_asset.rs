//! Packs as Bevy assets.

use bevy_asset::io::Reader;
use bevy_asset::{Asset, AssetLoader, LoadContext};
use bevy_ecs::error::BevyError;
use bevy_reflect::TypePath;
use scenebake::Pack;

/// A `.pack` file that the `AssetServer` loaded. The plugin adds it to the world, and reloads it
/// when it changes.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct PackAsset(pub Pack);

#[derive(TypePath)]
pub(crate) struct PackLoader;

impl AssetLoader for PackLoader {
    type Asset = PackAsset;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        _: &mut LoadContext<'_>,
    ) -> Result<PackAsset, BevyError> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Ok(PackAsset(Pack::from_bytes(bytes)?))
    }

    fn extensions(&self) -> &[&str] {
        &["pack"]
    }
}
