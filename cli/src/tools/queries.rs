//! `tree`, `find` and `refs`.

use clap::Args;
use scenebake_analysis::{
    self as tools, Identity, Mention, Outcome, Outline, OutlineObject, Question, Session,
};
use scenebake_compiler::{Config, Diagnostic, Error};
use scenebake_core::schema::NameRule;
use serde_json::json;

use super::{Common, show};

#[derive(Args)]
pub struct Tree {
    /// The asset name of a prefab or a scene, such as `levels/yard`
    entry: String,
    #[command(flatten)]
    pub common: Common,
}

impl Tree {
    pub fn run(&self, config: &Config) -> Result<bool, Error> {
        let (outline, diagnostics) =
            tools::outline(&mut Session::for_tools(config.clone()), &self.entry)?;
        let is_shown = show(self.common.json, &outline, || tree_lines(&outline));
        self.common.mention_errors(&diagnostics);
        Ok(is_shown)
    }
}

fn tree_lines(outline: &Outline) -> Vec<String> {
    let Outline {
        entry,
        is_scene,
        objects,
        diagnostics,
        ..
    } = outline;
    let slot = |object: &OutlineObject| {
        object
            .parent
            .map_or(objects.len(), |parent| parent as usize)
    };
    let mut last_child = vec![0; objects.len() + 1];
    objects
        .iter()
        .enumerate()
        .for_each(|(index, object)| last_child[slot(object)] = index);
    let mut lines = vec![format!(
        "{entry} ({})",
        if *is_scene { "scene" } else { "prefab" }
    )];
    let (mut open, mut is_placed) = (Vec::<(usize, &str)>::new(), vec![false; diagnostics.len()]);
    for (index, object) in objects.iter().enumerate() {
        open.truncate(
            open.iter()
                .rposition(|it| it.0 == slot(object))
                .map_or(0, |parent| parent + 1),
        );
        let indent: String = open.iter().map(|it| it.1).collect();
        let (branch, below) = if last_child[slot(object)] == index {
            ("└─ ", "   ")
        } else {
            ("├─ ", "│  ")
        };
        lines.push(format!("{indent}{branch}{}", describe(index, object)));
        for &number in &object.diagnostics {
            is_placed[number] = true;
            lines.push(format!("{indent}{below}{}", flag(&diagnostics[number])));
        }
        open.push((index, below));
    }
    lines.extend(
        diagnostics
            .iter()
            .zip(is_placed)
            .filter(|(_, is_placed)| !is_placed)
            .map(|(it, _)| flag(it)),
    );
    lines
}

fn describe(index: usize, object: &OutlineObject) -> String {
    let marks = [
        Some(format!(
            "{} @{index}",
            if object.name.is_empty() {
                "(unnamed)"
            } else {
                &object.name
            }
        )),
        object.prefab.as_ref().map(|prefab| format!("<{prefab}>")),
        object.id.as_ref().map(|id| format!("Id({id})")),
        (!object.key.is_empty()).then(|| format!("G:{}", object.key)),
        object.part.then(|| "(part)".to_owned()),
        object.inactive.then(|| "(inactive)".to_owned()),
        (!object.components.is_empty()).then(|| format!("[{}]", object.components.join(", "))),
    ];
    Vec::from_iter(marks.into_iter().flatten()).join("  ")
}

fn flag(
    Diagnostic {
        code,
        message,
        location,
        ..
    }: &Diagnostic,
) -> String {
    let place = location
        .as_ref()
        .map(|it| format!(" ({it})"))
        .unwrap_or_default();
    format!(
        "! {}[{code}]: {message}{place}",
        if code.is_warning() {
            "warning"
        } else {
            "error"
        }
    )
}

fn identify(Identity { index, path, .. }: &Identity) -> String {
    format!("{path} @{index}")
}

#[derive(Args)]
pub struct Find {
    /// The asset name of a prefab or a scene
    entry: String,
    /// A path, or `Id(…)`, `Name(…)`, `First(…)`, `Nearest(…)`, `All(…)` or `Every(…)`; quotes inside are optional
    text: String,
    /// The holder: the object whose component would have the reference [default: none, so from the top]
    #[arg(long, value_name = "OBJECT")]
    from: Option<String>,
    /// Search as an `ObjectRef<COMPONENT>` field does
    #[arg(long, value_name = "COMPONENT")]
    having: Option<String>,
    /// Search as a `#[bake(skip_owner)]` field does
    #[arg(long, requires = "from")]
    skip_owner: bool,
    /// Search as a `#[bake(inside_only)]` field does
    #[arg(long, requires = "from")]
    inside_only: bool,
    /// Search as a `#[bake(nearest)]` field does
    #[arg(long, requires = "from")]
    nearest: bool,
    #[command(flatten)]
    pub common: Common,
}

impl Find {
    pub fn run(&self, config: &Config) -> Result<bool, Error> {
        let rule = NameRule {
            skip_owner: self.skip_owner,
            inside_only: self.inside_only,
            nearest: self.nearest,
        };
        let question = Question {
            text: &self.text,
            from: self.from.as_deref(),
            having: self.having.as_deref(),
            rule,
        };
        let (answer, diagnostics) = tools::find(
            &mut Session::for_tools(config.clone()),
            &self.entry,
            &question,
        )?;
        let lines = || {
            let outcome = json!(answer.outcome)
                .as_str()
                .unwrap_or_default()
                .to_owned();
            let mut lines: Vec<_> = answer
                .matches
                .iter()
                .map(|it| format!("{outcome}: {}", identify(it)))
                .collect();
            lines.extend(lines.is_empty().then(|| format!("{outcome}: no object")));
            lines.extend(answer.steps.iter().map(|step| format!("  - {step}")));
            lines.extend(answer.hint.iter().map(|hint| format!("help: {hint}")));
            lines
        };
        let is_shown = show(self.common.json, &answer, lines);
        self.common.mention_errors(&diagnostics);
        Ok(is_shown && !matches!(answer.outcome, Outcome::Missing | Outcome::Ambiguous))
    }
}

#[derive(Args)]
pub struct Refs {
    /// The asset name of a prefab or a scene
    entry: String,
    /// One of its objects; without one, what places, lists or names the entry itself
    object: Option<String>,
    #[command(flatten)]
    pub common: Common,
}

impl Refs {
    pub fn run(&self, config: &Config) -> Result<bool, Error> {
        let (mentions, diagnostics) = tools::mentions(
            &mut Session::for_tools(config.clone()),
            &self.entry,
            self.object.as_deref(),
        )?;
        let line = |Mention {
                        kind,
                        entry,
                        holder,
                        text,
                        location,
                    }: &Mention| {
            let holder = holder
                .as_ref()
                .map(|it| format!(", from {}", identify(it)))
                .unwrap_or_default();
            format!("{location}: {kind} {text} in {entry}{holder}")
        };
        let lines = || {
            if mentions.is_empty() {
                vec!["Nothing refers to it.".to_owned()]
            } else {
                mentions.iter().map(line).collect()
            }
        };
        let is_shown = show(self.common.json, &json!({"mentions": mentions}), lines);
        self.common.mention_errors(&diagnostics);
        Ok(is_shown)
    }
}
