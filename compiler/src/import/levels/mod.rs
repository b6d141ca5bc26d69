//! Reads the levels that a `NAME.levels.ron` names. Each editor's reader gives [`Level`]s, of which one writer makes scenes.
#![cfg_attr(
    not(all(feature = "ldtk", feature = "tiled")),
    allow(dead_code, reason = "each reader uses a part of what a level can have")
)]

mod fields;
#[cfg(feature = "ldtk")]
mod ldtk;
mod level;
mod links;
mod reading;
mod settings;
mod solids;
#[cfg(feature = "tiled")]
mod tiled;
mod tiles;
mod writer;

pub use level::Lattice;

use level::Level;
use reading::Reading;
use settings::Settings;

use super::{DocumentKind, Edit, Import, Importer, Rewritten};
use crate::diagnostics::text::SourceText;
use crate::diagnostics::{Code, Diagnostic};

pub struct Levels;

impl Importer for Levels {
    fn extensions(&self) -> &'static [&'static str] {
        &[]
    }

    fn import(&self, import: &mut Import<'_>) {
        let name = import.name.asset;
        let Some(settings) = Settings::read(import) else {
            return import.add(name, DocumentKind::Data, None, None);
        };
        let mut reading = Reading::new(import);
        let mut levels: Vec<Level> = Vec::new();
        for file in &settings.files {
            // A world has read its maps, and given them their places.
            if levels.iter().all(|level| level.file != *file) {
                reading.file.clone_from(file);
                match read(&mut reading, file, &settings) {
                    Ok(found) => levels.extend(found),
                    Err(why) => reading.error("", why),
                }
            }
        }

        // This spares a game without levels the time to compile the rest.
        if cfg!(not(any(feature = "ldtk", feature = "tiled"))) {
            return import.add(name, DocumentKind::Data, None, None);
        }
        let links = links::Links::of(&levels);
        for level in &levels {
            reading.file.clone_from(&level.file);
            let (text, tree) = writer::scene(level, &settings, &links, &mut reading);
            reading.import.add(
                &format!("{name}/{}", level.name),
                DocumentKind::Scene,
                Some(text),
                Some(tree),
            );
        }
        let (text, tree) = writer::map(name, &levels, &settings, import.path);
        import.add(name, DocumentKind::Data, Some(text), Some(tree));
    }

    /// Only the `Levels` file itself can be rewritten. The texts that are made from it have regions.
    fn rewrite(&self, file: &[u8], text: &SourceText, edits: &[Edit<'_>]) -> Option<Rewritten> {
        if !text.regions.is_empty() {
            return None;
        }
        super::ron::Ron.rewrite(file, text, edits)
    }

    fn exporter(&self) -> Option<&'static str> {
        Some("the level editor")
    }
}

#[cfg_attr(
    not(any(feature = "ldtk", feature = "tiled")),
    expect(unused_variables, reason = "only the readers need the settings")
)]
fn read(
    reading: &mut Reading<'_, '_>,
    file: &str,
    settings: &Settings,
) -> Result<Vec<Level>, String> {
    let feature = match file.rsplit('.').next() {
        #[cfg(feature = "ldtk")]
        Some("ldtk") => return ldtk::read(reading, file, settings),
        #[cfg(feature = "tiled")]
        Some("tmx" | "tmj" | "json" | "world") => return tiled::read(reading, file, settings),
        _ if file.ends_with(".ldtk") => "ldtk",
        _ => "tiled",
    };
    let missing = Diagnostic::in_file(
        Code::Level,
        &reading.path(file),
        "this build of scenebake cannot read such a file",
    );
    reading
        .import
        .report(missing.hint(format!("give `scenebake-compiler` the feature `{feature}`")));
    Ok(Vec::new())
}
