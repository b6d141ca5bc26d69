//! The commands that show a project, or change it.

mod describe;
mod diff;
mod format;
mod inspect;
mod queries;
mod rename;
mod tree;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use scenebake_analysis::{Session, printable};
use scenebake_compiler::{Diagnostic, Error};
use serde::Serialize;

use crate::options::{Format, Project};
use crate::project;
use crate::report::{self, counted};

const OBJECTS: &str = "An OBJECT is a path from the top (`gate/door`), `G:key`, `Id(label)`, \
    `Name(name)`, a GUID, or the `@` number that `tree` shows.";

#[derive(Subcommand)]
pub enum Tool {
    /// Show an entry's flattened hierarchy, with what is broken in it
    ///
    /// It works on a project that has errors, and succeeds unless the entry's own file cannot be
    /// read.
    Tree(tree::Tree),
    /// Say what a path or a name means in an entry, and why
    ///
    /// It fails if the text finds nothing, or is ambiguous.
    #[command(after_help = OBJECTS)]
    Find(queries::Find),
    /// List what refers to an object, or what places or names a prefab or a scene
    #[command(after_help = OBJECTS)]
    Refs(queries::Refs),
    /// Rename an object's name, key or label, or a file, with all that refers to it
    ///
    /// The result is baked first. If any reference would find something else, no file is changed.
    #[command(subcommand)]
    Rename(rename::Rename),
    /// Give each object without an `id` one that keeps today's GUID, so that it can be renamed,
    /// regrouped and reordered without breaking saves
    Pin(rename::Pin),
    Fmt(format::Fmt),
    Describe(describe::Describe),
    /// Compare two packs by GUID: objects added, removed and moved, and fields changed
    Diff(diff::Diff),
    /// Write one HTML file for browsing the project: tree, values and their sources, references,
    /// map and sizes
    ///
    /// It works on a project that has errors. The page needs no network.
    Inspect(inspect::Inspect),
}

impl Tool {
    /// Returns whether it succeeded.
    pub fn run(&self) -> bool {
        match self {
            Tool::Tree(tree) => tree.common.with(|session| tree.run(session)),
            Tool::Find(find) => find.common.with(|session| find.run(session)),
            Tool::Refs(refs) => refs.common.with(|session| refs.run(session)),
            Tool::Rename(rename) => rename.common().with(|session| rename.run(session)),
            Tool::Pin(pin) => pin.common().with(|session| pin.run(session)),
            Tool::Fmt(fmt) => fmt.common.with(|session| fmt.run(session)),
            Tool::Describe(describe) => describe.common.with(|session| describe.run(session)),
            Tool::Diff(diff) => diff.run(),
            Tool::Inspect(inspect) => inspect.common.with(|session| inspect.run(session)),
        }
    }
}

#[derive(Args)]
pub struct Common {
    /// Print JSON, and diagnostics as lines of JSON on stderr
    #[arg(long)]
    json: bool,
    /// The asset root [default: that of the Cargo package]
    #[arg(long, value_name = "DIR")]
    assets: Option<PathBuf>,
    #[command(flatten)]
    project: Project,
}

impl Common {
    /// Runs a command on the project, and reports its errors.
    fn with(&self, command: impl FnOnce(&mut Session) -> Result<bool, Error>) -> bool {
        let assets = self.assets.as_deref();
        let package = project::package(assets, &self.project);
        let result = project::configure_with_mods(assets, &self.project, package.as_deref())
            .and_then(|config| command(&mut Session::for_tools(config)));
        match result {
            Ok(succeeded) => succeeded,
            Err(error) => {
                self.report(&error.diagnostics);
                false
            }
        }
    }

    fn report(&self, diagnostics: &[Diagnostic]) {
        let format = if self.json {
            Format::Json
        } else {
            Format::Human
        };
        report::diagnostics(diagnostics, format);
    }

    /// An answer from a broken project may be incomplete.
    fn mention_errors(&self, diagnostics: &[Diagnostic]) {
        let errors = diagnostics
            .iter()
            .filter(|diagnostic| !diagnostic.code.is_warning())
            .count();
        if self.json {
            self.report(diagnostics);
        } else if errors > 0 {
            report::line(&format!(
                "The project has {}; `scenebake check` shows all.",
                counted(errors, "error")
            ));
        }
    }
}

/// Prints a result as JSON, or its lines for a person.
fn show(json: bool, result: &impl Serialize, lines: impl FnOnce() -> Vec<String>) -> bool {
    if json {
        show_json(result)
    } else {
        show_lines(&lines())
    }
}

fn show_json(result: &impl Serialize) -> bool {
    report::print(serde_json::to_string(result).map_err(|cause| cause.to_string()))
}

fn show_lines(lines: &[String]) -> bool {
    let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
    report::print(Ok(lines.join("\n")))
}
