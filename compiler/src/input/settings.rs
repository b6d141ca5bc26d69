//! Reads `[package.metadata.scenebake]`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::files::Files;
use super::manifest::{self, Manifest};
use super::toml::{Fault, Toml};
use crate::diagnostics::levels::warning_named;
use crate::diagnostics::{Code, Diagnostic, Problems};
use crate::{Config, Engine, Error};

/// For hints.
const SETTINGS: &str = "assets components crates schema name engine draw-gltf embed output deny-warnings allow deny limits";

impl Config {
    /// The settings of the Cargo package in a folder: its `[package.metadata.scenebake]` over the
    /// defaults.
    ///
    /// Its crates are scanned, with their dependencies that use scenebake.
    pub fn for_package(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        let config = manifest::read(folder, &Files::default(), |table| {
            Self::of_manifest(table, folder)
        });
        config.map_err(|diagnostic| *diagnostic)?.ok_or_else(|| {
            Diagnostic::in_file(
                Code::Settings,
                &folder.join("Cargo.toml"),
                "this manifest has no `[package]`",
            )
            .hint("run this in the folder of the package that has the assets")
            .into()
        })
    }

    /// `None` if it has no package.
    fn of_manifest(table: Toml<'_>, folder: &Path) -> Result<Option<Self>, Fault> {
        let manifest = Manifest::of(table, folder);
        let Some(package) = &manifest.package else {
            return Ok(None);
        };
        let build = table.get("package").get("build");
        let mut config = Self {
            package: Some(folder.to_owned()),
            name: package.name.clone(),
            version: manifest.version(folder, &Files::default()),
            schema: Some(folder.join("scenebake.schema.ron")).filter(|usual| usual.is_file()),
            generates_code: build
                .flag()
                .unwrap_or(build.is_present() || folder.join("build.rs").is_file()),
            ..Self::new(folder.join("assets"))
        };

        let settings = table.get("package").get("metadata").get("scenebake");
        expect(
            settings,
            settings.is_table() || !settings.is_present(),
            "a table",
        )?;
        for (key, value) in settings.entries() {
            config = config.with_setting(key.get_ref(), key.span(), value, folder)?;
        }
        let (allow, deny) = (texts(settings.get("allow"))?, texts(settings.get("deny"))?);
        config
            .with_levels(&allow, &deny)
            .map(Some)
            .map_err(|why| settings.fault(why))
    }

    /// `place` is that of the key.
    fn with_setting(
        self,
        key: &str,
        place: Range<usize>,
        value: Toml<'_>,
        folder: &Path,
    ) -> Result<Self, Fault> {
        Ok(match key {
            "assets" => self.assets(join(folder, text(value)?.as_ref())),
            "schema" => self.schema(folder.join(text(value)?)),
            "output" => self.output(folder.join(text(value)?)),
            "name" => self.name(text(value)?),
            "draw-gltf" => self.draw_gltf(flag(value)?),
            "embed" => self.embed(flag(value)?),
            "deny-warnings" => self.deny_warnings(flag(value)?),
            "crates" => texts(value)?.into_iter().fold(self, Self::scan_crate),
            "engine" => match value.text().as_deref() {
                Some("bevy") => self.engine(Engine::Bevy),
                Some("hecs") => self.engine(Engine::Hecs),
                _ => return Err(value.fault("expected `\"bevy\"` or `\"hecs\"`")),
            },
            "components" => self.with_components(value, folder)?,
            "limits" => self.with_limits(value)?,
            // The caller applies them together.
            "allow" | "deny" => {
                for item in value
                    .items()
                    .filter(|item| key == "allow" || item.text().as_deref() != Some("all"))
                {
                    warning_named(&text(item)?).map_err(|why| item.fault(why))?;
                }
                self
            }
            _ => {
                let hint =
                    Problems::default().suggest_or_list(key, "settings", SETTINGS.split(' '));
                return Err((
                    place,
                    format!("there is no setting `{key}`; {}", hint.unwrap_or_default()),
                ));
            }
        })
    }

    fn with_components(mut self, list: Toml<'_>, folder: &Path) -> Result<Self, Fault> {
        const EXPECTED: &str = r#"expected a path, or `{ path = "…", module = "…" }`"#;
        expect(list, list.is_array(), "a list")?;
        for item in list.items() {
            self = match (
                item.text(),
                item.get("path").text(),
                item.get("module").text(),
            ) {
                (Some(path), ..) => self.components(folder.join(path)),
                (_, Some(path), Some(module)) => self.components_in(folder.join(path), module),
                _ => return Err(item.fault(EXPECTED)),
            };
        }
        Ok(self)
    }

    fn with_limits(mut self, table: Toml<'_>) -> Result<Self, Fault> {
        expect(table, table.is_table(), "a table")?;
        for (name, number) in table.entries() {
            let unknown = || (name.span(), format!("there is no limit named `{name}`"));
            let limit = self.limits.by_name(name.get_ref()).ok_or_else(unknown)?;
            *limit = number
                .number()
                .ok_or_else(|| number.fault("expected a whole number that is not negative"))?;
        }
        Ok(self)
    }
}

fn expect(value: Toml<'_>, is_so: bool, what: &str) -> Result<(), Fault> {
    if is_so {
        Ok(())
    } else {
        Err(value.fault(format!("expected {what}")))
    }
}

fn text(value: Toml<'_>) -> Result<String, Fault> {
    value.text().ok_or_else(|| value.fault("expected a string"))
}

fn flag(value: Toml<'_>) -> Result<bool, Fault> {
    value
        .flag()
        .ok_or_else(|| value.fault("expected `true` or `false`"))
}

fn texts(list: Toml<'_>) -> Result<Vec<String>, Fault> {
    expect(list, list.is_array() || !list.is_present(), "a list")?;
    list.items().map(text).collect()
}

/// Joins paths so that messages have `assets` in place of `game/../assets`.
fn join(folder: &Path, relative: &Path) -> PathBuf {
    // `..` undoes the last part only if that is a name, and not a link's.
    if let Ok(rest) = relative.strip_prefix("..")
        && rest != ""
        && folder.file_name().is_some()
        && !folder.is_symlink()
        && let Some(parent) = folder.parent()
    {
        return join(parent, rest);
    }
    folder.join(relative)
}
