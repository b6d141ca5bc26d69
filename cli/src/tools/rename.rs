//! `rename`.

use clap::{Args, Subcommand};
use scenebake_analysis::{self as tools, FileEdit, Renaming, Session, Subject, display};
use scenebake_compiler::{Config, Error};
use serde_json::json;

use super::{Common, OBJECTS, counted, show};
use crate::report;

#[derive(Subcommand)]
pub enum Rename {
    /// Change an object's `name`, with the paths, names and `at`s that meant it. A prefab's member changes in the prefab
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
    /// Check the rename and print it as a unified diff, but change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    #[command(flatten)]
    pub common: Common,
}

impl Rename {
    pub fn options(&self) -> &Options {
        match self {
            Rename::Name(it) | Rename::Key(it) | Rename::Label(it) => &it.options,
            Rename::File { options, .. } => options,
        }
    }

    pub fn run(&self, config: &Config) -> Result<bool, Error> {
        let of_object = |subject, it: &OfObject| {
            tools::rename_object(
                &mut Session::for_tools(config.clone()),
                subject,
                &it.entry,
                &it.object,
                &it.new,
            )
        };
        let renaming = match self {
            Rename::Name(it) => of_object(Subject::Name, it),
            Rename::Key(it) => of_object(Subject::Key, it),
            Rename::Label(it) => of_object(Subject::Label, it),
            Rename::File { asset, new, .. } => {
                tools::rename_file(&mut Session::for_tools(config.clone()), asset, new)
            }
        }?;
        let (
            Options { dry_run, common },
            Renaming {
                edits,
                moved,
                guids,
                warnings,
            },
        ) = (self.options(), &renaming);
        if !dry_run {
            renaming.write()?;
        }
        common.report(warnings);
        let moves = moved.iter().map(|(from, to)| {
            format!(
                "{} {} to {}",
                if *dry_run { "move" } else { "moved" },
                display(from),
                display(to)
            )
        });
        if *dry_run && !common.json {
            let diff: String = moves
                .map(|line| line + "\n")
                .chain(edits.iter().map(unified))
                .collect();
            return Ok(report::print(Ok(diff
                .strip_suffix('\n')
                .unwrap_or("Nothing would change.")
                .to_owned())));
        }
        let edited = |it: &FileEdit| json!({"file": display(&it.path), "changes": it.count, "diff": unified(it)});
        let result = common.json.then(|| {
            json!({
                "written": !dry_run,
                "edits": edits.iter().map(edited).collect::<Vec<_>>(),
                "moved": moved.as_ref().map(|(from, to)| json!({"from": display(from), "to": display(to)})),
                "guids": guids,
                "warnings": warnings,
            })
        });
        let changes = edits.iter().map(|it| {
            format!(
                "changed {} in {}",
                counted(it.count, "place"),
                display(&it.path)
            )
        });
        let nothing = (edits.is_empty() && moved.is_none()).then(|| "Nothing changed.".to_owned());
        Ok(show(common.json, &result, || {
            changes.chain(moves).chain(nothing).collect()
        }))
    }
}

fn unified(edit: &FileEdit) -> String {
    // Patience is quick where lines differ from each other. Where they do not, the time limit gives a longer diff.
    let diff = similar::TextDiff::configure()
        .algorithm(similar::Algorithm::Patience)
        .timeout(std::time::Duration::from_secs(1))
        .diff_lines(&edit.texts[0], &edit.texts[1]);
    diff.unified_diff()
        .context_radius(1)
        .header(&display(&edit.path), &display(&edit.path))
        .to_string()
}
