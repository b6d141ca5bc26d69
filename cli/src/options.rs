//! The command line.

use std::path::{Path, PathBuf};

use clap::{Args, Parser, ValueEnum};
use scenebake_compiler::diagnostics::levels::warning_named;
use scenebake_compiler::{Code, Limits};

/// Compiles prefabs and scenes into a pack, shows what is in them, and renames safely.
///
/// Exit status: 0 success, 1 errors in the input, 2 wrong usage.
#[derive(Parser)]
#[command(name = "scenebake", version)]
pub enum Command {
    /// Bake the assets into a pack
    Bake {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        output: Output,
    },
    /// Report all that a bake would, and write nothing
    Check {
        #[command(flatten)]
        input: Input,
    },
    /// Bake again on each change, keeping the last good pack
    Watch {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        output: Output,
    },
    /// Write what the authors of mods need in place of the game's Rust: its types and its documents
    Kit {
        #[command(flatten)]
        input: Input,
        /// A new folder, or an older kit
        #[arg(long, short, value_name = "DIR")]
        output: PathBuf,
    },
    /// Print an entry of a pack, or a save, as JSON
    Dump {
        /// A pack or a save
        file: PathBuf,
        /// The asset name of a prefab or a scene; without it, a pack's entries are listed
        entry: Option<String>,
        #[command(flatten)]
        limits: LimitOptions,
    },
    #[command(flatten)]
    Tool(crate::tools::Tool),
    /// Serve an editor over stdio, with the Language Server Protocol
    Lsp {
        /// The asset root [default: that of the Cargo package around each file]
        #[arg(long, value_name = "DIR")]
        assets: Option<PathBuf>,
        #[command(flatten)]
        project: Project,
        /// Some clients pass this
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Explain a diagnostic's code, or all of them
    Explain {
        /// Such as SB0502
        #[arg(value_parser = |text: &str| Code::parse(text).ok_or("no diagnostic has this code"))]
        code: Option<Code>,
    },
}

#[derive(Args)]
pub struct Input {
    /// The asset root [default: that of the Cargo package]
    assets: Option<PathBuf>,
    /// The asset root, written as the other commands take it
    #[arg(long = "assets", value_name = "DIR", conflicts_with = "assets")]
    assets_flag: Option<PathBuf>,
    #[command(flatten)]
    pub project: Project,
    /// The pack's name, by which saves and generated code know it [default: the package's]
    #[arg(long)]
    pub name: Option<String>,
    /// Bake only the entries that match, with what they need; `*` stays in a folder and `**` does
    /// not
    #[arg(long, value_name = "GLOB")]
    pub only: Vec<String>,
    /// How many threads to use [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub jobs: Option<u16>,
    /// Neither read nor write the cache
    #[arg(long)]
    pub no_cache: bool,
    /// Fail on any warning that is not allowed
    #[arg(long)]
    pub deny_warnings: bool,
    /// Fail on a warning, or with `all` on any that is not allowed
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = parse_denied)]
    pub deny: Vec<String>,
    /// Leave a warning out
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = parse_allowed)]
    pub allow: Vec<String>,
    /// How diagnostics are printed, on stderr
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    pub message_format: Format,
}

impl Input {
    /// The asset root, in whichever way it was given.
    pub fn assets(&self) -> Option<&Path> {
        self.assets.as_deref().or(self.assets_flag.as_deref())
    }
}

/// Where the components and the settings come from.
#[derive(Args)]
pub struct Project {
    /// Rust source with components, which is parsed and never compiled. With an asset root as well,
    /// no Cargo.toml is read
    #[arg(long, value_name = "FILE_OR_DIR")]
    pub components: Vec<PathBuf>,
    /// The Cargo.toml with the settings [default: the nearest]
    #[arg(long, value_name = "FILE")]
    pub manifest_path: Option<PathBuf>,
    /// A file written by `scenebake::export_schema`
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    /// The engine that the pack is for. With `bevy`, documents can name Bevy's components
    #[arg(long, value_enum)]
    pub engine: Option<EngineName>,
    /// The folder of a mod to bake together with the game. It may be repeated
    #[arg(long = "mod", value_name = "DIR")]
    pub mods: Vec<PathBuf>,
    /// The game's kit, in place of its package [default: in a mod's folder, the nearest folder named `kit`]
    #[arg(long, value_name = "DIR", conflicts_with_all = ["components", "manifest_path", "schema", "engine"])]
    pub kit: Option<PathBuf>,
    /// The platform that decides each `cfg` in the Rust source [default: this one]
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<String>,
    /// The package's features to turn on, as for Cargo
    #[arg(long, short = 'F', value_name = "FEATURES", value_delimiter = ',')]
    pub features: Vec<String>,
    /// Leave the package's default features off
    #[arg(long)]
    pub no_default_features: bool,
    #[command(flatten)]
    pub limits: LimitOptions,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum EngineName {
    Bevy,
    Hecs,
}

#[derive(Args)]
pub struct Output {
    /// Where the pack goes [default: the `output` setting, or NAME.pack]
    #[arg(long, short, value_name = "PACK")]
    pub output: Option<PathBuf>,
    /// Also write a depfile for Ninja or Make
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// The cache file [default: under target/scenebake in a package, else hidden beside the pack]
    #[arg(long, value_name = "FILE", conflicts_with = "no_cache")]
    pub cache: Option<PathBuf>,
}

#[derive(Args)]
pub struct LimitOptions {
    /// Change a limit: file_size, nesting, instance_depth, objects, decompressed_size or memory
    #[arg(long = "limit", value_name = "NAME=N", value_parser = parse_limit)]
    changes: Vec<(String, u64)>,
}

impl LimitOptions {
    pub fn apply(&self, limits: &mut Limits) {
        for (name, value) in &self.changes {
            *limits.by_name(name).expect("`parse_limit` knew the name") = *value;
        }
    }

    /// The default limits, with the changes.
    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        self.apply(&mut limits);
        limits
    }
}

fn parse_allowed(text: &str) -> Result<String, String> {
    Ok(warning_named(text)?.to_string())
}

fn parse_denied(text: &str) -> Result<String, String> {
    if text == "all" {
        Ok(text.to_owned())
    } else {
        parse_allowed(text)
    }
}

fn parse_limit(text: &str) -> Result<(String, u64), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=N")?;
    if Limits::default().by_name(name).is_none() {
        return Err(format!("there is no limit named `{name}`"));
    }
    let value = value.parse::<u64>().map_err(|cause| cause.to_string())?;
    Ok((name.to_owned(), value))
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// As rustc prints them
    #[default]
    Human,
    /// One JSON object a line
    Json,
    /// GitHub Actions annotations
    Github,
}
