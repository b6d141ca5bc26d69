//! `rename` and `pin`.

use std::sync::atomic::{AtomicBool, Ordering};

use clap::{Args, Subcommand};
use scenebake_analysis::{
    FileEdit, Renaming, Session, Subject, display, pin, rename_file, rename_object,
};
use scenebake_compiler::Error;
use serde_json::{Value as Json, json};

use super::{Common, OBJECTS, counted, show_json, show_lines};
use crate::report;

#[derive(Subcommand)]
pub enum Rename {
    /// Change an object's `name`, with the paths, names and `at`s that meant it. A prefab's member
    /// changes in the prefab
    Name(OfObject),
    /// Change an object's `key`, with each `G:` and each of `extern_keys` that meant it
    Key(OfObject),
    /// Change an object's `id`, with each `Id(…)` that meant it
    Label(OfObject),
    /// Move a prefab's or a scene's file, and change what places, lists or names it
    File {
        /// Its asset name, such as `prefabs/turret`
        asset: String,
        /// Its new asset name
        new: String,
        #[command(flatten)]
        options: Options,
    },
}

#[derive(Args)]
#[command(after_help = OBJECTS)]
pub struct OfObject {
    /// The asset name of a prefab or a scene
    entry: String,
    /// One of its objects
    object: String,
    /// What to call it
    new: String,
    #[command(flatten)]
    options: Options,
}

#[derive(Args)]
pub struct Options {
    /// Check the change and print it as a unified diff, but change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    #[command(flatten)]
    common: Common,
}

impl Rename {
    fn options(&self) -> &Options {
        match self {
            Rename::Name(object) | Rename::Key(object) | Rename::Label(object) => &object.options,
            Rename::File { options, .. } => options,
        }
    }

    pub fn common(&self) -> &Common {
        &self.options().common
    }

    pub fn run(&self, session: &mut Session) -> Result<bool, Error> {
        let renaming = match self {
            Rename::Name(object) => object.rename(session, Subject::Name)?,
            Rename::Key(object) => object.rename(session, Subject::Key)?,
            Rename::Label(object) => object.rename(session, Subject::Label)?,
            Rename::File { asset, new, .. } => rename_file(session, asset, new)?,
        };
        self.options().carry_out(&renaming, session)
    }
}

#[derive(Args)]
pub struct Pin {
    /// Asset names of prefabs and scenes [default: all that are written in RON]
    entries: Vec<String>,
    #[command(flatten)]
    options: Options,
}

impl Pin {
    pub fn common(&self) -> &Common {
        &self.options.common
    }

    pub fn run(&self, session: &mut Session) -> Result<bool, Error> {
        let pinning = pin(session, &self.entries)?;
        self.options.carry_out(&pinning, session)
    }
}

impl Options {
    fn carry_out(&self, renaming: &Renaming, session: &Session) -> Result<bool, Error> {
        static INTERRUPTED: AtomicBool = AtomicBool::new(false);
        let is_written = !self.dry_run;
        if is_written {
            // Without a handler, Ctrl-C is a kill, which the next command mends.
            let _ = ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed));
            renaming.write(session.config().asset_root(), &INTERRUPTED)?;
        }
        self.common.report(&renaming.warnings);
        Ok(if self.common.json {
            show_json(&as_json(renaming, is_written))
        } else if is_written {
            show_lines(&what_changed(renaming))
        } else {
            report::print(Ok(what_would_change(renaming)))
        })
    }
}

impl OfObject {
    fn rename(&self, session: &mut Session, subject: Subject) -> Result<Renaming, Error> {
        rename_object(session, subject, &self.entry, &self.object, &self.new)
    }
}

fn as_json(renaming: &Renaming, is_written: bool) -> Json {
    let mut edits = Vec::new();
    for edit in &renaming.edits {
        let file = display(&edit.path);
        edits.push(json!({"file": file, "changes": edit.count, "diff": unified(edit)}));
    }
    let moved = match &renaming.moved {
        Some((from, to)) => json!({"from": display(from), "to": display(to)}),
        None => Json::Null,
    };
    json!({
        "written": is_written,
        "edits": edits,
        "moved": moved,
        "guids": renaming.guids,
        "warnings": renaming.warnings,
    })
}

fn what_changed(renaming: &Renaming) -> Vec<String> {
    let mut lines = Vec::new();
    for edit in &renaming.edits {
        let places = counted(edit.count, "place");
        lines.push(format!("changed {places} in {}", display(&edit.path)));
    }
    if let Some((from, to)) = &renaming.moved {
        lines.push(format!("moved {} to {}", display(from), display(to)));
    }
    if lines.is_empty() {
        lines.push("Nothing changed.".to_owned());
    }
    lines
}

fn what_would_change(renaming: &Renaming) -> String {
    let mut diff = String::new();
    if let Some((from, to)) = &renaming.moved {
        diff += &format!("move {} to {}\n", display(from), display(to));
    }
    for edit in &renaming.edits {
        diff += &unified(edit);
    }
    // Printing ends the last line.
    let diff = diff.strip_suffix('\n').unwrap_or("Nothing would change.");
    diff.to_owned()
}

fn unified(edit: &FileEdit) -> String {
    // Patience is quick where lines differ from each other. Where they do not, the time limit
    // gives a longer diff.
    let diff = similar::TextDiff::configure()
        .algorithm(similar::Algorithm::Patience)
        .timeout(std::time::Duration::from_secs(1))
        .diff_lines(&edit.texts[0], &edit.texts[1]);
    diff.unified_diff()
        .context_radius(1)
        .header(&display(&edit.path), &display(&edit.path))
        .to_string()
}
