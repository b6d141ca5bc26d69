//! The pack of a game in development, which is baked from its sources as it runs.

use std::sync::{Mutex, PoisonError};

use log::{Level, LevelFilter};
use scenebake_compiler::development::{News, start};

use super::Newest;
use crate::{Error, Pack};

/// One for each package whose sources are followed, with what its build has handed over.
static FOLLOWED: Mutex<Vec<(&[u8], &Newest)>> = Mutex::new(Vec::new());

/// The newest good pack of a package. The first call starts its bakes.
pub fn pack_of_sources(handover: &'static [u8], built_in: &'static [u8]) -> Result<Pack, Error> {
    let mut followed = FOLLOWED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, newest)) = followed.iter().find(|(known, _)| *known == handover) {
        return Ok(newest.get());
    }

    let newest = Newest::leak(Pack::from_bytes(built_in)?);
    followed.push((handover, newest));
    start(handover, move |news| match news {
        News::Pack(bytes, limits) => match Pack::with_limits(bytes, limits) {
            Ok(pack) => newest.set(pack),
            Err(error) => say(Level::Error, &error.to_string()),
        },
        News::Warning(text) => say(Level::Warn, &text),
        News::Error(text) => say(Level::Error, &text),
    });
    Ok(newest.get())
}

/// The first bake usually comes before the game has set up its log, and some games have none.
fn say(level: Level, text: &str) {
    if log::max_level() == LevelFilter::Off {
        eprintln!("scenebake: {text}");
    } else {
        log::log!(level, "scenebake: {text}");
    }
}
