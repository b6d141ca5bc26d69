//! Exporting the game's types, for those that the compiler cannot see in the source.

use std::path::Path;

use scenebake_core::file::{Durability, Replacement};

use crate::{Error, SchemaBuilder, TypeIndex, registry, value_types};

/// Writes every type with one of the derives, and the types it holds, to a RON file. An unchanged file is
/// left alone.
///
/// The compiler reads `scenebake.schema.ron` beside `Cargo.toml` for the types that scanning cannot
/// see: those made by macros, under `cfg`, or with a hand-written [`SceneValue`](crate::SceneValue)
/// impl. Commit the file.
pub fn export_schema(path: impl AsRef<Path>) -> Result<(), Error> {
    write_schema(path.as_ref(), &schema_text())
}

/// Writes a schema file, unless it is unchanged.
pub fn write_schema(path: &Path, text: &str) -> Result<(), Error> {
    if std::fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    Replacement::stage(path, text.as_bytes(), Durability::Synced)
        .and_then(Replacement::commit)
        .map_err(|cause| Error::io(path, cause))
}

/// What [`export_schema`] writes, for a test that the committed file is current.
pub fn schema_text() -> String {
    let mut builder = SchemaBuilder::default();
    let components = describe_derived(&mut builder);
    scenebake_core::schema::file_text(&builder, &components)
}

/// Adds the types with one of the derives, and returns the components among them.
pub fn describe_derived(builder: &mut SchemaBuilder) -> Vec<TypeIndex> {
    for value in value_types::all()
        .iter()
        .filter(|value| !value.registration.path().starts_with("scenebake::"))
    {
        value.registration.describe(builder);
    }
    <crate::level::LevelMap as crate::SceneValue>::describe(builder);
    registry::all()
        .iter()
        .map(|component| component.describe(builder))
        .collect()
}
