//! The bake as a `build.rs`. Only this file prints, and only for Cargo.

use std::path::{Path, PathBuf};

use scenebake_core::codec::encode;

use crate::development::Handover;
use crate::diagnostics::{Code, Diagnostic, screenful, summary};
use crate::input::files::identity;
use crate::output::baked::write_if_changed;
use crate::output::codegen::file_stem;
use crate::session::Session;
use crate::{Baked, Config, Engine, Error};

/// The variable that makes a build give an empty pack, so that the game compiles whatever its
/// assets are like.
const NO_BAKE: &str = "SCENEBAKE_NO_BAKE";

/// The variable that makes a Bevy game write its schema file. Its documents may not bake until then.
const EXPORT: &str = "SCENEBAKE_EXPORT";

/// Bakes the package's assets, for `scenebake::include_assets!()`. Call it from `build.rs`.
///
/// Warnings become Cargo's. Errors stop the build: rustc reports them beside its own if the game has
/// an `include_assets!` in sight, and otherwise they are printed and the process ends.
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

/// Whether this is the copy that `cargo package` builds to verify it, or one from a registry.
fn is_being_packaged() -> bool {
    let package = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    package.join("Cargo.toml.orig").is_file()
}

/// Cargo runs a script again if a file that it watches is newer than the script's start.
fn backdate(pack: &Path, out: &Path) {
    let started = out
        .with_file_name("invoked.timestamp")
        .metadata()
        .and_then(|it| it.modified());
    let file = std::fs::File::options().write(true).open(pack);
    if let (Ok(started), Ok(file)) = (started, file) {
        // If this fails, the script runs once more, and then leaves the pack alone.
        let _ = file.set_modified(started);
    }
}

/// Writes what `include_assets!` includes. Several crates each get their own, by their names.
fn write_code(baked: &Baked, own_crates: &[String], out: &Path) -> Result<(), Error> {
    let write = |name: &str, bytes: &[u8]| write_if_changed(&out.join(name), bytes).map(drop);
    let code = baked.code.as_deref().unwrap_or_default();
    if baked.for_other_crates.is_empty() {
        return write("scenebake.rs", code.as_bytes());
    }
    for name in own_crates {
        let stem = file_stem(name);
        match baked
            .for_other_crates
            .iter()
            .find(|other| other.name == *name)
        {
            Some(other) => {
                write(&format!("{stem}.pack"), &other.pack)?;
                write(&format!("{stem}.rs"), other.code.as_bytes())?;
            }
            None => write(&format!("{stem}.rs"), code.as_bytes())?,
        }
    }
    let choice = format!(
        "::core::include!(::core::concat!({:?}, ::core::env!(\"CARGO_CRATE_NAME\"), \".rs\"));\n",
        file_stem("")
    );
    write("scenebake.rs", choice.as_bytes())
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
        // Cargo refuses to package a crate whose build changes its folder.
        let pack = if self.ships_file && !is_being_packaged() {
            self.output_path()
        } else {
            out.join("scenebake.pack")
        };
        self.check_outside_assets(&pack)?;
        self.check_outside_assets(&out)?;

        let mut session = Session::new(self.clone());
        let mut baked = match session.bake() {
            Ok(baked) => baked,
            Err(error)
                if session
                    .types()
                    .homes
                    .first()
                    .is_some_and(|home| home.includes_assets) =>
            {
                self.is_dry = true;
                self.develops = false;
                self.bake_errors(&error)?
            }
            Err(error) => return Err(error),
        };
        // A dry run's empty pack must not replace the file that the game ships.
        if !(self.is_dry && self.ships_file) {
            if baked.write_pack(&pack)? && self.ships_file {
                backdate(&pack, &out);
            }
            baked.inputs.extend(self.ships_file.then_some(pack));
        }
        write_code(&baked, &session.types().own_crates, &out)?;
        if self.develops {
            self.hand_over(baked.code.as_deref().unwrap_or_default(), &out)?;
        }
        self.tell_cargo(&baked);
        Ok(())
    }

    /// A dry run whose code fails to compile with a bake's errors. It has the constants all the
    /// same, so that their uses add no errors of their own.
    fn bake_errors(&self, error: &Error) -> Result<Baked, Error> {
        let (shown, rest) = screenful(&error.diagnostics);
        let mut messages = Vec::new();
        for diagnostic in shown {
            let text = diagnostic.to_string();
            // rustc puts its own "error" before it.
            messages.push(text.strip_prefix("error").unwrap_or(&text).to_owned());
        }
        if error.diagnostics.iter().any(|it| it.code.is_warning()) {
            messages.push(summary(error));
        }
        let mut failures = String::new();
        for message in messages.iter().chain(&rest) {
            // On a line of its own, the message is not shown a second time as rustc's excerpt.
            failures += &format!("::core::compile_error!(\n{message:?}\n);\n");
        }
        let mut baked = self.bake()?;
        let others = baked
            .for_other_crates
            .iter_mut()
            .map(|other| &mut other.code);
        for code in others.chain(&mut baked.code) {
            code.insert_str(0, &failures);
        }
        baked.inputs.extend_from_slice(&error.inputs);
        Ok(baked)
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
