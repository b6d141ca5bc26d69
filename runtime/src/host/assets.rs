//! The assets that values name.

use super::{AssetLinks, AssetSource};
use crate::{Error, Pack};

/// Asks about assets. An engine that has none implements no method.
pub trait Assets {
    /// Fails if a saved asset can no longer be made, which a load then reports as lost.
    fn check_asset(&self, _source: &AssetSource) -> Result<(), Error> {
        Ok(())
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

    /// Is told of a hot reload before its values are decoded.
    fn begin_reload(&mut self, _old: &Pack, _new: &Pack) -> Result<(), Error> {
        Ok(())
    }

    /// Is told how the reload that it let begin has ended.
    fn end_reload(&mut self, _has_succeeded: bool) {}
}
