//! `tree`.

use clap::Args;
use scenebake_analysis::{Outline, OutlineObject, Session, outline};
use scenebake_compiler::{Diagnostic, Error};

use super::{Common, show};
use crate::report::severity;

#[derive(Args)]
pub struct Tree {
    /// The asset name of a prefab or a scene, such as `levels/yard`
    entry: String,
    #[command(flatten)]
    pub common: Common,
}

impl Tree {
    pub fn run(&self, session: &mut Session) -> Result<bool, Error> {
        let (outline, diagnostics) = outline(session, &self.entry)?;
        let is_shown = show(self.common.json, &outline, || lines(&outline));
        self.common.mention_errors(&diagnostics);
        Ok(is_shown)
    }
}

/// An object whose descendants are being drawn.
struct Ancestor {
    row: usize,
    /// What it adds to the indent of the lines below it.
    indent: &'static str,
}

fn lines(outline: &Outline) -> Vec<String> {
    let kind = match (outline.is_data, outline.is_scene) {
        (true, _) => "data",
        (_, true) => "scene",
        _ => "prefab",
    };
    let mut heading = format!("{} ({kind})", outline.entry);
    if !outline.resources.is_empty() {
        heading += &format!("  [{}]", outline.resources.join(", "));
    }
    let mut lines = vec![heading];
    let is_last_child = last_children(&outline.objects);
    let mut ancestors: Vec<Ancestor> = Vec::new();
    let mut is_shown = vec![false; outline.diagnostics.len()];

    for (row, object) in outline.objects.iter().enumerate() {
        let parent = object.parent.map(|parent| parent as usize);
        while ancestors
            .last()
            .is_some_and(|last| Some(last.row) != parent)
        {
            ancestors.pop();
        }
        let indent: String = ancestors.iter().map(|ancestor| ancestor.indent).collect();
        let branch = if is_last_child[row] {
            "└─ "
        } else {
            "├─ "
        };
        let below = if is_last_child[row] { "   " } else { "│  " };
        lines.push(format!("{indent}{branch}{}", describe(row, object)));
        for &number in &object.diagnostics {
            is_shown[number] = true;
            let flag = flag(&outline.diagnostics[number]);
            lines.push(format!("{indent}{below}{flag}"));
        }
        ancestors.push(Ancestor { row, indent: below });
    }

    // Those that are about no object come last.
    for (diagnostic, is_shown) in outline.diagnostics.iter().zip(is_shown) {
        if !is_shown {
            lines.push(flag(diagnostic));
        }
    }
    lines
}

/// For each object, whether no sibling follows it.
fn last_children(objects: &[OutlineObject]) -> Vec<bool> {
    // The roots count as the children of one more row.
    let top = objects.len();
    let mut has_later_child = vec![false; top + 1];
    let mut is_last = vec![false; top];
    for (row, object) in objects.iter().enumerate().rev() {
        let parent = object.parent.map_or(top, |parent| parent as usize);
        is_last[row] = !has_later_child[parent];
        has_later_child[parent] = true;
    }
    is_last
}

fn describe(row: usize, object: &OutlineObject) -> String {
    let name = if object.name.is_empty() {
        "(unnamed)"
    } else {
        &object.name
    };
    let mut parts = vec![format!("{name} @{row}")];
    if let Some(prefab) = &object.prefab {
        parts.push(format!("<{prefab}>"));
    }
    if let Some(id) = &object.id {
        parts.push(format!("Id({id})"));
    }
    if !object.key.is_empty() {
        parts.push(format!("G:{}", object.key));
    }
    if object.part {
        parts.push("(part)".to_owned());
    }
    if object.inactive {
        parts.push("(inactive)".to_owned());
    }
    if !object.components.is_empty() {
        parts.push(format!("[{}]", object.components.join(", ")));
    }
    parts.join("  ")
}

fn flag(diagnostic: &Diagnostic) -> String {
    let severity = severity(diagnostic);
    let mut line = format!("! {severity}[{}]: {}", diagnostic.code, diagnostic.message);
    if let Some(location) = &diagnostic.location {
        line += &format!(" ({location})");
    }
    line
}
