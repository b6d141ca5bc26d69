//! `diff`.

use std::path::PathBuf;

use clap::Args;
use scenebake_analysis::{CellDiff, EntryDiff, FieldDiff, ObjectDiff, ObjectDiffs, Status, diff};
use serde_json::{Value as Json, json};

use super::{counted, show};
use crate::options::LimitOptions;
use crate::report;

/// How many rectangles of cells are listed for one layer.
const MOST_RECTANGLES: usize = 20;

#[derive(Args)]
pub struct Diff {
    /// The pack before the change
    old: PathBuf,
    /// The pack after it
    new: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Exit with 1 if anything differs
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    limits: LimitOptions,
}

impl Diff {
    pub fn run(&self) -> bool {
        let entries = match diff(&self.old, &self.new, self.limits.limits()) {
            Ok(entries) => entries,
            Err(message) => return report::print(Err(message)),
        };
        let is_shown = show(self.json, &json!({"entries": entries}), || lines(&entries));
        is_shown && (entries.is_empty() || !self.exit_code)
    }
}

fn lines(entries: &[EntryDiff]) -> Vec<String> {
    if entries.is_empty() {
        return vec!["No entry differs.".to_owned()];
    }
    let mut lines = Vec::new();
    for entry in entries {
        lines.push(heading(entry));
        if entry.status == Status::Changed {
            for field in &entry.fields {
                lines.push(format!("  {}", describe(field)));
            }
            add_objects(&mut lines, &entry.objects);
        }
    }
    lines
}

fn heading(diff: &EntryDiff) -> String {
    let entry = &diff.entry;
    let objects = counted(
        diff.objects.added.len() + diff.objects.removed.len(),
        "object",
    );
    match (diff.status, &diff.was) {
        (Status::Added, _) => format!("{entry}: added, with {objects}"),
        (Status::Removed, _) => format!("{entry}: removed, with {objects}"),
        (Status::Changed, Some(was)) => format!("{entry} (was {was}):"),
        (Status::Changed, None) => format!("{entry}:"),
    }
}

fn add_objects(lines: &mut Vec<String>, objects: &ObjectDiffs) {
    for object in &objects.added {
        lines.push(format!("  + {}", identify(object)));
    }
    for object in &objects.removed {
        lines.push(format!("  - {}", identify(object)));
    }
    for object in &objects.moved {
        let how = match &object.old_path {
            Some(old) if *old != object.path => format!("from {old}"),
            _ => "in the order of objects".to_owned(),
        };
        lines.push(format!("  > {}: moved {how}", identify(object)));
    }
    for object in &objects.changed {
        for field in &object.fields {
            lines.push(format!("  ~ {}: {}", identify(object), describe(field)));
        }
        add_cells(lines, object);
    }
}

fn add_cells(lines: &mut Vec<String>, layer: &ObjectDiff) {
    let name = identify(layer);
    for cells in layer
        .cells
        .chunk_by(|one, next| one.component == next.component)
    {
        let component = cells[0].component;
        let (listed, rest) = cells.split_at(cells.len().min(MOST_RECTANGLES));
        for rectangle in listed {
            lines.push(format!(
                "  ~ {name}: {component} {}",
                describe_cells(rectangle)
            ));
        }
        if !rest.is_empty() {
            let more = counted(rest.iter().map(area).sum(), "more cell");
            lines.push(format!(
                "  ~ {name}: {component} in {more}, which `--json` lists"
            ));
        }
    }
}

fn area(CellDiff { from, to, .. }: &CellDiff) -> usize {
    let side = |axis: usize| to[axis].abs_diff(from[axis]) as usize + 1;
    side(0) * side(1)
}

fn describe_cells(cells: &CellDiff) -> String {
    let [from, to] = [cells.from, cells.to].map(|[column, row]| format!("({column}, {row})"));
    let [old, new] = [&cells.old, &cells.new].map(|it| it.as_deref().unwrap_or("empty"));
    if from == to {
        format!("at {from}: {old} → {new}")
    } else {
        format!("from {from} to {to}: {old} → {new}")
    }
}

fn identify(object: &ObjectDiff) -> String {
    format!("{} @{}", object.path, object.index)
}

fn describe(diff: &FieldDiff) -> String {
    let old = spell(diff.old.as_ref());
    let new = spell(diff.new.as_ref());
    format!("{}: {old} → {new}", diff.field)
}

/// A value as JSON, but a reference as its target's path.
fn spell(value: Option<&Json>) -> String {
    let Some(value) = value else {
        return "(not stated)".to_owned();
    };
    match value["path"].as_str() {
        Some(path) if value["guid"].is_string() => path.to_owned(),
        _ => value.to_string(),
    }
}
