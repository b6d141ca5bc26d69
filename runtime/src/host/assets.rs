//! The assets that values name.

use super::{AssetLinks, AssetSource, SavedAsset, SharedAsset};
use crate::{Error, Guid, Pack};

/// Asks about assets. An engine that has none implements no method.
pub trait Assets {
    /// Fails if a saved asset can no longer be made, which a load then reports as lost.
    fn check_asset(&self, _source: &AssetSource) -> Result<(), Error> {
        Ok(())
    }

    /// The assets that a save has to hold: those that the game has made, by their tokens, and those
    /// that it has changed. Each comes after the ones that it names.
    fn saved_assets(&self, _made: &[Guid]) -> Vec<SavedAsset> {
        Vec::new()
    }
}

/// Loads and makes them.
pub trait AssetsMut {
    /// Fails if the engine lacks something that a pack uses, beyond the components' types.
    fn admit_pack(&self, _pack: &Pack) -> Result<(), Error> {
        Ok(())
    }

    /// What loads and makes the assets that values name.
    fn assets(&mut self) -> impl AssetLinks {
        scenebake_core::assets::NoAssets
    }

    /// What loads the files that data names. That is decoded when it is first read, which may be while the world is shared.
    fn file_loader(&self) -> Box<dyn AssetLinks + Send + Sync> {
        Box::new(scenebake_core::assets::NoAssets)
    }

    /// Makes a saved asset again, unless it still exists. It lives as long as the result does.
    fn remake_asset(&mut self, _asset: &SavedAsset) -> Result<SharedAsset, String> {
        Err("this engine has no assets".to_owned())
    }

    /// For the load of a whole world: gives these assets their saved contents, and takes back what the
    /// game has changed of the others that documents write.
    fn reset_assets(&mut self, _saved: &[SavedAsset]) {}

    /// Is told of a hot reload before its values are decoded.
    fn begin_reload(&mut self, _old: &Pack, _new: &Pack) -> Result<(), Error> {
        Ok(())
    }

    /// Is told how the reload that it let begin has ended.
    fn end_reload(&mut self, _has_succeeded: bool) {}
}
