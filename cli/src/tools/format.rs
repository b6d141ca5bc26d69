//! `fmt`.

use std::path::PathBuf;

use clap::Args;
use scenebake_analysis::{Session, display, formatted, ron_file};
use scenebake_compiler::Error;
use scenebake_compiler::diagnostics::text::SourceText;
use scenebake_compiler::input::walk::walk;
use scenebake_compiler::mods::is_kit;
use scenebake_compiler::output::baked::cannot_write;
use scenebake_core::file::{Durability, Replacement};

use super::{Common, show, show_json};

/// Lay out the RON files. Comments and line breaks stay, and so does the pack
#[derive(Args)]
pub struct Fmt {
    /// [default: all under the asset root]
    files: Vec<PathBuf>,
    /// Change nothing, list the files that would change, and fail if there are any
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    pub common: Common,
}

impl Fmt {
    pub fn run(&self, session: &Session) -> Result<bool, Error> {
        let is_ours = |file: &str| ron_file(file).is_some();
        let mut files = self.files.clone();
        let mut faults = Vec::new();
        if files.is_empty() {
            for root in session.config().source_folders() {
                let contents = walk(root, session.files(), is_ours, &mut |entry| {
                    !is_kit(entry.path())
                });
                faults.extend(contents.diagnostics);
                files.extend(
                    contents
                        .files
                        .iter()
                        .filter(|file| is_ours(file))
                        .map(|file| root.join(file)),
                );
            }
        }
        let mut changed = Vec::new();
        for file in files {
            match self.format(session, &file) {
                Ok(true) => changed.push(display(&file)),
                Ok(false) => {}
                Err(error) => faults.extend(error.diagnostics),
            }
        }
        let verb = if self.check {
            "would format"
        } else {
            "formatted"
        };
        let is_shown = match changed[..] {
            [] => !self.common.json || show_json(&changed),
            _ => show(self.common.json, &changed, || {
                changed
                    .iter()
                    .map(|file| format!("{verb} {file}"))
                    .collect()
            }),
        };
        if !faults.is_empty() {
            return Err(faults.into());
        }
        Ok(is_shown && (changed.is_empty() || !self.check))
    }

    /// Returns whether the file needed it.
    fn format(&self, session: &Session, file: &std::path::Path) -> Result<bool, Error> {
        let bytes = session
            .files()
            .read(file, session.config().limits())
            .map_err(|fault| *fault)?;
        let source = SourceText::decode(file, bytes.clone()).map_err(|fault| *fault)?;
        let byte_order_mark = &bytes[..bytes.len() - source.text.len()];
        let new = [byte_order_mark, formatted(&source)?.as_bytes()].concat();
        if new != bytes && !self.check {
            let staged = Replacement::stage(file, &new, Durability::Synced);
            staged
                .and_then(Replacement::commit)
                .map_err(|cause| cannot_write(file, cause))?;
        }
        Ok(new != bytes)
    }
}
