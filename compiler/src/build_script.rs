//! The bake as a `build.rs`. Only this file prints, and only for Cargo.

use std::path::{Path, PathBuf};

use scenebake_core::codec::encode;

use crate::development::Handover;
use crate::diagnostics::{Code, Diagnostic, screenful};
use crate::input::files::identity;
use crate::output::baked::write_if_changed;
use crate::{Baked, Config, Engine, Error};

/// The variable that makes a build give an empty pack, so that the game compiles whatever its
/// assets are like.
const NO_BAKE: &str = "SCENEBAKE_NO_BAKE";

/// The variable that makes a Bevy game write its schema file. Its documents may not bake until then.
const EXPORT: &str = "SCENEBAKE_EXPORT";

/// Bakes the package's assets, for `scenebake::include_assets!()`. Call it from `build.rs`.
///
/// Warnings become Cargo's. After errors it prints them and ends the process, which stops the
/// build.
pub fn build() {
    let package = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    Config::for_package(package)
        .unwrap_or_else(|error| fail(&error))
        .build();
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}

/// Whether the runtime has its feature `dev`, in a dev build for the machine that has the sources.
fn is_development_build() -> bool {
    let variable = |name| std::env::var_os(name).unwrap_or_default();
    is_set("DEP_SCENEBAKE_0_1_DEV")
        && variable("PROFILE") == "debug"
        && variable("HOST") == variable("TARGET")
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
        let Some(out) = std::env::var_os("OUT_DIR").map(PathBuf::from) else {
            let message = "`build` is for a `build.rs`: `OUT_DIR` is not set";
            return Err(Diagnostic::new(Code::Settings, message).into());
        };
        self.adapt_to_cargo(&out);
        let pack = if self.ships_file {
            self.output_path()
        } else {
            out.join("scenebake.pack")
        };
        self.check_outside_assets(&pack)?;
        self.check_outside_assets(&out)?;

        let baked = self.bake()?;
        // A dry run's empty pack must not replace the file that the game ships.
        if !(self.is_dry && self.ships_file) {
            baked.write_pack(pack)?;
        }
        let code = baked.code.as_deref().unwrap_or_default();
        write_if_changed(&out.join("scenebake.rs"), code.as_bytes())?;
        if self.develops {
            self.hand_over(code, &out)?;
        }
        self.tell_cargo(&baked);
        Ok(())
    }

    /// Writes what the game needs to bake by itself.
    fn hand_over(&self, code: &str, out: &Path) -> Result<(), Error> {
        let last_pack = out.join("scenebake.last.pack");
        // Any that is there is older than this bake.
        let _ = std::fs::remove_file(&last_pack);
        let package = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
        let handover = Handover::new(self, code, &last_pack, &package);
        write_if_changed(&out.join("scenebake.handover"), &encode(&handover))?;
        Ok(())
    }

    /// Sets what a build always needs, and what its environment says.
    fn adapt_to_cargo(&mut self, out: &Path) {
        self.is_dry = is_set(NO_BAKE) || is_set(EXPORT);
        self.develops = is_development_build() && !self.is_dry && !self.ships_file;
        self.generates_code = true;
        self.cache.get_or_insert(out.join("scenebake.cache"));
        if self.jobs == 0
            && let Ok(jobs) = std::env::var("NUM_JOBS")
        {
            self.jobs = jobs.parse().unwrap_or(0);
        }
    }

    fn check_outside_assets(&self, output: &Path) -> Result<(), Error> {
        let assets = identity(&self.assets);
        if output.ancestors().any(|folder| identity(folder) == assets) {
            let message = "the build writes into the asset folder, so it would run again each time";
            let hint = "move `output` or `assets`, or write this pack with `scenebake bake`";
            return Err(Diagnostic::new(Code::Settings, message).hint(hint).into());
        }
        Ok(())
    }

    /// Prints what to watch, and the warnings.
    fn tell_cargo(&self, baked: &Baked) {
        // Cargo looks at all that is under a folder.
        let outside = baked
            .inputs
            .iter()
            .filter(|input| !input.starts_with(&self.assets));
        // A game in development reads its assets by itself.
        let assets = (!self.develops).then_some(&self.assets);
        for path in outside.chain(assets).filter(|path| path.exists()) {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        println!("cargo::rerun-if-env-changed={NO_BAKE}");
        println!("cargo::rerun-if-env-changed={EXPORT}");
        if is_set(NO_BAKE) {
            println!("cargo::warning={NO_BAKE} is set, so the pack is empty");
        }
        if self.engine == Some(Engine::Bevy)
            && let Some(package) = std::env::var_os("CARGO_MANIFEST_DIR")
        {
            // `cargo run` passes it on to the game, which writes the file or compares it.
            let usual = Path::new(&package).join("scenebake.schema.ron");
            println!(
                "cargo::rustc-env=SCENEBAKE_SCHEMA={}",
                self.schema.as_ref().unwrap_or(&usual).display()
            );
        }
        let (shown, rest) = screenful(&baked.warnings);
        for warning in shown {
            for line in warning.to_string().lines() {
                // Cargo puts its own "warning" before each line.
                let line = line.strip_prefix("warning").unwrap_or(line);
                println!("cargo::warning={line}");
            }
        }
        if let Some(rest) = rest {
            println!("cargo::warning={rest}");
        }
    }
}
