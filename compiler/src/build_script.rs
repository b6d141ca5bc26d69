//! The bake as a `build.rs`. Only this file prints, and only for Cargo.

use std::path::{Path, PathBuf};

use crate::diagnostics::{Code, Diagnostic};
use crate::input::files::identity;
use crate::output::baked::write_if_changed;
use crate::{Config, Error};

const NO_BAKE: &str = "SCENEBAKE_NO_BAKE";

/// Bakes the package's assets, for `scenebake::include_assets!()`. Call it from `build.rs`.
///
/// Warnings become Cargo's. After errors it prints them and ends the process, which stops the build.
pub fn build() {
    let package = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    Config::for_package(package)
        .unwrap_or_else(|error| fail(&error))
        .build();
}

fn fail(error: &Error) -> ! {
    eprintln!("{error}");
    std::process::exit(1)
}

impl Config {
    /// Like [`build`], with these settings.
    pub fn build(self) {
        self.try_build().unwrap_or_else(|error| fail(&error));
    }

    fn try_build(mut self) -> Result<(), Error> {
        let out = PathBuf::from(std::env::var_os("OUT_DIR").ok_or_else(|| {
            Diagnostic::new(
                Code::Settings,
                "`build` is for a `build.rs`: `OUT_DIR` is not set",
            )
        })?);
        self.is_dry =
            std::env::var_os(NO_BAKE).is_some_and(|value| !value.is_empty() && value != "0");
        self.generates_code = true;
        self.cache.get_or_insert(out.join("scenebake.cache"));
        if self.jobs == 0 {
            self.jobs = std::env::var("NUM_JOBS")
                .ok()
                .and_then(|jobs| jobs.parse().ok())
                .unwrap_or(0);
        }
        let (pack, root) = (
            if self.ships_file {
                self.output_path()
            } else {
                out.join("scenebake.pack")
            },
            identity(&self.assets),
        );
        let is_watched = |path: &Path| path.ancestors().any(|folder| identity(folder) == root);
        if is_watched(&pack) || is_watched(&out) {
            let message = "the build writes into the asset folder, so it would run again each time";
            return Err(Diagnostic::new(Code::Settings, message)
                .hint("move `output` or `assets`, or write this pack with `scenebake bake`")
                .into());
        }
        let baked = self.bake()?;
        if !(self.is_dry && self.ships_file) {
            baked.write_pack(pack)?;
        }
        write_if_changed(
            &out.join("scenebake.rs"),
            baked.code.unwrap_or_default().as_bytes(),
        )?;

        // Cargo looks at all that is under a folder.
        let outside = baked
            .inputs
            .iter()
            .filter(|input| !input.starts_with(&self.assets));
        for path in outside.chain([&self.assets]).filter(|path| path.exists()) {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        println!("cargo::rerun-if-env-changed={NO_BAKE}");
        if self.is_dry {
            println!("cargo::warning={NO_BAKE} is set, so the pack is empty");
        }
        for warning in &baked.warnings {
            warning.to_string().lines().for_each(|line| {
                println!(
                    "cargo::warning={}",
                    line.strip_prefix("warning").unwrap_or(line)
                )
            });
        }
        Ok(())
    }
}
